#include "analyzer/exec/code/call_targets.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include <optional>

#include "analyzer/program/program.h"

namespace vramfit {
namespace {

struct VtableEntry {
  const llvm::Constant* type = nullptr;
  std::int64_t slot = 0;
};

/// Empty unless the use is an entry of a vtable. Its slots follow the `std::type_info`.
std::optional<VtableEntry> vtable_entry(const llvm::Use& use) {
  const auto* table = llvm::dyn_cast<llvm::ConstantArray>(use.getUser());
  for (unsigned index = 0; table != nullptr && index < use.getOperandNo(); ++index) {
    if (table->getOperand(index)->getName().starts_with("_ZTI"))
      return VtableEntry{table->getOperand(index), use.getOperandNo() - index - 1};
  }
  return std::nullopt;
}

bool may_extend_library(const llvm::Value* type) {
  const auto* info = llvm::dyn_cast<llvm::GlobalVariable>(type);
  const llvm::StringRef name = type->getName();
  if (info == nullptr || !name.starts_with("_ZTI")) return false;
  return !info->hasInitializer() || name.starts_with("_ZTIS") || name.starts_with("_ZTINS") ||
         llvm::any_of(info->getInitializer()->operand_values(), may_extend_library);
}

/// Whether its signature has no name but the C++ library's, so that it cannot know a class of the
/// program's.
bool knows_only_library(const llvm::Function& function) {
  constexpr llvm::StringLiteral keywords[] = {
      "void",  "bool",   "char",  "short",    "int",  "long",  "unsigned", "signed",
      "float", "double", "const", "volatile", "true", "false", "noexcept", "lambda"};
  const std::string signature = llvm::demangle(function.getName());
  const auto is_in_name = [](char each) {
    return llvm::isAlnum(each) || each == '_' || each == ':';
  };
  for (llvm::StringRef rest = signature; !(rest = rest.drop_until(is_in_name)).empty();) {
    const llvm::StringRef name = rest.take_while(is_in_name);
    rest = rest.drop_front(name.size());
    if (!name.starts_with("std::") && !name.starts_with("__gnu_cxx::") && !name.starts_with("::") &&
        !llvm::isDigit(name.front()) && !llvm::is_contained(keywords, name))
      return false;
  }
  return true;
}

/// Empty unless `entry` has the form that it has in a virtual call.
std::optional<std::int64_t> slot_at(const llvm::Value* entry) {
  std::int64_t slot = 0;
  if (const auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(entry)) {
    if (!element->getSourceElementType()->isPointerTy() || !element->hasAllConstantIndices())
      return std::nullopt;
    slot = llvm::cast<llvm::ConstantInt>(element->getOperand(1))->getSExtValue();
    entry = element->getPointerOperand();
  }
  return llvm::isa<llvm::LoadInst>(entry) ? std::optional(slot) : std::nullopt;
}

}  // namespace

CallPattern CallPattern::of(const llvm::CallBase& call) {
  // The C++ library calls destructors through pointers, but launches no kernel.
  const bool is_standard = Program::is_standard(*call.getFunction());
  CallPattern pattern{.type = call.getFunctionType(), .may_launch = !is_standard};
  pattern.needs_library_class = is_standard && knows_only_library(*call.getFunction());
  // A call through a pointer to a member chooses between a virtual function and another.
  if (llvm::isa<llvm::PHINode>(call.getCalledOperand())) return pattern;
  pattern.source = Source::Address;
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(call.getCalledOperand());
  if (const auto slot = load != nullptr ? slot_at(load->getPointerOperand()) : std::nullopt) {
    const auto* table =
        llvm::dyn_cast<llvm::LoadInst>(load->getPointerOperand()->stripInBoundsOffsets());
    // A program may build tables of its own that look the same, and the library does not.
    const bool is_virtual =
        is_standard && table != nullptr && call.hasArgument(table->getPointerOperand());
    pattern.source = is_virtual ? Source::Vtable : Source::Table;
    pattern.slot = *slot;
  }
  return pattern;
}

bool CallPattern::admits(const llvm::Function& function) const {
  if (function.getFunctionType() != type || !function.hasAddressTaken()) return false;
  return llvm::any_of(function.uses(), [this](const llvm::Use& use) {
    if (const auto entry = vtable_entry(use)) {
      return (source == Source::Any || (source != Source::Address && entry->slot == slot)) &&
             (!needs_library_class || may_extend_library(entry->type));
    }
    // Without RTTI, a vtable is not told from another array. An alias may be in one.
    if (source == Source::Vtable) return llvm::isa<llvm::Constant>(use.getUser());
    const auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
    return call == nullptr || !call->isCallee(&use);
  });
}

}  // namespace vramfit
