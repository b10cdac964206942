// What LLVM's own arithmetic computes: 128-bit integers, `long double` and intrinsics.

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APSInt.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include "analyzer/exec/interpreter/arithmetic.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

using llvm::APFloat;
using llvm::APInt;

constexpr auto nearest = APFloat::rmNearestTiesToEven;

std::optional<APInt> bits_of(Value value, unsigned bits) {
  if (value.is_known()) return APInt(64, value.bits()).zextOrTrunc(bits);
  if (!value.is(Value::Kind::Bundle)) return std::nullopt;
  APInt all(128, 0);
  for (const Part& part : value.bundle().parts) {
    if (!part.value.is_known() || part.offset >= 16) return std::nullopt;
    all |= APInt(128, part.value.bits()) << 8 * part.offset;
  }
  return all.zextOrTrunc(bits);
}

Value value_of(Values& values, const APInt& number) {
  const std::uint64_t low = number.getRawData()[0];
  if (number.getActiveBits() <= 64) return Value::known(low);
  return values.wide(low, number.getRawData()[1], number.getBitWidth());
}

std::optional<APInt> on_integers(Opcode opcode, const APInt& a, const APInt& b) {
  if (b.isZero() && opcode >= Opcode::UDiv && opcode <= Opcode::SRem) return std::nullopt;
  if (b.uge(a.getBitWidth()) && opcode >= Opcode::Shl && opcode <= Opcode::AShr)
    return std::nullopt;
  switch (opcode) {
    using enum Opcode;
      // clang-format off
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case UDiv: return a.udiv(b);
    case SDiv: return a.sdiv(b);
    case URem: return a.urem(b);
    case SRem: return a.srem(b);
    case Shl: return a.shl(b);
    case LShr: return a.lshr(b);
    case AShr: return a.ashr(b);
    case And: return a & b;
    case Or: return a | b;
    case Xor: return a ^ b;
    case Equal: return APInt(1, a == b);
    case NotEqual: return APInt(1, a != b);
    case ULess: return APInt(1, a.ult(b));
    case ULessEqual: return APInt(1, a.ule(b));
    case SLess: return APInt(1, a.slt(b));
    case SLessEqual: return APInt(1, a.sle(b));
    default: return std::nullopt;
      // clang-format on
  }
}

APInt rounded(APFloat number, APFloat::roundingMode mode) {
  number.roundToIntegral(mode);
  return number.bitcastToAPInt();
}

std::optional<APInt> on_reals(const Instruction& instruction, const APFloat& a, const APFloat& b) {
  if (instruction.opcode == Opcode::RealCompare) {
    return APInt(1, llvm::FCmpInst::compare(a, b, llvm::CmpInst::Predicate(instruction.number)));
  }
  switch (static_cast<RealOp>(instruction.number)) {
    case RealOp::Add:
      return (a + b).bitcastToAPInt();
    case RealOp::Subtract:
      return (a - b).bitcastToAPInt();
    case RealOp::Multiply:
      return (a * b).bitcastToAPInt();
    case RealOp::Divide:
      return (a / b).bitcastToAPInt();
    case RealOp::Floor:
      return rounded(a, APFloat::rmTowardNegative);
    case RealOp::Ceil:
      return rounded(a, APFloat::rmTowardPositive);
    case RealOp::Round:
      return rounded(a, APFloat::rmNearestTiesToAway);
    default:
      return std::nullopt;
  }
}

std::optional<APInt> convert(const Instruction& instruction, const APInt& source) {
  const llvm::Type* from = instruction.source->getOperand(0)->getType();
  const llvm::Type* to = instruction.source->getType();
  bool is_exact = false;
  switch (instruction.opcode) {
    case Opcode::SignExtend:
      return source.sext(instruction.bits);
    case Opcode::RealResize: {
      APFloat number(from->getFltSemantics(), source);
      number.convert(to->getFltSemantics(), nearest, &is_exact);
      return number.bitcastToAPInt();
    }
    case Opcode::UToReal:
    case Opcode::SToReal: {
      APFloat number(to->getFltSemantics());
      number.convertFromAPInt(source, instruction.opcode == Opcode::SToReal, nearest);
      return number.bitcastToAPInt();
    }
    case Opcode::FromReal: {
      llvm::APSInt number(instruction.bits, llvm::isa<llvm::FPToUIInst>(instruction.source));
      const auto status = APFloat(from->getFltSemantics(), source)
                              .convertToInteger(number, APFloat::rmTowardZero, &is_exact);
      return (status & APFloat::opInvalidOp) == 0 ? std::optional<APInt>(number) : std::nullopt;
    }
    default:
      return source.zextOrTrunc(instruction.bits);
  }
}

std::optional<APInt> compute(const Instruction& instruction, Value a, Value b) {
  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::Splice) {
    // This is how a wide constant is put together.
    if (!a.is_known() || !b.is_known() || instruction.number != 8 ||
        instruction.from_bits != 64 + instruction.bits)
      return std::nullopt;
    return APInt(instruction.from_bits, {a.bits(), b.bits()});
  }
  const bool is_real = opcode == Opcode::RealOperation || opcode == Opcode::RealCompare;
  if (opcode > Opcode::SLessEqual && !is_real) {
    const bool converts = opcode >= Opcode::Truncate && opcode <= Opcode::FromReal;
    const auto source = converts ? bits_of(a, instruction.from_bits) : std::nullopt;
    return source ? convert(instruction, *source) : std::nullopt;
  }
  const auto left = bits_of(a, instruction.bits);
  const auto right = bits_of(b, instruction.bits);
  if (!left || !right) return std::nullopt;
  if (!is_real) return on_integers(opcode, *left, *right);
  const llvm::fltSemantics& kind = instruction.source->getOperand(0)->getType()->getFltSemantics();
  return on_reals(instruction, APFloat(kind, *left), APFloat(kind, *right));
}

}  // namespace

std::optional<Value> fold_intrinsic(Values& values, const llvm::Instruction& call,
                                    std::span<const Value> arguments) {
  const auto is_scalar = [](const llvm::Type* type) {
    return (type->isIntegerTy() || type->isFloatingPointTy()) && type->getScalarSizeInBits() <= 128;
  };
  const auto& site = llvm::cast<llvm::CallBase>(call);
  llvm::SmallVector<llvm::Constant*> constants;
  for (unsigned i = 0; i < arguments.size(); ++i) {
    llvm::Type* type = site.getArgOperand(i)->getType();
    const auto bits =
        is_scalar(type) ? bits_of(arguments[i], type->getScalarSizeInBits()) : std::nullopt;
    if (!bits) return std::nullopt;
    constants.push_back(
        llvm::ConstantExpr::getBitCast(llvm::ConstantInt::get(type->getContext(), *bits), type));
  }
  values.recorder().steps += tuning::fold_cost;
  const llvm::Constant* result = llvm::ConstantFoldCall(&site, site.getCalledFunction(), constants);
  if (result == nullptr || !is_scalar(result->getType())) return std::nullopt;
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(result))
    return value_of(values, real->getValue().bitcastToAPInt());
  const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(result);
  return integer != nullptr ? std::optional(value_of(values, integer->getValue())) : std::nullopt;
}

std::optional<Value> compute_wide(Values& values, const Instruction& instruction, Value a,
                                  Value b) {
  if (instruction.bits > 128 || instruction.from_bits > 128) return std::nullopt;
  const std::optional<APInt> result = compute(instruction, a, b);
  values.recorder().count_known(0, tuning::work_of_wide_step);
  return result ? std::optional(value_of(values, *result)) : std::nullopt;
}

}  // namespace vramfit
