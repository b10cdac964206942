#include "analyzer/exec/code/lowering.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>

#include "analyzer/program/name_part.h"

namespace vramfit {
namespace {

using Source = llvm::Instruction;
using Update = llvm::AtomicRMWInst;

constexpr std::pair<unsigned, Opcode> integer_opcodes[] = {
    {Source::Add, Opcode::Add},   {Source::Sub, Opcode::Sub},   {Source::Mul, Opcode::Mul},
    {Source::UDiv, Opcode::UDiv}, {Source::SDiv, Opcode::SDiv}, {Source::URem, Opcode::URem},
    {Source::SRem, Opcode::SRem}, {Source::Shl, Opcode::Shl},   {Source::LShr, Opcode::LShr},
    {Source::AShr, Opcode::AShr}, {Source::And, Opcode::And},   {Source::Or, Opcode::Or},
    {Source::Xor, Opcode::Xor}};
constexpr std::pair<unsigned, Opcode> atomic_opcodes[] = {{Update::Add, Opcode::Add},
                                                          {Update::Sub, Opcode::Sub},
                                                          {Update::And, Opcode::And},
                                                          {Update::Or, Opcode::Or},
                                                          {Update::Xor, Opcode::Xor}};
constexpr std::pair<unsigned, Opcode> atomic_extremes[] = {{Update::Min, Opcode::SLess},
                                                           {Update::Max, Opcode::SLess},
                                                           {Update::UMin, Opcode::ULess},
                                                           {Update::UMax, Opcode::ULess}};
/// Any other cast only adds or drops high bits.
constexpr std::pair<unsigned, Opcode> cast_opcodes[] = {
    {Source::SExt, Opcode::SignExtend},    {Source::FPExt, Opcode::RealResize},
    {Source::FPTrunc, Opcode::RealResize}, {Source::UIToFP, Opcode::UToReal},
    {Source::SIToFP, Opcode::SToReal},     {Source::FPToUI, Opcode::FromReal},
    {Source::FPToSI, Opcode::FromReal}};
constexpr std::pair<unsigned, RealOp> real_instructions[] = {{Source::FAdd, RealOp::Add},
                                                             {Source::FSub, RealOp::Subtract},
                                                             {Source::FMul, RealOp::Multiply},
                                                             {Source::FDiv, RealOp::Divide}};
constexpr std::pair<unsigned, RealOp> real_intrinsics[] = {
    {llvm::Intrinsic::floor, RealOp::Floor}, {llvm::Intrinsic::ceil, RealOp::Ceil},
    {llvm::Intrinsic::round, RealOp::Round}, {llvm::Intrinsic::sqrt, RealOp::Sqrt},
    {llvm::Intrinsic::log, RealOp::Log},     {llvm::Intrinsic::log2, RealOp::Log2},
    {llvm::Intrinsic::pow, RealOp::Pow}};

template <class Ours, std::size_t size>
std::optional<Ours> translate(const std::pair<unsigned, Ours> (&table)[size], unsigned code) {
  for (const auto& [theirs, ours] : table) {
    if (theirs == code) return ours;
  }
  return std::nullopt;
}

std::optional<RealOp> real_op(const Source& source) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&source);
  return call != nullptr ? translate(real_intrinsics, call->getIntrinsicID())
                         : translate(real_instructions, source.getOpcode());
}

std::optional<llvm::APInt> wide_constant(const llvm::Value& value) {
  const unsigned bits = value.getType()->getScalarSizeInBits();
  if (bits <= 64 || bits > 128 || value.getType()->isVectorTy()) return std::nullopt;
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&value)) return integer->getValue();
  const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&value);
  return real != nullptr ? std::optional(real->getValue().bitcastToAPInt()) : std::nullopt;
}

template <class Enum>
std::int64_t number_of(Enum value) {
  return static_cast<std::int64_t>(value);
}

