#pragma once

// What the source says travels inside the IR, as metadata and attributes, so that bitcode is all
// that a child process returns, the cache keeps and the linker merges.

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

#include "analyzer/program/device_pass.h"
#include "analyzer/program/program.h"
#include "analyzer/program/shape.h"

namespace vramfit::notes {

inline constexpr llvm::StringLiteral standard_attribute = "vramfit-standard";
inline constexpr llvm::StringLiteral library_attribute = "vramfit-library";
inline constexpr llvm::StringLiteral name_attribute = "vramfit-name";
inline constexpr llvm::StringLiteral gpu_attribute = "vramfit-gpu";
inline constexpr llvm::StringLiteral user_attribute = "vramfit-user";
/// On a function that is only declared: the library that it belongs to. Absent for the user's own.
inline constexpr llvm::StringLiteral provider_attribute = "vramfit-provider";
/// On a variable of the user's: its type, and whether a declaration shows it to other files.
inline constexpr llvm::StringLiteral type_attribute = "vramfit-type";
inline constexpr llvm::StringLiteral extern_attribute = "vramfit-extern";
/// On a constant table of the C++ library's, which only its constructor writes.
inline constexpr llvm::StringLiteral table_attribute = "vramfit-table";
/// On a function of the device's module: why it has no body, or that it is the host's.
inline constexpr llvm::StringLiteral error_attribute = "vramfit-error";
inline constexpr llvm::StringLiteral host_attribute = "vramfit-host";
/// Has one value on a kernel and on its launch stub.
inline constexpr llvm::StringLiteral kernel_attribute = "vramfit-kernel";
/// What Clang puts before a kernel's name, for the host function that launches it.
inline constexpr llvm::StringLiteral stub_prefix = "__device_stub__";

/// Dropped code passes their addresses for the enclosing function's result and for every variable
/// of the user's with static storage. The prelude declares them.
inline constexpr llvm::StringLiteral result_placeholder = "__vramfit_result";
inline constexpr llvm::StringLiteral globals_placeholder = "__vramfit_globals";

/// How a function hands a value to its caller.
enum class Exit : unsigned { None, Returned, This, Parameter };

/// Where a function keeps a value in the end, past the local variables on its way.
struct Keeper {
  std::string name{};
  Exit exit = Exit::None;
  unsigned parameter = 0;
  std::string member{};  ///< The way from what the caller gets to the value.
  bool is_pointer = false;
};

/// Where a value goes, in the terms of the function that holds the call.
struct Receiver {
  using Exit = notes::Exit;
  std::string name;
  Exit exit = Exit::None;
  unsigned parameter = 0;
  Keeper keeper{};
};

/// Why a kernel or a device function was dropped.
struct DeviceError {
  std::string function;  ///< Its name, without its scope.
  std::string error;
};

struct Argument {
  std::string text;
  /// For an integer: its value, with `placeholder(i)` for the enclosing function's parameters.
  std::string pattern;
  Receiver target;  ///< What the argument names or points to.
  bool is_integer = false;
  bool receives_pointer = false;  ///< The callee can store a pointer through it.
  /// Of a product: how many of its factors are a `sizeof`, and which parameters are among them.
  unsigned sizeofs = 0;
  std::vector<unsigned> factors;
};

struct Call {
  std::string callee;  ///< As it is spelled, with the object that it is called on.
  std::vector<Argument> arguments;
  Receiver result;
  Receiver object;  ///< What is constructed, or what a member function is called on.
  /// 1 where a member operator's object counts as an argument.
  unsigned first_parameter = 0;
  bool is_global_function = false;
  bool result_can_own = false;  ///< A pointer or an object, not a number.
  /// The enclosing function is small, fills one buffer and launches nothing.
  bool in_thin_function = false;
  bool counts_elements = false;  ///< A library's container multiplies its count by a `sizeof`.
};

std::string placeholder(unsigned parameter);
bool has_placeholder(llvm::StringRef pattern);
/// `path` without needless steps.
std::string tidy_path(llvm::StringRef path);

/// Whether a definition is the program's own, and not a library's.
bool is_users(const llvm::Function& function);

void attach(llvm::Instruction& instruction, const Call& call);
std::optional<Call> call_at(const llvm::Instruction& instruction);
void attach(llvm::Function& function, const Signature& signature);
/// Empty unless the user's code defines the function.
std::optional<Signature> signature_of(const llvm::Function& function);

void add_shape(llvm::Module& module, const std::string& type, const Shape& shape);
/// `what` is that of dropped code, and `header` the missing one that it may follow from.
void add_missing_header(llvm::Module& module, const std::string& what, const std::string& header);
void add_omission(llvm::Module& module, const Omission& omission);
/// Variables with the same `identity` are one.
void add_static(llvm::Module& module, const StaticData& data, const std::string& identity);
void add_field(llvm::Module& module, const std::string& record, const FieldLayout& field);
void add_device_error(llvm::Module& module, const DeviceError& error);
std::vector<DeviceError> device_errors_of(const llvm::Module& module);
/// An extension module offers it to Python. The definition may be in another file.
void add_export(llvm::Function& function);
std::vector<const llvm::Function*> exports_of(const llvm::Module& module);
void add_user_file(llvm::Module& module, const std::string& path);
void add_device_pass(llvm::Module& module, DevicePass pass);
DevicePass device_pass_of(const llvm::Module& module);

/// Fills in the tables of `parts` from its module, without repeats.
void read_tables(Program::Parts& parts);

}  // namespace vramfit::notes
