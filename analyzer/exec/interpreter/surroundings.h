#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "analyzer/exec/memory/value.h"

namespace vramfit {

class Machine;
struct Instruction;
struct RankChoice;
struct State;

/// Variables of models that code can change without a pointer to them. Any function without a model
/// makes the first unknown. Code that is not the C library's own makes both unknown.
inline constexpr std::string_view descriptors_variable = "file descriptors";
inline constexpr std::string_view generators_variable = "random number generators";
/// Holds the function that `std::set_terminate` was given.
inline constexpr std::string_view terminate_variable = "terminate handler";

/// The base of what the models keep for one pass, which the executor only owns.
struct ModelState {
  virtual ~ModelState() = default;
};

/// What the models of files, random numbers and containers need of one pass.
class Surroundings {
 public:
  explicit Surroundings(Machine& machine) : machine_(machine) {}

  /// The files under it may be read. Empty for none.
  [[nodiscard]] const std::string& input_folder() const;
  /// The result depends on what this path leads to.
  void note_input_path(const std::string& path) const;
  /// Null unless the request has other contents for the file than the disk has.
  [[nodiscard]] const std::optional<std::string>* input_stand_in(const std::string& path) const;
  [[nodiscard]] const RankChoice& rank() const;
  /// Whether other calls, which are not seen, may have come before this execution.
  [[nodiscard]] bool is_library() const;
  [[nodiscard]] bool keeps_library_inputs() const;
  [[nodiscard]] bool threads_overlap() const;
  /// Tells apart the threads that overlap. Zero for the first.
  [[nodiscard]] std::uint32_t thread() const;
  /// Whether the sizes of host allocations are part of the result.
  [[nodiscard]] bool counts_host() const;
  /// Whether any code but a library's own names `function`.
  [[nodiscard]] bool is_called_by_program(Value function) const;
  /// Whether the program has a body for `function`.
  [[nodiscard]] bool is_defined(Value function) const;
  /// The source file, other than `main`'s, that has this stem or lies in a folder of this name, and
  /// that defines a function for other files. Empty where there is none.
  [[nodiscard]] std::string source_named(std::string_view name) const;
  /// The program gets the address of one of its functions, which its code may never take.
  void note_looked_up(Value function);
  /// Whether the running call takes its result for a pointer.
  [[nodiscard]] bool wants_pointer() const;
  /// Notes that a library may call the virtual functions in `vtable`. False where it is none.
  bool note_library_class(Value vtable);
  [[nodiscard]] bool has_thread_locals() const;
  /// Whether each thread has its own copy of what `pointer` points into.
  [[nodiscard]] bool is_thread_local(Value pointer) const;

  /// The value that the request gives an environment variable, or null.
  [[nodiscard]] const std::string* given_variable(const std::string& name) const;
  /// Of a variable that is not given, when the program reads it.
  [[nodiscard]] bool is_unset(const std::string& name);
  [[nodiscard]] const std::string& program_file() const;
  /// Whether the run sets no variable but those given, and starts in the program's own folder.
  [[nodiscard]] bool is_bare_run() const;

  /// The program takes its input from a file whose contents are known.
  void note_input_file();
  /// How many of the `bytes` that the running call reads are worth copying. The caller makes the
  /// rest unknown with the cause `left_out`, and gets more in the next pass if a size needs them.
  std::uint64_t bytes_to_copy(std::uint64_t bytes, CauseId left_out);
  /// A cause like `source`, for memory in which each integer becomes an input when it is loaded.
  CauseId unnamed_inputs(CauseId source);

  std::unique_ptr<ModelState> model_state;

  // For the executor.
  /// What `load` gives, having found the unknown `value` at `address`.
  Value name_loaded(State& state, const Instruction& load, Value address, Value value);
  [[nodiscard]] bool is_library_class(ObjectId vtable) const {
    return library_classes_.contains(vtable);
  }
  void forget(State& state, std::string_view variable, CauseId cause);

 private:
  Machine& machine_;
  std::map<CauseId, CauseId> unnamed_of_source_;
  std::map<CauseId, CauseId> source_of_unnamed_;
  std::set<ObjectId> library_classes_;
  std::uint64_t copied_bytes_ = 0;
};

}  // namespace vramfit