/// The length of the struct's array member that `address` reads or writes an element of. Without
/// it, a write at an unknown index would make the members after the array unknown too.
std::optional<std::uint64_t> member_array_length(const llvm::GetElementPtrInst& address) {
  const auto* array = llvm::dyn_cast<llvm::ArrayType>(address.getSourceElementType());
  const auto* member = llvm::dyn_cast<llvm::GEPOperator>(address.getPointerOperand());
  const auto accesses = [&](const llvm::User* user) {
    return llvm::getLoadStorePointerOperand(user) == &address;
  };
  if (array == nullptr || array->getNumElements() < 2 || address.getNumIndices() != 2 ||
      member == nullptr || !member->getSourceElementType()->isStructTy() ||
      !llvm::all_of(address.users(), accesses)) {
    return std::nullopt;
  }
  return array->getNumElements();
}

std::uint32_t extent_of(const llvm::CallBase& call, unsigned index) {
  const llvm::Value* pointer = call.getArgOperand(index);
  if (const auto* member = llvm::dyn_cast<llvm::GetElementPtrInst>(pointer);
      member != nullptr && member->getSourceElementType()->isStructTy() &&
      member->getNumIndices() == 2)
    return call.getDataLayout().getTypeAllocSize(member->getResultElementType());
  // A method of a base class may call back into the whole object, but not while it is built or
  // ends.
  const llvm::Function* callee = call.getCalledFunction();
  const bool stays_in_base = callee != nullptr && callee->isDeclaration() &&
                             call.getParamDereferenceableBytes(index) > 0 &&
                             (callee->hasFnAttribute(llvm::Attribute::NoCallback) ||
                              is_constructor_or_destructor(callee->getName().str()));
  return stays_in_base ? call.getParamDereferenceableBytes(index) : 0;
}

}  // namespace

InstructionLowering::InstructionLowering(const llvm::Function& function, Image& image, Code& code)
    : image_(image), code_(code), layout_(function.getParent()->getDataLayout()) {
  for (const llvm::Argument& parameter : function.args()) {
    operand(&parameter);
    code.copied_parameters.push_back(
        parameter.hasByValAttr() ? parameter.getPassPointeeByValueCopySize(layout_) : 0);
  }
}

unsigned InstructionLowering::bits_of(llvm::Type* type) const {
  return type->isSized() ? layout_.getTypeSizeInBits(type).getKnownMinValue() : 0;
}

Operand InstructionLowering::number(std::uint64_t bits) {
  code_.constants.push_back(Value::known(bits));
  return ~static_cast<Operand>(code_.constants.size() - 1);
}

Operand InstructionLowering::operand(const llvm::Value* value) {
  if (const auto found = operands_.find(value); found != operands_.end()) return found->second;
  if (llvm::isa<Source, llvm::Argument>(value)) return operands_[value] = temporary();
  const Operand added = number(0);
  const auto* constant = llvm::dyn_cast<llvm::Constant>(value);
  code_.constants.back() = constant != nullptr ? image_.constant(*constant) : Value::unknown(0);
  return operands_[value] = added;
}

Instruction& InstructionLowering::emit(Opcode opcode, unsigned bits, Operand a, Operand b,
                                       std::int64_t number) {
  return block_->instructions.emplace_back(Instruction{.opcode = opcode,
                                                       .bits = bits,
                                                       .result = operand(source_),
                                                       .a = a,
                                                       .b = b,
                                                       .number = number,
                                                       .source = source_});
}

Operand InstructionLowering::compute(Opcode opcode, unsigned bits, Operand a, Operand b,
                                     std::int64_t number) {
  return emit(opcode, bits, a, b, number).result = temporary();
}

void InstructionLowering::emit_select(unsigned bits, Operand condition, Operand if_true,
                                      Operand if_false) {
  emit(Opcode::Select, bits, if_true, if_false).c = condition;
}

