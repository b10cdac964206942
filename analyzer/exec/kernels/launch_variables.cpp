#include "analyzer/exec/kernels/launch_variables.h"

#include <llvm/IR/Module.h>

#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

using Scope = LaunchMemory::Scope;

constexpr unsigned shared_address_space = 3;

/// The linker renames one of two private variables, and may not pick the same in both modules.
bool has_namesake(const llvm::GlobalVariable& variable) {
  const llvm::StringRef stem = variable.getName().split('.').first;
  return variable.hasLocalLinkage() &&
         llvm::any_of(variable.getParent()->globals(), [&](const llvm::GlobalVariable& other) {
           return &other != &variable && other.getName().split('.').first == stem;
         });
}

}  // namespace

LaunchVariables::~LaunchVariables() {
  while (machine_.objects.stack_top > stack_base_)
    state_.memory.erase(object_id(Region::Stack, --machine_.objects.stack_top));
}

void LaunchVariables::renew(ObjectId id, const Expr& bytes, Scope scope) {
  state_.memory.create(id, Object(bytes, unknown_));
  memory_.add(id, scope);
  memory_.work += tuning::work_of_stack_object;
}

void LaunchVariables::start_block() {
  for (const ObjectId id : shared_) renew(id, object_limit, Scope::Block);
}

ObjectId LaunchVariables::take_local(std::uint64_t bytes) {
  const ObjectId id = spare_locals_.empty() ? new_id() : spare_locals_.pop_back_val();
  renew(id, bytes, Scope::Thread);
  return id;
}

std::optional<ObjectId> LaunchVariables::place_variable(ObjectId own,
                                                        const llvm::GlobalVariable& variable) {
  if (variable.getAddressSpace() == shared_address_space) {
    // All `extern __shared__` arrays are one.
    if (variable.isDeclaration() && dynamic_shared_) return dynamic_shared_;
    renew(shared_.emplace_back(new_id()), object_limit, Scope::Block);
    if (variable.isDeclaration()) dynamic_shared_ = shared_.back();
    return shared_.back();
  }
  if (const auto* shadow = image_.program().host().getNamedGlobal(variable.getName());
      shadow != nullptr && Program::lives_on_gpu(*shadow)) {
    if (has_namesake(*shadow) || has_namesake(variable)) return std::nullopt;
    return machine_.image.constant(*shadow).object();
  }
  if (!variable.isConstant() || !variable.hasDefinitiveInitializer()) return std::nullopt;
  Object contents = image_.initial_contents(own, machine_.values);
  bool has_pointers = false;
  contents.for_each_pointer(whole_object, machine_.values, [&](Value) { has_pointers = true; });
  if (has_pointers) return std::nullopt;
  const ObjectId id = new_id();
  state_.memory.create(id, std::move(contents));
  return id;
}

Value LaunchVariables::in_host_state(Value constant) {
  if (!constant.has_object()) return memory_.plain(constant);
  const auto* variable =
      llvm::dyn_cast_or_null<llvm::GlobalVariable>(image_.source_of(constant.object()));
  if (variable == nullptr) return unknown_;
  const auto [entry, is_new] = variables_.try_emplace(constant.object());
  if (is_new) entry->second = place_variable(constant.object(), *variable);
  return entry->second ? Value::pointer(*entry->second, constant.offset()) : unknown_;
}

}  // namespace vramfit
