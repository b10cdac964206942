// Arithmetic. No instruction that is made here has undefined behaviour for any operand.
#include <llvm/IR/IntrinsicInst.h>

#include <bit>

#include "analyzer/exec/compiled/translation.h"
#include "analyzer/exec/observers/overflows.h"
#include "analyzer/exec/tuning.h"

namespace vramfit::compiled {
namespace {

using Binary = llvm::Instruction;
using Compare = llvm::CmpInst;

// In the order of `Opcode`.
constexpr std::array binary_operations{
    Binary::Add, Binary::Sub,  Binary::Mul,  Binary::UDiv, Binary::SDiv, Binary::URem, Binary::SRem,
    Binary::Shl, Binary::LShr, Binary::AShr, Binary::And,  Binary::Or,   Binary::Xor};
constexpr std::array predicates{Compare::ICMP_EQ,  Compare::ICMP_NE,  Compare::ICMP_ULT,
                                Compare::ICMP_ULE, Compare::ICMP_SLT, Compare::ICMP_SLE};
constexpr std::array real_operations{Binary::FAdd, Binary::FSub, Binary::FMul, Binary::FDiv};

/// Those that need no library, and that have one result for all operands.
constexpr std::array<llvm::Intrinsic::ID, 8> plain_intrinsics{
    llvm::Intrinsic::fabs, llvm::Intrinsic::copysign, llvm::Intrinsic::fshl,
    llvm::Intrinsic::fshr, llvm::Intrinsic::bswap,    llvm::Intrinsic::ctpop,
    llvm::Intrinsic::ctlz, llvm::Intrinsic::cttz};

template <class Enum>
std::size_t past(Enum first, Enum value) {
  return static_cast<std::size_t>(value) - static_cast<std::size_t>(first);
}

bool is_real_width(unsigned bits) { return bits == 32 || bits == 64; }

std::uint64_t run_real(Runtime* /*runtime*/, std::uint64_t op, std::uint64_t a, std::uint64_t b) {
  return std::bit_cast<std::uint64_t>(
      evaluate_real(static_cast<RealOp>(op), std::bit_cast<double>(a), std::bit_cast<double>(b)));
}

}  // namespace

llvm::Value* Translation::overflows(Opcode opcode, bool is_signed, llvm::Value* a, llvm::Value* b) {
  using namespace llvm::Intrinsic;
  constexpr std::array if_signed{sadd_with_overflow, ssub_with_overflow, smul_with_overflow};
  constexpr std::array if_unsigned{uadd_with_overflow, usub_with_overflow, umul_with_overflow};
  const ID id = (is_signed ? if_signed : if_unsigned).at(past(Opcode::Add, opcode));
  return ir_.CreateExtractValue(ir_.CreateBinaryIntrinsic(id, a, b), 1);
}

// Where `Overflows::binary` starts a mark.
llvm::Value* Translation::wraps(const Instruction& instruction, llvm::Value* a, llvm::Value* b) {
  const Opcode opcode = instruction.opcode;
  const bool is_signed = instruction.bits == 64 || is_signed_arithmetic(instruction);
  if (is_signed && opcode != Opcode::Shl) return overflows(opcode, true, a, b);
  llvm::Type* wide = ir_.getIntNTy(instruction.bits == 32 && opcode != Opcode::Shl ? 64 : 128);
  const auto constant = [&](std::int64_t value) {
    return llvm::ConstantInt::getSigned(wide, value);
  };
  const auto meant = [&](llvm::Value* value) {
    llvm::Value* extended = ir_.CreateSExt(value, wide);
    if (is_signed) return extended;
    return ir_.CreateSelect(ir_.CreateICmpSGE(extended, constant(least_meant_negative)), extended,
                            ir_.CreateZExt(value, wide));
  };
  llvm::Value* right = opcode == Opcode::Shl ? ir_.CreateAnd(meant(b), 63) : meant(b);
  llvm::Value* exact =
      ir_.CreateBinOp(binary_operations.at(past(Opcode::Add, opcode)), meant(a), right);
  llvm::Value* differs =
      ir_.CreateICmpNE(exact, ir_.CreateSExt(ir_.CreateTrunc(exact, a->getType()), wide));
  if (opcode == Opcode::Shl) return ir_.CreateAnd(differs, ir_.CreateICmpEQ(right, meant(b)));
  return opcode == Opcode::Sub ? ir_.CreateOr(differs, ir_.CreateIsNeg(exact)) : differs;
}

void Translation::watch(const Instruction& instruction, llvm::Value* overflows) {
  if (overflows == ir_.getFalse()) return;
  std::vector<const Instruction*>& all = unit_.loop.overflowing;
  llvm::Value* flag = ir_.CreateLoad(
      ir_.getInt8Ty(), member(load_pointer(runtime_, offsetof(Runtime, watched)), all.size()));
  all.push_back(&instruction);
  // One branch, since whether a hash overflows cannot be predicted.
  require(ir_.CreateIsNull(ir_.CreateAnd(flag, ir_.CreateZExt(overflows, ir_.getInt8Ty()))));
}

llvm::Value* Translation::binary(const Instruction& instruction, llvm::Value* a, llvm::Value* b) {
  const Opcode opcode = instruction.opcode;
  const unsigned bits = instruction.bits;
  const auto operation = binary_operations.at(past(Opcode::Add, opcode));
  if ((opcode <= Opcode::Mul || opcode == Opcode::Shl) && bits >= 32 && bits <= 64)
    watch(instruction, wraps(instruction, a, b));
  if (opcode >= Opcode::UDiv && opcode <= Opcode::SRem) {
    if (bits > 64) return nullptr;
    require(ir_.CreateIsNotNull(b));
    if (opcode == Opcode::SDiv || opcode == Opcode::SRem) {
      require(ir_.CreateOr(ir_.CreateICmpNE(a, ir_.getInt(llvm::APInt::getSignedMinValue(bits))),
                           ir_.CreateIsNotNull(ir_.CreateNot(b))));
    }
  } else if (opcode >= Opcode::Shl && opcode <= Opcode::AShr) {
    if (bits == 32 || bits == 64) {
      b = ir_.CreateAnd(b, bits - 1);
    } else {
      require(ir_.CreateICmpULT(b, ir_.getIntN(bits, bits)));
    }
  }
  return ir_.CreateBinOp(operation, a, b);
}

void Translation::subtract_words(const Instruction& instruction) {
  const Held a = get(instruction.a);
  const Held b = get(instruction.b);
  require(ir_.CreateAnd(ir_.CreateICmpEQ(a.view, b.view), ir_.CreateNot(is_view(a, opaque_view))));
  set(instruction.result, hold(binary(instruction, a.bits, b.bits)));
}

void Translation::compare(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const Compare::Predicate predicate = predicates.at(past(Opcode::Equal, opcode));
  if (instruction.bits != 64) {
    llvm::Value* a = number(instruction.a, instruction.bits);
    llvm::Value* b = number(instruction.b, instruction.bits);
    return set(instruction.result, hold(ir_.CreateICmp(predicate, a, b)));
  }
  const Held a = get(instruction.a);
  const Held b = get(instruction.b);
  llvm::Value* same_view = ir_.CreateICmpEQ(a.view, b.view);
  llvm::Value* result = ir_.CreateICmp(predicate, a.bits, b.bits);
  if (opcode <= Opcode::NotEqual) {
    // No object lies at null, or where another does.
    const auto is_placed = [&](const Held& value) {
      return ir_.CreateOr(ir_.CreateICmpSGT(value.view, word(opaque_view)),
                          ir_.CreateIsNull(ir_.CreateOr(value.view, value.bits)));
    };
    require(ir_.CreateOr(ir_.CreateIsNull(ir_.CreateOr(a.view, b.view)),
                         ir_.CreateAnd(is_placed(a), is_placed(b))));
    result = ir_.CreateSelect(same_view, result, ir_.getInt1(opcode == Opcode::NotEqual));
  } else {
    require(ir_.CreateAnd(same_view, ir_.CreateNot(is_view(a, opaque_view))));
    result = ir_.CreateSelect(
        is_view(a, number_view), result,
        ir_.CreateICmp(llvm::ICmpInst::getSignedPredicate(predicate), a.bits, b.bits));
  }
  set(instruction.result, hold(result));
}

llvm::Value* Translation::resize(const Instruction& instruction) {
  llvm::Value* source = number(instruction.a, instruction.from_bits);
  llvm::Value* result = ir_.CreateIntCast(source, ir_.getIntNTy(instruction.bits),
                                          instruction.opcode == Opcode::SignExtend);
  if (instruction.opcode == Opcode::Truncate && instruction.bits >= 16 &&
      instruction.from_bits <= 64)
    watch(instruction, ir_.CreateICmpNE(source, ir_.CreateSExt(result, source->getType())));
  return result;
}

llvm::Value* Translation::slice_or_splice(const Instruction& instruction) {
  const unsigned whole_bits = instruction.from_bits;
  const unsigned shift = 8 * instruction.number;
  if (instruction.bits == 0 || shift + 8 * instruction.bytes() > whole_bits) return nullptr;
  if (instruction.opcode == Opcode::Slice) {
    return ir_.CreateTrunc(ir_.CreateLShr(number(instruction.a, whole_bits), shift),
                           ir_.getIntNTy(instruction.bits));
  }
  // A struct is built up from one that holds nothing.
  const bool is_first =
      instruction.a < 0 && code_.constants[~instruction.a].is(Value::Kind::Uninitialized);
  llvm::Value* whole = is_first ? ir_.getIntN(whole_bits, 0) : number(instruction.a, whole_bits);
  llvm::Value* part = ir_.CreateZExt(number(instruction.b, instruction.bits), whole->getType());
  const auto hole = llvm::APInt::getBitsSet(whole_bits, shift, shift + 8 * instruction.bytes());
  return ir_.CreateOr(ir_.CreateAnd(whole, ~hole), ir_.CreateShl(part, shift));
}

void Translation::advance(const Instruction& instruction) {
  llvm::Value* bytes = word(instruction.number);
  if (instruction.opcode == Opcode::Index) {
    llvm::Value* index = number(instruction.b, instruction.bits);
    bytes = ir_.CreateMul(bytes, ir_.CreateSExtOrTrunc(index, ir_.getInt64Ty()));
  }
  const Held base = get(instruction.a);
  require(ir_.CreateNot(is_view(base, opaque_view)));
  set(instruction.result, {base.view, ir_.CreateAdd(base.bits, bytes), word(0)});
}

llvm::Value* Translation::real(Operand operand, unsigned bits) {
  return ir_.CreateBitCast(number(operand, bits),
                           bits == 32 ? ir_.getFloatTy() : ir_.getDoubleTy());
}

llvm::Value* Translation::on_reals(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const unsigned from_bits = instruction.from_bits;
  if (!is_real_width(instruction.bits) || from_bits > 64) return nullptr;
  llvm::Type* type = instruction.bits == 32 ? ir_.getFloatTy() : ir_.getDoubleTy();
  if (opcode == Opcode::UToReal) return ir_.CreateUIToFP(number(instruction.a, from_bits), type);
  if (opcode == Opcode::SToReal) return ir_.CreateSIToFP(number(instruction.a, from_bits), type);
  if (opcode == Opcode::RealResize)
    return is_real_width(from_bits) ? ir_.CreateFPCast(real(instruction.a, from_bits), type)
                                    : nullptr;
  llvm::Value* a = real(instruction.a, instruction.bits);
  llvm::Value* b = real(instruction.b, instruction.bits);
  if (opcode == Opcode::RealCompare)
    return ir_.CreateFCmp(static_cast<Compare::Predicate>(instruction.number), a, b);
  const auto op = static_cast<RealOp>(instruction.number);
  if (op >= RealOp::Add && op <= RealOp::Divide)
    return ir_.CreateBinOp(real_operations.at(past(RealOp::Add, op)), a, b);
  const auto widened = [&](llvm::Value* value) {
    return hold(ir_.CreateFPCast(value, ir_.getDoubleTy())).bits;
  };
  if (op > RealOp::Sqrt) spend(word(tuning::work_of_real_function));
  llvm::Value* result = call_helper(run_real, {word(instruction.number), widened(a), widened(b)});
  return ir_.CreateFPCast(ir_.CreateBitCast(result, ir_.getDoubleTy()), type);
}

llvm::Value* Translation::from_real(const Instruction& instruction) {
  if (!is_real_width(instruction.from_bits) || instruction.bits > 64) return nullptr;
  llvm::Value* source = real(instruction.a, instruction.from_bits);
  const auto constant = [&](double value) {
    return llvm::ConstantFP::get(source->getType(), value);
  };
  const bool is_int = instruction.bits == 32 && llvm::isa<llvm::FPToSIInst>(instruction.source);
  require(ir_.CreateAnd(ir_.CreateFCmpOGT(source, constant(-0x1p63)),
                        ir_.CreateFCmpOLT(source, constant(is_int ? 0x1p31 : 0x1p63))));
  if (instruction.bits == 32 && !is_int)
    watch(instruction, ir_.CreateFCmpOGE(source, constant(0x1p31)));
  return ir_.CreateTrunc(ir_.CreateFPToSI(source, ir_.getInt64Ty()),
                         ir_.getIntNTy(instruction.bits));
}

llvm::Value* Translation::intrinsic(const Instruction& instruction) {
  const auto& call = llvm::cast<llvm::IntrinsicInst>(*instruction.source);
  const unsigned bits = instruction.bits;
  const bool is_real = call.getType()->isFloatingPointTy();
  if (!llvm::is_contained(plain_intrinsics, call.getIntrinsicID()) || bits > 64 ||
      (is_real ? !is_real_width(bits) : !call.getType()->isIntegerTy()))
    return nullptr;
  llvm::SmallVector<llvm::Value*, 3> arguments;
  for (unsigned i = 0; i < instruction.argument_count; ++i) {
    const Operand operand = code_.arguments[instruction.first_argument + i].operand;
    // The flag would make the count of a zero undefined.
    const bool is_flag = call.getArgOperand(i)->getType() != call.getType();
    arguments.push_back(is_flag   ? ir_.getFalse()
                        : is_real ? real(operand, bits)
                                  : number(operand, bits));
  }
  return ir_.CreateIntrinsic(call.getIntrinsicID(), {arguments[0]->getType()}, arguments);
}

bool Translation::translate_value(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const auto give = [&](llvm::Value* result) {
    if (result != nullptr) set(instruction.result, hold(result));
    return result != nullptr;
  };
  if (opcode == Opcode::Sub && instruction.bits == 64) {
    subtract_words(instruction);
  } else if (opcode >= Opcode::Equal && opcode <= Opcode::SLessEqual) {
    compare(instruction);
  } else if (opcode <= Opcode::SOverflows) {
    llvm::Value* a = number(instruction.a, instruction.bits);
    llvm::Value* b = number(instruction.b, instruction.bits);
    if (opcode <= Opcode::Xor) return give(binary(instruction, a, b));
    return instruction.bits <= 64 && give(overflows(static_cast<Opcode>(instruction.number),
                                                    opcode == Opcode::SOverflows, a, b));
  } else if (opcode <= Opcode::SignExtend) {
    return give(resize(instruction));
  } else if (opcode <= Opcode::FromReal) {
    return give(opcode == Opcode::FromReal ? from_real(instruction) : on_reals(instruction));
  } else if (opcode == Opcode::Move) {
    set(instruction.result, get(instruction.a));
  } else if (opcode == Opcode::Select) {
    llvm::Value* condition = number(instruction.c, 1);
    const Held a = get(instruction.a);
    const Held b = get(instruction.b);
    set(instruction.result,
        {ir_.CreateSelect(condition, a.view, b.view), ir_.CreateSelect(condition, a.bits, b.bits),
         ir_.CreateSelect(condition, a.high, b.high)});
  } else if (opcode <= Opcode::Index) {
    advance(instruction);
  } else if (opcode <= Opcode::Splice) {
    return give(slice_or_splice(instruction));
  } else {
    return opcode == Opcode::Fold && give(intrinsic(instruction));
  }
  return true;
}

}  // namespace vramfit::compiled