void InstructionLowering::emit_with_arguments(Opcode opcode, std::int64_t number) {
  const auto first = static_cast<std::uint32_t>(code_.arguments.size());
  const auto* call = llvm::dyn_cast<llvm::CallBase>(source_);
  for (const llvm::Use& use : call != nullptr ? call->args() : source_->operands()) {
    llvm::Type* type = use->getType();
    const bool read_only =
        call != nullptr && (call->onlyReadsMemory(use.getOperandNo()) || call->onlyReadsMemory());
    code_.arguments.push_back({operand(use), (bits_of(type) + 7) / 8, type->isFloatingPointTy(),
                               type->isPointerTy(), read_only,
                               call != nullptr ? extent_of(*call, use.getOperandNo()) : 0});
  }
  Instruction& added = emit(opcode, bits_of(source_->getType()), no_operand, no_operand, number);
  added.first_argument = first;
  added.argument_count = code_.arguments.size() - first;
  if (opcode == Opcode::Call) added.a = operand(call->getCalledOperand());
}

void InstructionLowering::emit_pair(llvm::Type* type, Operand first, Operand second) {
  auto* pair = llvm::cast<llvm::StructType>(type);
  const Operand result = operand(source_);
  emit(Opcode::Splice, bits_of(pair->getElementType(0)), number(0), first).from_bits =
      bits_of(pair);
  const auto offset = layout_.getStructLayout(pair)->getElementOffset(1).getFixedValue();
  emit(Opcode::Splice, bits_of(pair->getElementType(1)), result, second, number_of(offset))
      .from_bits = bits_of(pair);
}

void InstructionLowering::lower_compare(const llvm::ICmpInst& compare) {
  auto predicate = compare.getPredicate();
  Operand a = operand(compare.getOperand(0));
  Operand b = operand(compare.getOperand(1));
  if (llvm::ICmpInst::isGT(predicate) || llvm::ICmpInst::isGE(predicate)) {
    predicate = compare.getSwappedPredicate();
    std::swap(a, b);
  }
  Opcode opcode = predicate == llvm::CmpInst::ICMP_EQ ? Opcode::Equal : Opcode::NotEqual;
  if (llvm::ICmpInst::isLT(predicate)) opcode = compare.isSigned() ? Opcode::SLess : Opcode::ULess;
  if (llvm::ICmpInst::isLE(predicate))
    opcode = compare.isSigned() ? Opcode::SLessEqual : Opcode::ULessEqual;
  emit(opcode, bits_of(compare.getOperand(0)->getType()), a, b);
}

bool InstructionLowering::lower_cast(const llvm::CastInst& cast) {
  const unsigned from_bits = bits_of(cast.getSrcTy());
  const unsigned bits = bits_of(cast.getDestTy());
  const Opcode by_width = bits == from_bits  ? Opcode::Move
                          : bits < from_bits ? Opcode::Truncate
                                             : Opcode::ZeroExtend;
  const Opcode opcode = translate(cast_opcodes, cast.getOpcode()).value_or(by_width);
  if (opcode != Opcode::Move && cast.getType()->isVectorTy()) return false;
  emit(opcode, bits, operand(cast.getOperand(0))).from_bits = from_bits;
  return true;
}

void InstructionLowering::lower_address(const llvm::GetElementPtrInst& address) {
  Operand base = operand(address.getPointerOperand());
  std::uint64_t offset = 0;
  for (auto step = llvm::gep_type_begin(address); step != llvm::gep_type_end(address); ++step) {
    const auto* index = llvm::dyn_cast<llvm::ConstantInt>(step.getOperand());
    if (step.isStruct()) {
      offset +=
          layout_.getStructLayout(step.getStructType())->getElementOffset(index->getZExtValue());
      continue;
    }
    const std::uint64_t stride = step.getSequentialElementStride(layout_);
    if (index != nullptr) {
      offset += index->getSExtValue() * stride;
      continue;
    }
    const auto length = member_array_length(address);
    const Operand limit = length ? number(*length) : no_operand;
    emit(Opcode::Index, bits_of(step.getOperand()->getType()), base, operand(step.getOperand()),
         number_of(stride))
        .c = limit;
    base = operand(&address);
  }
  if (offset != 0 || base != operand(&address))
    emit(Opcode::Offset, 64, base, no_operand, number_of(offset));
}

