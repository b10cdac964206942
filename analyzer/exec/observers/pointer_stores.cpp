#include "analyzer/exec/observers/pointer_stores.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

#include "analyzer/program/kernel.h"

namespace vramfit {
namespace {

constexpr unsigned shared_address_space = 3;

bool has_pointer(const llvm::Type* type) {
  return type->isPointerTy() || std::ranges::any_of(type->subtypes(), has_pointer);
}

bool is_constructor(const llvm::Function& function) {
  const std::string symbol = function.getName().str();
  llvm::ItaniumPartialDemangler demangler;
  return !demangler.partialDemangle(symbol.c_str()) && demangler.isCtorOrDtor();
}

/// `elsewhere` is the answer for an address that may lie in a buffer.
PointerStores written_to(const llvm::Value* address, PointerStores elsewhere) {
  const llvm::Value* object = llvm::getUnderlyingObject(address, 0);
  const auto* parameter = llvm::dyn_cast<llvm::Argument>(object);
  if (llvm::isa<llvm::AllocaInst>(object) || (parameter != nullptr && parameter->hasByValAttr()))
    return PointerStores::None;
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(object);
  if (variable == nullptr) return elsewhere;
  return variable->getAddressSpace() == shared_address_space ? PointerStores::None
                                                             : PointerStores::Anywhere;
}

PointerStores stores_of(const llvm::Instruction& instruction) {
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    if (!has_pointer(store->getValueOperand()->getType())) return PointerStores::None;
    const PointerStores stores = written_to(store->getPointerOperand(), PointerStores::InObjects);
    return stores == PointerStores::InObjects && !is_constructor(*store->getFunction())
               ? PointerStores::Anywhere
               : stores;
  }
  if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&instruction))
    return written_to(copy->getRawDest(), PointerStores::InObjects);
  // An address that is only compared or subtracted stays in the kernel.
  const auto is_kept = [](const llvm::User* user) {
    return !llvm::isa<llvm::ICmpInst>(user) &&
           llvm::cast<llvm::Instruction>(user)->getOpcode() != llvm::Instruction::Sub;
  };
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  const bool is_unseen =
      (call != nullptr && call->isIndirectCall()) ||
      (llvm::isa<llvm::PtrToIntInst>(instruction) && llvm::any_of(instruction.users(), is_kept)) ||
      (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction) &&
       has_pointer(instruction.getType()));
  return is_unseen ? PointerStores::Anywhere : PointerStores::None;
}

}  // namespace

PointerStores pointer_stores_of(const Kernel& kernel) {
  if (!kernel.missing_code.empty()) return PointerStores::Anywhere;
  if (kernel.body == nullptr) return PointerStores::ByType;
  PointerStores stores = PointerStores::None;
  llvm::SetVector<const llvm::Function*> functions;
  functions.insert(kernel.body);
  for (std::size_t i = 0; i < functions.size() && stores != PointerStores::Anywhere; ++i) {
    for (const llvm::Instruction& instruction : llvm::instructions(*functions[i])) {
      stores = std::max(stores, stores_of(instruction));
      // This finds the kernels that it launches as well as the functions that it calls.
      for (const llvm::Value* operand : instruction.operands()) {
        if (const auto* named = llvm::dyn_cast<llvm::Function>(operand)) functions.insert(named);
      }
    }
  }
  return stores;
}

}  // namespace vramfit
