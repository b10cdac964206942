#include "analyzer/exec/code/reach.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/PointerUnion.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "analyzer/program/kernel.h"

namespace vramfit {
namespace {

using Targets = std::vector<const llvm::Function*>;
/// Code or data, or the targets that indirect calls of one pattern share.
using Node = llvm::PointerUnion<const llvm::Constant*, const Targets*>;
using AddNode = llvm::function_ref<void(Node)>;

/// As in `auto kernel = &fill<float>; kernel<<<1, 1>>>();`.
bool names_its_targets(const llvm::CallBase& call) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(call.getCalledOperand());
  const auto* local =
      load != nullptr ? llvm::dyn_cast<llvm::AllocaInst>(load->getPointerOperand()) : nullptr;
  return local != nullptr && llvm::all_of(local->users(), [](const llvm::User* user) {
           const auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
           return store != nullptr ? llvm::isa<llvm::Function>(store->getValueOperand())
                                   : llvm::isa<llvm::LoadInst>(user);
         });
}

void add_constant(const llvm::Value* value, AddNode add) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(value);
  if (constant != nullptr && !llvm::isa<llvm::ConstantData>(constant)) add(constant);
}

void expand_function(Image& image, const llvm::Function& source, Reach& reach, AddNode add) {
  if (source.isIntrinsic()) return;
  const Function& function = *image.function(image.constant(source));
  const Kernel* kernel = image.program().kernel(source);
  if (kernel != nullptr) reach.allocates |= image.may_take_memory(*kernel);
  if (kernel != nullptr ||
      (function.model && function.model->allocates && !function.model->host_only))
    reach.gpu_code.push_back(&source);
  if (function.model && !function.model->host_only) {
    reach.uses_gpu = true;
    reach.takes_gpu_memory |= function.model->allocates;
  }
  if (function.model || !function.has_body) {
    reach.allocates |= function.model ? function.model->allocates : !function.is_standard;
    reach.leaves_program |= !source.doesNotReturn();
    reach.throws |= source.doesNotReturn() && !source.doesNotThrow();
    return;
  }
  for (const llvm::Instruction& instruction : llvm::instructions(source)) {
    for (const llvm::Value* operand : instruction.operands()) add_constant(operand, add);
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call == nullptr) continue;
    // A callee with a body shows for itself whether it exits or throws.
    const llvm::Function* callee = call->getCalledFunction();
    reach.exits_normally |= call->doesNotReturn() && !has_failing_status(*call) &&
                            (callee == nullptr || callee->isDeclaration());
    if (call->isIndirectCall() && !names_its_targets(*call)) add(&image.targets_of(*call));
  }
}

/// Adds to `reach` what the node itself does, and gives `add` those that it leads to.
void expand(Image& image, Node node, Reach& reach, AddNode add) {
  if (const auto* targets = llvm::dyn_cast<const Targets*>(node)) {
    if (image.has_unnamed_callees()) reach.allocates = reach.uses_gpu = reach.leaves_program = true;
    for (const llvm::Constant* target : *targets) add(target);
    return;
  }
  const auto* constant = llvm::cast<const llvm::Constant*>(node);
  if (const auto* function = llvm::dyn_cast<llvm::Function>(constant))
    return expand_function(image, *function, reach, add);
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(constant);
  if (variable != nullptr && !variable->isConstant())
    reach.variables.push_back(image.constant(*variable).object());
  for (const llvm::Value* operand : constant->operands()) add_constant(operand, add);
}

class ReachWalk {
 public:
  explicit ReachWalk(Image& image) : image_(image) {}

  Reach from(Node root) && {
    add(root);
    while (!open_.empty()) {
      const Node next = open_.pop_back_val();
      // Walking it again for each of its callers would take quadratic time.
      if (const Reach* known = known_reach(next)) {
        include(*known, llvm::cast<const llvm::Constant*>(next));
      } else {
        expand(image_, next, reach_, [this](Node each) { add(each); });
      }
    }
    return std::move(reach_);
  }

 private:
  void add(Node node) {
    if (seen_.insert(node).second) open_.push_back(node);
  }

  const Reach* known_reach(Node node) {
    const auto* source =
        llvm::dyn_cast_or_null<llvm::Function>(llvm::dyn_cast<const llvm::Constant*>(node));
    if (source == nullptr || source->isIntrinsic()) return nullptr;
    const std::optional<Reach>& reach = image_.function(image_.constant(*source))->reach;
    return reach ? &*reach : nullptr;
  }

  void include(const Reach& known, const llvm::Constant* function) {
    reach_.allocates |= known.allocates;
    reach_.takes_gpu_memory |= known.takes_gpu_memory;
    reach_.uses_gpu |= known.uses_gpu;
    reach_.leaves_program |= known.leaves_program;
    reach_.throws |= known.throws;
    reach_.exits_normally |= known.exits_normally;
    for (const ObjectId variable : known.variables) {
      const llvm::Constant* source = image_.source_of(variable);
      if (seen_.insert(source).second) reach_.variables.push_back(variable);
    }
    for (const llvm::Function* code : known.gpu_code) {
      const llvm::Constant* source = code;
      if (source == function || seen_.insert(source).second) reach_.gpu_code.push_back(code);
    }
  }

  Image& image_;
  Reach reach_;
  llvm::SmallVector<Node> open_;
  llvm::DenseSet<Node> seen_;
};

}  // namespace

Reach reach_of(Image& image, const llvm::Function& function) {
  Reach reach = ReachWalk(image).from(static_cast<const llvm::Constant*>(&function));
  reach.throws = reach.throws && !function.doesNotThrow();
  return reach;
}

Reach reach_of(Image& image, const llvm::CallBase& call) {
  return ReachWalk(image).from(&image.targets_of(call));
}

llvm::DenseMap<const llvm::Function*, GpuReach> gpu_reaches_of(Image& image) {
  llvm::DenseMap<Node, std::size_t> numbers;
  std::vector<Node> nodes;
  std::vector<llvm::SmallVector<std::size_t, 2>> users;
  const auto number_of = [&](Node node) {
    const auto [entry, is_new] = numbers.try_emplace(node, nodes.size());
    if (is_new) {
      nodes.push_back(node);
      users.emplace_back();
    }
    return entry->second;
  };
  const llvm::Module& module = image.program().host();
  for (const llvm::Constant& function : module) number_of(&function);
  std::vector<GpuReach> all;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    Reach own;
    expand(image, nodes[i], own, [&](Node next) {
      const std::size_t number = number_of(next);
      if (users[number].empty() || users[number].back() != i) users[number].push_back(i);
    });
    all.push_back({own.allocates, own.takes_gpu_memory, own.uses_gpu});
  }
  for (const auto flag : {&GpuReach::allocates, &GpuReach::takes_gpu_memory, &GpuReach::uses_gpu}) {
    llvm::SmallVector<std::size_t> open;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (all[i].*flag) open.push_back(i);
    }
    while (!open.empty()) {
      for (const std::size_t user : users[open.pop_back_val()]) {
        if (!std::exchange(all[user].*flag, true)) open.push_back(user);
      }
    }
  }
  llvm::DenseMap<const llvm::Function*, GpuReach> reaches;
  for (const auto& [function, reach] : llvm::zip(module, all)) reaches[&function] = reach;
  return reaches;
}

}  // namespace vramfit
