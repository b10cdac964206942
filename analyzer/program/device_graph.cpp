#include "analyzer/program/device_graph.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/NVPTXAddrSpace.h>
#include <llvm/Support/xxhash.h>

namespace vramfit {
namespace {

/// The product of the numbers in an attribute such as "256,1,1". One where it is absent.
std::uint64_t product_in(const llvm::Function& function, llvm::StringRef attribute) {
  std::uint64_t product = 1;
  for (const llvm::StringRef part :
       llvm::split(function.getFnAttribute(attribute).getValueAsString(), ',')) {
    std::uint16_t number = 0;
    if (!part.getAsInteger(10, number) && number > 0) product *= number;
  }
  return product;
}

std::uint64_t static_size_of(const llvm::GlobalVariable& variable) {
  if (variable.isDeclaration()) return 0;
  return variable.getDataLayout().getTypeAllocSize(variable.getValueType());
}

}  // namespace

std::uint64_t frame_key(const llvm::Function& function) {
  return llvm::xxh3_64bits(function.getName().split(".specialized").first) >> 2;
}

Integer register_bytes(const llvm::Function& kernel, unsigned most_registers) {
  constexpr std::uint64_t registers_of_multiprocessor = 65536;
  const std::uint64_t threads =
      product_in(kernel, "nvvm.maxntid") * product_in(kernel, "nvvm.minctasm");
  const std::uint64_t own = kernel.getFnAttributeAsParsedInteger("nvvm.maxnreg", most_registers);
  return Integer{4} *
         std::min({own, std::uint64_t{most_registers}, registers_of_multiprocessor / threads});
}

Integer shared_bytes(const DeviceGraph::Variables& variables) {
  Integer sum = 0;
  for (const llvm::GlobalVariable* variable : variables) sum += static_size_of(*variable);
  return sum;
}

Integer padded_shared_bytes(const DeviceGraph::Variables& variables) {
  llvm::Align widest;
  llvm::Align of_dynamic;
  for (const llvm::GlobalVariable* variable : variables) {
    const llvm::Align own = variable->getAlign().valueOrOne();
    if (variable->isDeclaration()) {
      of_dynamic = std::max({of_dynamic, own, llvm::Align(16)});
    } else {
      widest = std::max(widest, own);
    }
  }
  std::uint64_t sum = 0;
  for (const llvm::GlobalVariable* variable : variables)
    sum += llvm::alignTo(static_size_of(*variable), widest);
  return llvm::alignTo(sum, of_dynamic);
}

void DeviceGraph::note_constant(const llvm::Constant& constant, Node& node) {
  if (const auto* function = dyn_cast<llvm::Function>(&constant)) {
    (function->hasKernelCallingConv() ? node.kernels : node.callees).insert(function);
  } else if (const auto* variable = dyn_cast<llvm::GlobalVariable>(&constant)) {
    if (variable->getAddressSpace() == llvm::NVPTXAS::ADDRESS_SPACE_SHARED)
      node.shared.insert(variable);
  } else {
    for (const llvm::Value* part : constant.operands()) {
      if (const auto* inner = dyn_cast<llvm::Constant>(part)) note_constant(*inner, node);
    }
  }
}

void DeviceGraph::note_call(const llvm::CallBase& call, Node& node) {
  const auto add = [&](const llvm::Function& callee) {
    node.callees.insert(&callee);
    node.first_calls.try_emplace(&callee, &call);
  };
  if (const auto* callee = dyn_cast<llvm::Function>(call.getCalledOperand())) add(*callee);
  if (!call.isIndirectCall()) return;
  for (const llvm::Function& candidate : *call.getModule()) {
    if (candidate.getFunctionType() == call.getFunctionType() && candidate.hasAddressTaken() &&
        !candidate.hasKernelCallingConv()) {
      add(candidate);
    }
  }
}

const DeviceGraph::Node& DeviceGraph::node(const llvm::Function& function) {
  const auto [entry, is_new] = nodes_.try_emplace(&function);
  Node& found = entry->second;
  if (!is_new) return found;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* call = dyn_cast<llvm::CallBase>(&instruction);
    if (call) note_call(*call, found);
    for (const llvm::Value* operand : call ? call->args() : instruction.operands()) {
      if (const auto* constant = dyn_cast<llvm::Constant>(operand)) note_constant(*constant, found);
    }
    const auto* local = dyn_cast<llvm::AllocaInst>(&instruction);
    if (local && !local->isStaticAlloca() && !found.dynamic_alloca) found.dynamic_alloca = local;
  }
  return found;
}

DeviceGraph::Functions DeviceGraph::reached(const llvm::Function& root, bool through_launches) {
  Functions all;
  all.insert(&root);
  for (size_t next = 0; next < all.size(); ++next) {
    const Node& own = node(*all[next]);
    all.insert_range(own.callees);
    if (through_launches) all.insert_range(own.kernels);
  }
  return all;
}

DeviceGraph::Functions DeviceGraph::children(const Functions& functions) {
  Functions all;
  for (const llvm::Function* function : functions) all.insert_range(node(*function).kernels);
  return all;
}

DeviceGraph::Variables DeviceGraph::shared(const Functions& functions) {
  Variables all;
  for (const llvm::Function* function : functions) all.insert_range(node(*function).shared);
  return all;
}

const llvm::Instruction* DeviceGraph::find_open_stack(const llvm::Function& function,
                                                      Visits& visits) {
  const Node& own = node(function);
  if (own.dynamic_alloca) return own.dynamic_alloca;
  visits[&function] = true;
  for (const llvm::Function* callee : own.callees) {
    const auto call = own.first_calls.find(callee);
    if (call == own.first_calls.end()) continue;
    const auto visit = visits.find(callee);
    if (visit != visits.end() && visit->second) return call->second;
    if (visit != visits.end()) continue;
    if (const llvm::Instruction* inner = find_open_stack(*callee, visits)) return inner;
  }
  visits[&function] = false;
  return nullptr;
}

const llvm::Instruction* DeviceGraph::open_stack_at(const llvm::Function& kernel) {
  Visits visits;
  return find_open_stack(kernel, visits);
}

Integer DeviceGraph::deepest(const llvm::Function& function, Weight weight,
                             std::map<const llvm::Function*, Integer>& known) {
  const auto [entry, is_new] = known.try_emplace(&function, 0);
  if (!is_new || function.isDeclaration()) return entry->second;
  Integer below = 0;
  for (const llvm::Function* callee : node(function).callees)
    below = std::max(below, deepest(*callee, weight, known));
  return entry->second = weight(function) + below;
}

Integer DeviceGraph::deepest(const llvm::Function& root, Weight weight) {
  std::map<const llvm::Function*, Integer> known;
  return deepest(root, weight, known);
}

}  // namespace vramfit