bool InstructionLowering::lower_aggregate(const Source& source) {
  const bool inserts = llvm::isa<llvm::InsertValueInst, llvm::InsertElementInst>(source);
  llvm::Type* whole = source.getOperand(0)->getType();
  llvm::Type* part = inserts ? source.getOperand(1)->getType() : source.getType();
  std::uint64_t offset = 0;
  if (whole->isVectorTy()) {
    const auto* index = llvm::dyn_cast<llvm::ConstantInt>(source.getOperand(inserts ? 2 : 1));
    if (index == nullptr || bits_of(part) % 8 != 0) return false;
    offset = index->getZExtValue() * bits_of(part) / 8;
  } else {
    llvm::Type* type = whole;
    for (const unsigned index : inserts ? llvm::cast<llvm::InsertValueInst>(source).getIndices()
                                        : llvm::cast<llvm::ExtractValueInst>(source).getIndices()) {
      auto* record = llvm::dyn_cast<llvm::StructType>(type);
      type = llvm::GetElementPtrInst::getTypeAtIndex(type, index);
      offset += record != nullptr ? layout_.getStructLayout(record)->getElementOffset(index)
                                  : index * layout_.getTypeAllocSize(type);
    }
  }
  emit(inserts ? Opcode::Splice : Opcode::Slice, bits_of(part), operand(source.getOperand(0)),
       inserts ? operand(source.getOperand(1)) : no_operand, number_of(offset))
      .from_bits = bits_of(whole);
  return true;
}

void InstructionLowering::lower_atomic(const llvm::AtomicRMWInst& update) {
  const unsigned bits = bits_of(update.getType());
  const Operand address = operand(update.getPointerOperand());
  Operand stored = operand(update.getValOperand());
  const Operand old = emit(Opcode::Load, bits, address, no_operand, 1).result;
  if (const auto opcode = translate(atomic_opcodes, update.getOperation())) {
    stored = compute(*opcode, bits, old, stored);
  } else if (const auto less = translate(atomic_extremes, update.getOperation())) {
    const bool is_min =
        update.getOperation() == Update::Min || update.getOperation() == Update::UMin;
    const Operand keeps = compute(*less, bits, is_min ? old : stored, is_min ? stored : old);
    stored = compute(Opcode::Select, bits, old, stored);
    block_->instructions.back().c = keeps;
  } else if (update.getOperation() != Update::Xchg) {
    stored = compute(Opcode::Opaque, bits, no_operand);
  }
  emit(Opcode::Store, bits, address, stored);
}

void InstructionLowering::lower_exchange(const llvm::AtomicCmpXchgInst& exchange) {
  const unsigned bits = bits_of(exchange.getCompareOperand()->getType());
  const Operand address = operand(exchange.getPointerOperand());
  const Operand old = compute(Opcode::Load, bits, address, no_operand, 1);
  const Operand matches = compute(Opcode::Equal, bits, old, operand(exchange.getCompareOperand()));
  emit_select(bits, matches, operand(exchange.getNewValOperand()), old);
  emit(Opcode::Store, bits, address, operand(&exchange));
  emit_pair(exchange.getType(), old, matches);
}

