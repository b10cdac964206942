// Registers, checks and calls of the executor.
#include "analyzer/exec/compiled/translation.h"

#include <llvm/IR/MDBuilder.h>

#include "analyzer/exec/tuning.h"

namespace vramfit::compiled {

Translation::Translation(Unit& unit, const Code& code, llvm::Function& target)
    : unit_(unit),
      code_(code),
      target_(target),
      ir_(target.getContext()),
      runtime_(target.getArg(0)) {
  target.setDoesNotThrow();
  entry_ = new_block();
  failure_ = new_block();
  ir_.SetInsertPoint(entry_);
  fuel_ = ir_.CreateAlloca(ir_.getInt64Ty());
  for (BlockIndex index = 0; index < code.blocks.size(); ++index) {
    if (const auto& loop = code.blocks[index].loop) header_of_back_[loop->back] = index;
  }
}

Translation::Held Translation::slots_of(Operand operand) {
  if (const auto found = slots_.find(operand); found != slots_.end()) return found->second;
  const llvm::IRBuilderBase::InsertPointGuard here(ir_);
  ir_.SetInsertPoint(entry_, entry_->begin());
  const auto slot = [this] { return ir_.CreateAlloca(ir_.getInt64Ty()); };
  const Held slots{slot(), slot(), slot()};
  slots_[operand] = slots;
  if (header_ && !may_point_.contains(operand)) set(operand, input({operand}));
  return slots;
}

Translation::Held Translation::input(const CompiledLoop::Input& source) {
  std::vector<CompiledLoop::Input>& inputs = unit_.loop.inputs;
  const auto found = std::ranges::find_if(inputs, [&](const CompiledLoop::Input& each) {
    return each.operand == source.operand && each.constant == source.constant;
  });
  const std::size_t index = found - inputs.begin();
  if (found == inputs.end()) inputs.push_back(source);
  return load_held(offsetof(Runtime, inputs), index);
}

Translation::Held Translation::get(Operand operand) {
  if (operand < 0) {
    const Value constant = code_.constants[~operand];
    return constant.is_known() ? hold(word(constant.bits())) : input({no_operand, constant});
  }
  const Held slots = slots_of(operand);
  const bool is_number = may_point_.contains(operand) && !may_point_[operand];
  return {is_number ? word(number_view) : load_word(slots.view, 0), load_word(slots.bits, 0),
          load_word(slots.high, 0)};
}

void Translation::set(Operand operand, Held value) {
  const Held slots = slots_of(operand);
  ir_.CreateStore(value.view, slots.view);
  ir_.CreateStore(value.bits, slots.bits);
  ir_.CreateStore(value.high, slots.high);
}

llvm::Value* Translation::number(Operand operand, unsigned bits) {
  const Held value = get(operand);
  require(is_view(value, number_view));
  llvm::Type* type = ir_.getIntNTy(bits);
  llvm::Value* low = ir_.CreateZExtOrTrunc(value.bits, type);
  return bits <= 64 ? low : ir_.CreateOr(low, ir_.CreateShl(ir_.CreateZExt(value.high, type), 64));
}

Translation::Held Translation::hold(llvm::Value* number) {
  const unsigned bits = number->getType()->getPrimitiveSizeInBits();
  number = ir_.CreateBitCast(number, ir_.getIntNTy(bits));
  return {word(number_view), ir_.CreateZExtOrTrunc(number, ir_.getInt64Ty()),
          bits > 64 ? ir_.CreateTrunc(ir_.CreateLShr(number, 64), ir_.getInt64Ty()) : word(0)};
}

llvm::Value* Translation::is_view(const Held& value, std::int64_t view) {
  return ir_.CreateICmpEQ(value.view, word(view));
}

void Translation::require(llvm::Value* condition) {
  if (condition == ir_.getTrue()) return;
  branch_likely(condition, new_block(), failure_);
}

llvm::BasicBlock* Translation::new_block() {
  return llvm::BasicBlock::Create(target_.getContext(), "", &target_);
}

void Translation::branch_likely(llvm::Value* condition, llvm::BasicBlock* likely,
                                llvm::BasicBlock* rare) {
  ir_.CreateCondBr(condition, likely, rare,
                   llvm::MDBuilder(target_.getContext()).createLikelyBranchWeights());
  ir_.SetInsertPoint(likely);
}

llvm::Value* Translation::member(llvm::Value* base, std::size_t offset) {
  return offset == 0 ? base : ir_.CreatePtrAdd(base, word(offset));
}

llvm::Value* Translation::load_word(llvm::Value* base, std::size_t offset) {
  return ir_.CreateLoad(ir_.getInt64Ty(), member(base, offset));
}

llvm::Value* Translation::load_pointer(llvm::Value* base, std::size_t offset) {
  return ir_.CreateLoad(ir_.getPtrTy(), member(base, offset));
}

Translation::Held Translation::load_held(std::size_t table, std::size_t index) {
  llvm::Value* entry = member(load_pointer(runtime_, table), index * sizeof(Word));
  return {load_word(entry, offsetof(Word, view)), load_word(entry, offsetof(Word, bits)), word(0)};
}

llvm::Value* Translation::fuel() { return load_word(fuel_, 0); }

void Translation::spend(llvm::Value* work) { ir_.CreateStore(ir_.CreateSub(fuel(), work), fuel_); }

llvm::Value* Translation::call_at(std::uintptr_t address, std::size_t result_bytes,
                                  llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Type* integer = ir_.getInt64Ty();
  llvm::SmallVector<llvm::Type*, 8> types(arguments.size() + 1, integer);
  types[0] = runtime_->getType();
  llvm::SmallVector<llvm::Value*, 8> values{runtime_};
  llvm::append_range(values, arguments);
  llvm::Type* result =
      result_bytes == sizeof(Word) ? llvm::StructType::get(integer, integer) : integer;
  spend(word(tuning::work_of_helper));
  return ir_.CreateCall(llvm::FunctionType::get(result, types, false),
                        ir_.CreateIntToPtr(word(address), ir_.getPtrTy()), values);
}

}  // namespace vramfit::compiled
