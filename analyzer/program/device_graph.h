#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SetVector.h>

#include <map>

#include "analyzer/support/integer.h"

namespace llvm {
class CallBase;
class Constant;
class Function;
class GlobalVariable;
class Instruction;
}  // namespace llvm

namespace vramfit {

/// Names a function in `KernelSizes::frames`. The optimiser's copies of it have the same key.
std::uint64_t frame_key(const llvm::Function& function);

/// The bytes that a thread of `kernel` has in registers, by its own limits and that of the flags.
Integer register_bytes(const llvm::Function& kernel, unsigned most_registers);

/// Who calls whom in a module of device code. A call through a pointer may go to any function of
/// its type whose address is taken.
class DeviceGraph {
 public:
  using Functions = llvm::SetVector<const llvm::Function*>;
  using Variables = llvm::SetVector<const llvm::GlobalVariable*>;
  using Weight = llvm::function_ref<Integer(const llvm::Function&)>;

  /// `root` and all that it may call. With `through_launches`, the kernels that it names too.
  Functions reached(const llvm::Function& root, bool through_launches = false);
  /// The kernels that `functions` name.
  Functions children(const Functions& functions);
  /// The shared variables that `functions` name. One of dynamic size is a declaration.
  Variables shared(const Functions& functions);
  /// A recursive call, or an `alloca` of no fixed size, under `kernel`. Null where there is none.
  const llvm::Instruction* open_stack_at(const llvm::Function& kernel);
  /// The largest sum of weights along a chain of calls from `root`, with no function twice.
  Integer deepest(const llvm::Function& root, Weight weight);

 private:
  /// One function, without those that it calls.
  struct Node {
    Functions callees;
    std::map<const llvm::Function*, const llvm::Instruction*> first_calls;
    Functions kernels;
    Variables shared;
    const llvm::Instruction* dynamic_alloca = nullptr;
  };
  /// True while the function is on the chain that is being searched.
  using Visits = std::map<const llvm::Function*, bool>;

  const Node& node(const llvm::Function& function);
  static void note_constant(const llvm::Constant& constant, Node& node);
  static void note_call(const llvm::CallBase& call, Node& node);
  const llvm::Instruction* find_open_stack(const llvm::Function& function, Visits& visits);
  Integer deepest(const llvm::Function& function, Weight weight,
                  std::map<const llvm::Function*, Integer>& known);

  std::map<const llvm::Function*, Node> nodes_;
};

/// The most that static shared `variables` take, in any order and with dynamic memory after them.
Integer padded_shared_bytes(const DeviceGraph::Variables& variables);
/// Without padding.
Integer shared_bytes(const DeviceGraph::Variables& variables);

}  // namespace vramfit
