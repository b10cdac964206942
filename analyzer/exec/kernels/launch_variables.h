#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/exec/kernels/launch_memory.h"

namespace vramfit {

/// Gives the variables of one launch their places in the host's state. They last as long as it
/// does.
class LaunchVariables {
 public:
  /// `image` is that of the device code.
  LaunchVariables(Machine& machine, Image& image, State& state, LaunchMemory& memory, Value unknown)
      : machine_(machine), image_(image), state_(state), memory_(memory), unknown_(unknown) {}
  LaunchVariables(const LaunchVariables&) = delete;
  LaunchVariables& operator=(const LaunchVariables&) = delete;
  ~LaunchVariables();

  /// A constant of the device code, which may be a variable's address.
  Value in_host_state(Value constant);
  /// Shared memory starts afresh.
  void start_block();
  ObjectId take_local(std::uint64_t bytes);
  void give_back(std::span<const ObjectId> locals) {
    spare_locals_.append(locals.begin(), locals.end());
  }

 private:
  ObjectId new_id() { return object_id(Region::Stack, machine_.objects.stack_top++); }
  void renew(ObjectId id, const Expr& bytes, LaunchMemory::Scope scope);
  /// Empty where the variable's contents are not followed.
  std::optional<ObjectId> place_variable(ObjectId own, const llvm::GlobalVariable& variable);

  Machine& machine_;
  Image& image_;
  State& state_;
  LaunchMemory& memory_;
  Value unknown_;
  std::uint32_t stack_base_ = machine_.objects.stack_top;
  std::map<ObjectId, std::optional<ObjectId>> variables_;
  std::vector<ObjectId> shared_;
  std::optional<ObjectId> dynamic_shared_;
  llvm::SmallVector<ObjectId> spare_locals_;
};

}  // namespace vramfit
