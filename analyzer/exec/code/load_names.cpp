#include "analyzer/exec/code/load_names.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/ValueSymbolTable.h>

namespace vramfit {
namespace {

constexpr llvm::StringLiteral name_note = "vramfit.receiver";

/// The variable or the member at `address`. Empty for an element, or for where a pointer leads.
std::string name_at(const llvm::Value& address, const llvm::Function& function) {
  if (llvm::isa<llvm::GlobalVariable>(address)) {
    const std::string name = variable_name(address);
    return name.substr(name.rfind('.') + 1);
  }
  const auto* member = llvm::dyn_cast<llvm::GetElementPtrInst>(&address);
  const bool is_member = member != nullptr && member->getSourceElementType()->isStructTy() &&
                         member->getNumIndices() == 2;
  if (!is_member && !llvm::isa<llvm::AllocaInst>(address)) return "";
  const llvm::StringRef name = address.getName();
  if (name.contains('.') || name == "retval") return "";
  // LLVM adds a number to a name that is taken.
  for (std::size_t length = name.rtrim("0123456789").size(); length < name.size(); ++length) {
    if (function.getValueSymbolTable()->lookup(name.take_front(length)) != nullptr)
      return name.take_front(length).str();
  }
  return name.str();
}

std::string receiver_of(const llvm::Instruction& value) {
  if (!value.hasOneUse()) return "";
  const llvm::User* user = *value.user_begin();
  if (const auto* cast = llvm::dyn_cast<llvm::CastInst>(user)) return receiver_of(*cast);
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
  return store != nullptr ? name_at(*store->getPointerOperand(), *value.getFunction()) : "";
}

}  // namespace

std::string variable_name(const llvm::Value& variable) {
  const std::string qualified = llvm::demangle(variable.getName());
  return qualified.substr(qualified.rfind(':') + 1);
}

void note_load_names(llvm::Function& function) {
  llvm::LLVMContext& context = function.getContext();
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load == nullptr || !load->getType()->isIntegerTy() ||
        llvm::isa<llvm::AllocaInst>(load->getPointerOperand()))
      continue;
    if (const std::string name = receiver_of(*load); !name.empty())
      instruction.setMetadata(name_note,
                              llvm::MDNode::get(context, llvm::MDString::get(context, name)));
  }
}

std::string name_of_load(const llvm::Instruction& load) {
  if (const llvm::MDNode* note = load.getMetadata(name_note))
    return llvm::cast<llvm::MDString>(note->getOperand(0))->getString().str();
  const llvm::Value* address = llvm::getLoadStorePointerOperand(&load);
  const std::string name = address != nullptr ? name_at(*address, *load.getFunction()) : "";
  return name.empty() ? "value" : name;
}

}  // namespace vramfit