bool InstructionLowering::lower_arithmetic_intrinsic(const llvm::IntrinsicInst& call) {
  if (call.arg_size() < 2 || call.getArgOperand(0)->getType()->isVectorTy()) return false;
  const unsigned bits = bits_of(call.getArgOperand(0)->getType());
  const Operand a = operand(call.getArgOperand(0));
  const Operand b = operand(call.getArgOperand(1));
  if (const auto* checked = llvm::dyn_cast<llvm::WithOverflowInst>(&call)) {
    const Opcode opcode = *translate(integer_opcodes, checked->getBinaryOp());
    const Operand result = compute(opcode, bits, a, b);
    emit_pair(call.getType(), result,
              compute(checked->isSigned() ? Opcode::SOverflows : Opcode::UOverflows, bits, a, b,
                      number_of(opcode)));
  } else if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call)) {
    const Operand a_is_less =
        compute(extreme->isSigned() ? Opcode::SLess : Opcode::ULess, bits, a, b);
    emit_select(bits, a_is_less, extreme->isMin() ? a : b, extreme->isMin() ? b : a);
  } else if (call.getIntrinsicID() == llvm::Intrinsic::abs) {
    const Operand is_negative = compute(Opcode::SLess, bits, a, number(0));
    emit_select(bits, is_negative, compute(Opcode::Sub, bits, number(0), a), a);
  } else if (call.getIntrinsicID() == llvm::Intrinsic::fmuladd) {
    const Operand product = compute(Opcode::RealOperation, bits, a, b, number_of(RealOp::Multiply));
    emit(Opcode::RealOperation, bits, product, operand(call.getArgOperand(2)),
         number_of(RealOp::Add));
  } else {
    return false;
  }
  return true;
}

bool InstructionLowering::lower_intrinsic(const llvm::IntrinsicInst& call) {
  constexpr std::uint64_t va_list_bytes = 24;
  const auto argument = [&](unsigned index) { return operand(call.getArgOperand(index)); };
  if (llvm::isa<llvm::MemTransferInst, llvm::MemSetInst>(call)) {
    const Opcode opcode = llvm::isa<llvm::MemSetInst>(call) ? Opcode::Fill : Opcode::Copy;
    emit(opcode, bits_of(call.getArgOperand(2)->getType()), argument(0), argument(1)).c =
        argument(2);
    return true;
  }
  switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::vacopy:
      emit(Opcode::Copy, 64, argument(0), argument(1)).c = number(va_list_bytes);
      return true;
    case llvm::Intrinsic::vastart:
      emit(Opcode::StartVarargs, 64, argument(0));
      return true;
    case llvm::Intrinsic::expect:
    case llvm::Intrinsic::expect_with_probability:
    case llvm::Intrinsic::launder_invariant_group:
    case llvm::Intrinsic::threadlocal_address:
      emit(Opcode::Move, 64, argument(0));
      return true;
    case llvm::Intrinsic::is_constant:
      emit(Opcode::Move, 1, number(0));
      return true;
    case llvm::Intrinsic::objectsize:
      emit(Opcode::Move, 64,
           number(llvm::cast<llvm::Constant>(call.getArgOperand(1))->isNullValue() ? ~0ULL : 0));
      return true;
    case llvm::Intrinsic::eh_typeid_for:
      emit(
          Opcode::Move, 32,
          number(image_.constant(*llvm::cast<llvm::Constant>(call.getArgOperand(0))).object() + 1));
      return true;
    case llvm::Intrinsic::vaend:
    case llvm::Intrinsic::prefetch:
    case llvm::Intrinsic::stacksave:
    case llvm::Intrinsic::stackrestore:
      return true;
    default:
      return call.isAssumeLikeIntrinsic() || lower_arithmetic_intrinsic(call);
  }
}

void InstructionLowering::lower_call(const llvm::CallBase& call) {
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&call);
  if (intrinsic == nullptr && !call.isInlineAsm()) {
    emit_with_arguments(Opcode::Call, llvm::isa<llvm::InvokeInst>(call) ? 1 : 0);
  } else if (intrinsic == nullptr || !lower_intrinsic(*intrinsic)) {
    const bool writes = call.mayWriteToMemory();
    emit_with_arguments(intrinsic != nullptr && !writes ? Opcode::Fold : Opcode::Opaque,
                        writes ? 1 : 0);
  }
}

