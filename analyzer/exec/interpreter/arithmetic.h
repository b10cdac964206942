#pragma once

#include "analyzer/exec/code/code.h"
#include "analyzer/exec/memory/values.h"

namespace vramfit {

/// The result of an opcode from `Add` to `SLessEqual` on concrete operands. Empty where that is
/// undefined.
inline std::optional<std::uint64_t> compute_known(Opcode opcode, unsigned bits, std::uint64_t a,
                                                  std::uint64_t b) {
  const Integer signed_a = sign_extend(a, bits);
  const Integer signed_b = sign_extend(b, bits);
  if (b == 0 && opcode >= Opcode::UDiv && opcode <= Opcode::SRem) return std::nullopt;
  // The shift counts are masked as x86-64 masks them.
  const unsigned count = b % (bits > 32 ? 64 : 32);
  switch (opcode) {
    case Opcode::Add:
      return low_bits(a + b, bits);
    case Opcode::Sub:
      return low_bits(a - b, bits);
    case Opcode::Mul:
      return low_bits(a * b, bits);
    case Opcode::UDiv:
      return a / b;
    case Opcode::SDiv:
      return low_bits(static_cast<std::uint64_t>(signed_a / signed_b), bits);
    case Opcode::URem:
      return a % b;
    case Opcode::SRem:
      return low_bits(static_cast<std::uint64_t>(signed_a % signed_b), bits);
    case Opcode::Shl:
      return low_bits(a << count, bits);
    case Opcode::LShr:
      return a >> count;
    case Opcode::AShr:
      return low_bits(static_cast<std::uint64_t>(signed_a >> count), bits);
    case Opcode::And:
      return a & b;
    case Opcode::Or:
      return a | b;
    case Opcode::Xor:
      return a ^ b;
    case Opcode::Equal:
      return a == b;
    case Opcode::NotEqual:
      return a != b;
    case Opcode::ULess:
      return a < b;
    case Opcode::ULessEqual:
      return a <= b;
    case Opcode::SLess:
      return signed_a < signed_b;
    case Opcode::SLessEqual:
      return signed_a <= signed_b;
    default:
      return std::nullopt;
  }
}

/// The same for an instruction on 128-bit integers or on `long double`, if its operands are
/// concrete. The distributions of <random> need both.
std::optional<Value> compute_wide(Values& values, const Instruction& instruction, Value a, Value b);

/// Empty unless the intrinsic call is pure and LLVM can evaluate it on these concrete arguments.
std::optional<Value> fold_intrinsic(Values& values, const llvm::Instruction& call,
                                    std::span<const Value> arguments);

/// The bits that `Opcode::RealCompare` has for the ways in which two numbers can compare.
inline constexpr unsigned when_equal = 1;
inline constexpr unsigned when_greater = 2;
inline constexpr unsigned when_less = 4;
inline constexpr unsigned when_unordered = 8;

inline unsigned outcome_of(double x, double y) {
  return x == y ? when_equal : x > y ? when_greater : x < y ? when_less : when_unordered;
}

/// Machine arithmetic on values of every kind, on one path.
class Arithmetic {
 public:
  Arithmetic(Values& values, const Facts& facts) : values_(values), facts_(facts) {}

  /// `opcode` is from `Add` to `SLessEqual`.
  Value binary(Opcode opcode, unsigned bits, Value a, Value b);
  Value overflows(Opcode opcode, unsigned bits, bool is_signed, Value a, Value b);
  Value resize(Opcode opcode, unsigned from_bits, unsigned bits, Value value);
  Value advance(Value pointer, const Expr& bytes);

  Value real_operation(RealOp op, unsigned bits, Value a, Value b);
  Value real_compare(unsigned outcomes, unsigned bits, Value a, Value b);
  Value real_resize(unsigned from_bits, unsigned bits, Value value);
  Value to_real(unsigned from_bits, bool is_signed, unsigned bits, Value value);
  Value from_real(unsigned from_bits, unsigned bits, Value value);

 private:
  std::optional<Value> on_pointers(Opcode opcode, unsigned bits, Value a, Value b);
  Value compare_pointers(Opcode opcode, Value a, Value b);
  Expr on_integers(Opcode opcode, unsigned bits, Value a, Value b);
  Expr divide_signed(const Expr& dividend, const Expr& divisor, bool remainder);
  Expr on_bits(Op op, unsigned bits, Value a, Value b);
  /// The formula of a floating-point value, as a `double`.
  static std::optional<Expr> real_of(Value value, unsigned bits);
  Value real_value(const Expr& expr, unsigned bits);

  Values& values_;
  const Facts& facts_;
};

}  // namespace vramfit
