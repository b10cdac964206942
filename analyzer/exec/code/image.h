#pragma once

#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "analyzer/exec/call.h"
#include "analyzer/exec/code/call_targets.h"
#include "analyzer/exec/code/code.h"
#include "analyzer/exec/code/effects.h"
#include "analyzer/exec/memory/object.h"

namespace llvm {
class Value;
class Constant;
class DataLayout;
class GlobalValue;
}  // namespace llvm

namespace vramfit {

/// What a call of a function could do, through all that it calls.
struct Reach {
  bool allocates = false;  ///< Or calls code that is not known.
  bool takes_gpu_memory = false;
  bool uses_gpu = false;
  bool leaves_program = false;  ///< It calls a function that has a model or no body.
  bool throws = false;
  bool exits_normally = false;
  std::vector<ObjectId> variables;
  /// The kernels that it launches, and the functions of GPU libraries that take memory.
  std::vector<const llvm::Function*> gpu_code;

  [[nodiscard]] bool stays_on_host() const { return !allocates && !uses_gpu; }
};

/// A part of a `Reach` that is cheap to have for every function.
struct GpuReach {
  bool allocates = false;
  bool takes_gpu_memory = false;
  bool uses_gpu = false;
};

struct Function {
  llvm::Function* source = nullptr;
  std::string symbol;
  std::string signature;
  std::optional<Model> model;
  std::unique_ptr<Function> preparation;  ///< Its model runs ahead of the body.
  bool has_body = false;
  bool is_standard = false;
  bool returns_pointer = false;
  bool was_followed = false;  ///< A call of it returned before any code was passed over.
  std::unique_ptr<Code> code;
  std::optional<Reach> reach;
  std::unique_ptr<Effects> effects;
};

/// The signature up to its list of parameters, and from it.
std::string_view short_name(const Function& function);
std::string_view parameters_of(const Function& function);

/// The program's functions and global variables, made ready on demand. It outlasts the passes.
class Image {
 public:
  Image(const Program& program, ModelLookup find_model)
      : program_(program), find_model_(find_model) {}

  /// How often each function or call has taken more than its ration, in any execution.
  llvm::DenseMap<const llvm::Value*, unsigned> overlong_calls;
  /// Made when a loop first runs long enough.
  std::shared_ptr<class LoopCompiler> compiler;

  [[nodiscard]] const Program& program() const { return program_; }
  /// Unknown for a constant that is more than one scalar and is not all zero.
  Value constant(const llvm::Constant& constant);
  std::optional<Value> global(std::string_view symbol);
  /// The address of a library's function, apart from whatever the program calls by that name.
  Value library_function(std::string_view symbol);
  /// From here on, a call through a pointer may be of code that takes memory and that the program
  /// does not name.
  void note_unnamed_callees();
  [[nodiscard]] bool has_unnamed_callees() const { return has_unnamed_callees_; }
  /// A variable that the program does not have, for a model's state.
  ObjectId hidden_variable(std::string_view name, bool for_each_thread);
  /// The same for an object of a library's caller, which all threads share.
  ObjectId foreign_object(std::string_view name);
  [[nodiscard]] const std::vector<ObjectId>& thread_variables() const { return thread_variables_; }
  /// Whether it is a `thread_local` variable of the program, and whether there is any.
  [[nodiscard]] bool is_thread_local(ObjectId id) const {
    return !is_shared_by_threads(id) && globals_[id].source != nullptr;
  }
  bool has_thread_locals();
  /// Of a global. Null for a hidden variable.
  [[nodiscard]] const llvm::GlobalValue* source_of(ObjectId id) const {
    return globals_[id].source;
  }
  [[nodiscard]] bool is_vtable(ObjectId id) const;
  /// False for what each thread has its own copy of, and for the state of models.
  [[nodiscard]] bool is_shared_by_threads(ObjectId id) const {
    return region_of(id) != Region::Global || globals_[id].shared_by_threads;
  }
  /// The variables that code outside the program could name.
  const std::vector<ObjectId>& exported_variables();
  /// The global constructors, in the order in which they run.
  std::vector<Value> constructors() { return by_priority("llvm.global_ctors"); }
  /// The destructor functions, of which the last runs first.
  std::vector<Value> destructors() { return by_priority("llvm.global_dtors"); }
  Object initial_contents(ObjectId global, Values& values);

  /// Null unless `pointer` is a function's address.
  Function* function(Value pointer) {
    const bool is_global =
        pointer.is(Value::Kind::Pointer) && region_of(pointer.object()) == Region::Global;
    return is_global ? globals_[pointer.object()].function.get() : nullptr;
  }
  const Code& code(Function& function);
  const Reach& reach(Function& function);
  /// Of a host function that has a body.
  GpuReach gpu_reach(const llvm::Function& function);
  /// Of all the program's functions that a call through a pointer could be of.
  const Reach& reach(const llvm::CallBase& call);
  /// Whether a handler for the `std::type_info` at `handler` takes an exception of `type`.
  bool catches(ObjectId handler, ObjectId type);
  /// The address of a `std::type_info`, declared here if the program does not mention it.
  Value type_info(std::string_view symbol);
  /// The functions that an indirect call may lead to.
  const std::vector<const llvm::Function*>& targets_of(const llvm::CallBase& call);
  /// Errs towards yes once it has had to compile a few kernels, which may never be launched.
  bool may_take_memory(const Kernel& kernel);

 private:
  struct Global {
    const llvm::GlobalValue* source = nullptr;
    std::unique_ptr<Function> function;
    bool shared_by_threads = false;
  };

  ObjectId id_of(const llvm::GlobalValue& global);
  std::vector<Value> by_priority(std::string_view table);
  void write_constant(Object& object, std::uint64_t offset, const llvm::Constant& constant,
                      const llvm::DataLayout& layout, Values& values);

  const Program& program_;
  ModelLookup find_model_;
  std::deque<Global> globals_;
  llvm::DenseMap<const llvm::GlobalValue*, ObjectId> ids_;
  std::map<std::string, ObjectId, std::less<>> hidden_;
  std::vector<ObjectId> thread_variables_;
  std::optional<std::vector<ObjectId>> exported_;
  std::optional<bool> has_thread_locals_;
  llvm::DenseMap<const llvm::Function*, GpuReach> gpu_reaches_;
  std::map<CallPattern, Reach> reach_by_pattern_;
  std::map<CallPattern, std::vector<const llvm::Function*>> targets_by_pattern_;
  std::set<const Kernel*> sized_kernels_;
  bool has_unnamed_callees_ = false;
};

/// Of a call that does not return: whether it cannot be an exit with status 0.
bool has_failing_status(const llvm::CallBase& call);
/// Normalises `function` in place, and translates it.
Code lower(llvm::Function& function, Image& image);

}  // namespace vramfit