bool InstructionLowering::lower_scalar(const Source& source) {
  if (source.getType()->isVectorTy() || source.getNumOperands() == 0) return false;
  const unsigned bits = bits_of(source.getOperand(0)->getType());
  const auto at = [&](unsigned index) { return operand(source.getOperand(index)); };
  if (const auto opcode = translate(integer_opcodes, source.getOpcode())) {
    emit(*opcode, bits, at(0), at(1));
  } else if (const auto op = real_op(source)) {
    const bool is_binary = source.isBinaryOp() || op == RealOp::Pow;
    emit(Opcode::RealOperation, bits, at(0), at(is_binary ? 1 : 0), number_of(*op));
  } else if (source.getOpcode() == Source::FNeg) {
    const std::uint64_t sign = std::uint64_t{1} << ((bits - 1) % 64);
    const Operand negative_zero =
        bits <= 64 ? number(sign) : compute(Opcode::Splice, bits - 64, number(0), number(sign), 8);
    if (bits > 64) block_->instructions.back().from_bits = bits;
    emit(Opcode::RealOperation, bits, negative_zero, at(0), number_of(RealOp::Subtract));
  } else if (const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(&source)) {
    lower_compare(*compare);
  } else if (const auto* real_compare = llvm::dyn_cast<llvm::FCmpInst>(&source)) {
    emit(Opcode::RealCompare, bits, at(0), at(1), real_compare->getPredicate());
  } else if (const auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(&source)) {
    lower_address(*address);
  } else if (llvm::isa<llvm::SelectInst>(source)) {
    emit_select(bits_of(source.getType()), at(0), at(1), at(2));
  } else {
    return false;
  }
  return true;
}

void InstructionLowering::lower(const Source& source, Block& block) {
  source_ = &source;
  block_ = &block;
  build_wide_constants(source);
  lower_operation(source);
  for (const llvm::Value* used : source.operands()) {
    if (wide_constant(*used)) operands_.erase(used);
  }
}

void InstructionLowering::build_wide_constants(const Source& source) {
  for (const llvm::Value* used : source.operands()) {
    const std::optional<llvm::APInt> bits = wide_constant(*used);
    if (!bits) continue;
    const std::uint64_t* words = bits->getRawData();
    operands_[used] =
        compute(Opcode::Splice, bits->getBitWidth() - 64, number(words[0]), number(words[1]), 8);
    block_->instructions.back().from_bits = bits->getBitWidth();
  }
}

void InstructionLowering::lower_operation(const Source& source) {
  if (lower_scalar(source)) return;
  const auto at = [&](unsigned index) { return operand(source.getOperand(index)); };
  const auto* cast = llvm::dyn_cast<llvm::CastInst>(&source);
  if (cast != nullptr && lower_cast(*cast)) return;
  switch (source.getOpcode()) {
    case Source::Load:
      emit(source.getType()->isFPOrFPVectorTy() ? Opcode::LoadReal : Opcode::Load,
           bits_of(source.getType()), at(0), no_operand, source.isVolatile() || source.isAtomic());
      return;
    case Source::Store:
      emit(Opcode::Store, bits_of(source.getOperand(0)->getType()), at(1), at(0));
      return;
    case Source::Alloca: {
      const std::uint64_t bytes =
          layout_.getTypeAllocSize(llvm::cast<llvm::AllocaInst>(source).getAllocatedType());
      emit(Opcode::Alloca, bits_of(source.getOperand(0)->getType()), at(0), no_operand,
           number_of(bytes));
      return;
    }
    case Source::Call:
    case Source::Invoke:
      lower_call(llvm::cast<llvm::CallBase>(source));
      return;
    case Source::AtomicRMW:
      lower_atomic(llvm::cast<llvm::AtomicRMWInst>(source));
      return;
    case Source::AtomicCmpXchg:
      lower_exchange(llvm::cast<llvm::AtomicCmpXchgInst>(source));
      return;
    case Source::LandingPad:
      emit_with_arguments(Opcode::Land);
      return;
    case Source::Freeze:
      emit(Opcode::Move, 64, at(0));
      return;
    case Source::Fence:
      return;
    case Source::ExtractValue:
    case Source::InsertValue:
    case Source::ExtractElement:
    case Source::InsertElement:
      if (lower_aggregate(source)) return;
      break;
    default:
      break;
  }
  emit_with_arguments(Opcode::Opaque, source.mayWriteToMemory() ? 1 : 0);
}

}  // namespace vramfit
