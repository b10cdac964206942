#pragma once

// What the front end gives the executor: the host code of one program as one LLVM module, its
// kernels, and what only the source says. That travels in the IR as notes (notes.h), so nothing
// here needs Clang, and a cached file needs no syntax tree.
//
//   double* u = make<double>(cells + 1);  // `make` calls cudaMalloc.
//
// Given the call stack at that `cudaMalloc`, `Program::describe` answers with this line, the name
// `u` and the size `(cells + 1) * sizeof(double)`. Code that did not compile is never silently
// absent: it is a call of `dropped_code_function` where it stood, or an `Omission`.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/footprint/static_data.h"

namespace llvm {
class CallBase;
class Function;
class GlobalVariable;
class Instruction;
class Module;
}  // namespace llvm

namespace vramfit {

/// Stands in the IR for code that did not compile: `void (const char* what, ...)`. `what` completes
/// "depends on ..."; the other arguments point to what that code could have changed.
inline constexpr std::string_view dropped_code_function = "__vramfit_dropped";

/// The roles of the innermost call's arguments, by their position in the source.
struct CallShape {
  std::optional<unsigned> receiver;  ///< Points to where the result goes; else it is returned.
  std::vector<unsigned> sizes;       ///< Their product is the size.
  bool is_result = false;            ///< The library returns it, even from a member function.
};

struct Kernel;
struct Shape;
struct OpenClProgram;

struct FieldLayout {
  std::string name;  ///< An element of an array is a field of its own: `maxGridSize[0]`.
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

/// Something that did not compile and that has no place in the IR, so it marks every run.
struct Omission {
  Location where;
  std::string what;  ///< Completes "depends on ...".
  /// A build may choose other code than was analysed, so not even a lower bound is sure.
  bool chooses_code = false;
  bool is_whole_file = false;
};

/// The host code of one program, linked, and what the source says about it.
/// In the IR, a declared function's pointer-to-const parameters are `readonly`.
class Program {
 public:
  struct Parts;
  explicit Program(std::unique_ptr<Parts> parts);
  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;
  ~Program();

  [[nodiscard]] llvm::Module& host() const;
  [[nodiscard]] std::span<const Omission> omissions() const;
  /// What was taken for granted about the build.
  [[nodiscard]] std::span<const std::string> assumptions() const;
  [[nodiscard]] std::span<const StaticData> statics() const;
  /// Null unless `stub` launches a kernel that the program defines.
  [[nodiscard]] const Kernel* kernel(const llvm::Function& stub) const;
  [[nodiscard]] std::vector<const Kernel*> kernels() const;
  /// The most that the machine code takes, of all the kernels that no longer wait to be loaded.
  [[nodiscard]] std::uint64_t code_bytes() const;
  /// Whether some function of the user's takes or returns one of PyTorch's.
  [[nodiscard]] bool has_tensors() const;
  /// Compiles OpenCL C, once for each text and its build options.
  [[nodiscard]] const OpenClProgram& read_opencl(const std::string& text,
                                                 const std::string& options) const;
  /// Whether `variable` is the host's name for one of `statics()`.
  [[nodiscard]] static bool lives_on_gpu(const llvm::GlobalVariable& variable);
  /// Whether the C, C++ or POSIX library declares `function`, which then takes no GPU memory.
  [[nodiscard]] static bool is_standard(const llvm::Function& function);
  /// The fields of an API's struct, such as `cudaDeviceProp`, in the headers that were used.
  [[nodiscard]] std::span<const FieldLayout> layout(std::string_view record) const;
  /// Opaque for a type that is incomplete, or that no function of the user's leads to.
  [[nodiscard]] const Shape& shape(std::string_view type) const;
  /// The classes that are not abstract and share the table of `type`, itself among them.
  [[nodiscard]] std::vector<std::string> overriders(std::string_view type) const;
  /// The header for want of which code was dropped with this text. Empty where there is none.
  [[nodiscard]] std::string missing_header(std::string_view what) const;
  /// Where the functions of the user's make calls.
  [[nodiscard]] std::vector<Location> calls_by_users() const;
  /// `stack` holds the calls from the entry inwards. Its last element may be any instruction.
  [[nodiscard]] Site describe(std::span<const llvm::Instruction* const> stack,
                              const CallShape& shape) const;

 private:
  std::unique_ptr<Parts> parts_;
};

}  // namespace vramfit
