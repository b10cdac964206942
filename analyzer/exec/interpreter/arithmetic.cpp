// Integers and pointers.
#include "analyzer/exec/interpreter/arithmetic.h"

#include "analyzer/expr/known_bits.h"

namespace vramfit {
namespace {

using Kind = Value::Kind;

/// Objects are taken to be this far apart, and so aligned to anything that a program asks for.
constexpr unsigned address_shift = 36;
constexpr std::int64_t max_alignment = 1 << 21;

bool is_comparison(Opcode opcode) { return opcode >= Opcode::Equal; }
bool is_opaque(Value value) { return value.is(Kind::Unknown) || value.is(Kind::Uninitialized); }

/// Whether the result has a range worth a symbol, even though an operand could be anything.
bool narrows(Opcode opcode, Value a, Value b) {
  if (is_opaque(a) && is_opaque(b)) return false;
  return opcode == Opcode::And || opcode == Opcode::Or || opcode == Opcode::URem ||
         opcode == Opcode::SRem || opcode == Opcode::LShr || is_comparison(opcode);
}

Value address_of(Value pointer) {
  const std::uint64_t rank = std::uint64_t{index_of(pointer.object())} * region_count +
                             static_cast<unsigned>(region_of(pointer.object())) + 1;
  return Value::known((rank << address_shift) + pointer.offset());
}

}  // namespace

Value Arithmetic::advance(Value pointer, const Expr& bytes) {
  if (bytes.constant() == 0) return pointer;
  pointer = Values::resolve(pointer, facts_);
  if (pointer.has_object())
    return values_.pointer(pointer.object(), Values::offset_of(pointer) + bytes);
  if (pointer.is(Kind::Choice)) {
    const Choice& choice = pointer.choice();
    return values_.choose(choice.condition, advance(choice.if_true, bytes),
                          advance(choice.if_false, bytes), 8);
  }
  if (is_opaque(pointer)) return pointer;
  return values_.integer(values_.low_bits_of(pointer, 64) + bytes, 64);
}

Value Arithmetic::compare_pointers(Opcode opcode, Value a, Value b) {
  if (a.has_object() && b.has_object() && a.object() == b.object()) {
    if (opcode == Opcode::ULess) opcode = Opcode::SLess;
    if (opcode == Opcode::ULessEqual) opcode = Opcode::SLessEqual;
    return binary(opcode, 64, values_.integer(Values::offset_of(a), 64),
                  values_.integer(Values::offset_of(b), 64));
  }
  if (values_.is_foreign(b) && opcode <= Opcode::NotEqual) std::swap(a, b);
  if (values_.is_foreign(a) && b.is_null() && opcode <= Opcode::NotEqual) {
    const Expr exists = values_.foreign->exists(a.object());
    return values_.integer(opcode == Opcode::Equal ? negate(exists) : exists, 1);
  }
  // A caller's pointers may be equal, or mark the ends of one array.
  if (values_.is_foreign(a) && (values_.is_foreign(b) || b.is_known()))
    return Value::unknown(values_.foreign->cause_of(a.object()));
  a = values_.compared(a);
  b = values_.compared(b);
  const auto is_placed = [](Value value) { return value.has_object() || value.is_known(); };
  if (!is_placed(a) || !is_placed(b)) return values_.havoc({a.has_object() ? b : a});
  const auto start = [](Value value) {
    return value.has_object() ? address_of(Value::pointer(value.object())) : value;
  };
  return binary(opcode, 64, start(a), start(b));
}

std::optional<Value> Arithmetic::on_pointers(Opcode opcode, unsigned bits, Value a, Value b) {
  if (is_comparison(opcode)) return compare_pointers(opcode, a, b);
  if (opcode == Opcode::Sub && a.has_object() && b.has_object() && a.object() == b.object()) {
    return values_.integer(Values::offset_of(a) - Values::offset_of(b), bits);
  }
  if (b.has_object() && (opcode == Opcode::Add || opcode == Opcode::And)) std::swap(a, b);
  if (b.has_object()) return std::nullopt;
  if (opcode == Opcode::Add) return advance(a, values_.low_bits_of(b, 64));
  if (opcode == Opcode::Sub) return advance(a, 0 - values_.low_bits_of(b, 64));
  if (!b.is_known()) return std::nullopt;
  const std::int64_t number = sign_extend(b.bits(), 64);
  const Expr offset = Values::offset_of(a);
  if (opcode == Opcode::And && number < 0 && number >= -max_alignment) {
    return values_.pointer(a.object(), bitwise(Op::BitAnd, offset, number));
  }
  if (opcode == Opcode::And && number >= 0 && number < max_alignment) {
    return values_.integer(bitwise(Op::BitAnd, offset, number), bits);
  }
  if (opcode == Opcode::URem && number > 0 && max_alignment % number == 0) {
    return values_.integer(mod(offset, number), bits);
  }
  // Hashing needs some address. One that is made up may be turned back into a pointer.
  if (!a.is(Kind::Pointer)) return std::nullopt;
  values_.escape(a);
  return binary(opcode, bits, address_of(a), b);
}

Expr Arithmetic::divide_signed(const Expr& dividend, const Expr& divisor, bool remainder) {
  if (facts_.range(divisor).low < 0) {
    const Expr negative = less(divisor, 0);
    const Expr result = divide_signed(
        dividend, within(select(negative, 0 - divisor, divisor), {0, unbounded}), remainder);
    return remainder ? result : select(negative, 0 - result, result);
  }
  const auto divide = [&](const Expr& value) {
    return remainder ? mod(value, divisor) : floor_div(value, divisor);
  };
  if (facts_.range(dividend).low >= 0) return divide(dividend);
  return select(less(dividend, 0), 0 - divide(0 - dividend), divide(dividend));
}

Expr Arithmetic::on_bits(Op op, unsigned bits, Value a, Value b) {
  const Expr result = bitwise(op, values_.low_bits_of(a, bits), values_.low_bits_of(b, bits));
  const KnownBits known = known_bits(result);
  return low_bits(~(known.zeros | known.ones), bits) == 0 ? Expr(known.ones) : result;
}

Expr Arithmetic::on_integers(Opcode opcode, unsigned bits, Value a, Value b) {
  const auto ring = [&](Value value) { return values_.low_bits_of(value, bits); };
  const auto as_signed = [&](Value value) { return values_.to_expr(value, bits, true, facts_); };
  const auto as_unsigned = [&](Value value) { return values_.to_expr(value, bits, false, facts_); };
  const auto scale = [&] { return power_of_two(mod(as_unsigned(b), bits > 32 ? 64 : 32)); };
  switch (opcode) {
    case Opcode::Add:
      return ring(a) + ring(b);
    case Opcode::Sub:
      return ring(a) - ring(b);
    case Opcode::Mul:
      return ring(a) * ring(b);
    case Opcode::UDiv:
      return floor_div(as_unsigned(a), as_unsigned(b));
    case Opcode::URem:
      return mod(as_unsigned(a), as_unsigned(b));
    case Opcode::SDiv:
      return divide_signed(as_signed(a), as_signed(b), false);
    case Opcode::SRem:
      return divide_signed(as_signed(a), as_signed(b), true);
    case Opcode::Shl:
      // A count past the width is an overflow, and not what the program means.
      return ring(a) * power_of_two(wrap(as_unsigned(b), bits > 32 ? 6 : 5, false));
    case Opcode::LShr:
      return floor_div(as_unsigned(a), scale());
    case Opcode::AShr:
      return floor_div(as_signed(a), scale());
    case Opcode::And:
      return on_bits(Op::BitAnd, bits, a, b);
    case Opcode::Or:
      return on_bits(Op::BitOr, bits, a, b);
    case Opcode::Xor:
      return on_bits(Op::BitXor, bits, a, b);
    case Opcode::ULess:
      return less(as_unsigned(a), as_unsigned(b));
    case Opcode::ULessEqual:
      return less(as_unsigned(a), as_unsigned(b) + 1);
    case Opcode::SLess:
      return less(as_signed(a), as_signed(b));
    case Opcode::SLessEqual:
      return less(as_signed(a), as_signed(b) + 1);
    default:
      break;
  }
  // Two values are equal in their low bits where the difference is zero, unless it can wrap.
  const Expr difference = facts_.simplify(ring(a) - ring(b));
  const Integer period = Integer{1} << bits;
  const bool plain = Range{1 - period, period - 1}.contains(facts_.range(difference));
  const Expr same_bits = equal(plain ? difference : wrap(difference, bits, true), 0);
  return opcode == Opcode::Equal ? same_bits : negate(same_bits);
}

Value Arithmetic::binary(Opcode opcode, unsigned bits, Value a, Value b) {
  a = Values::resolve(a, facts_);
  b = Values::resolve(b, facts_);
  const unsigned result_bits = is_comparison(opcode) ? 1 : bits;
  if (bits > 64) return values_.havoc({a, b});
  if (a.is_known() && b.is_known()) {
    const auto result = compute_known(opcode, bits, a.bits(), b.bits());
    return result ? Value::known(*result)
                  : values_.havoc({}, values_.recorder().cause(Cause::Kind::Approximation,
                                                               "a division by zero"));
  }
  if (a.is(Kind::Choice) || b.is(Kind::Choice)) {
    const Expr& condition = (a.is(Kind::Choice) ? a : b).choice().condition;
    const auto on_arm = [&](bool holds) {
      return binary(opcode, bits, arm_under(a, condition, holds), arm_under(b, condition, holds));
    };
    return values_.choose(condition, on_arm(true), on_arm(false), (result_bits + 7) / 8);
  }
  if (a.has_object() || b.has_object()) {
    const auto result = on_pointers(opcode, bits, a, b);
    return result ? *result : values_.havoc({a, b});
  }
  if (opcode == Opcode::Mul && (a.is_null() || b.is_null())) return Value::known(0);
  if ((is_opaque(a) || is_opaque(b)) && !narrows(opcode, a, b)) return values_.havoc({a, b});
  return values_.integer(on_integers(opcode, bits, a, b), result_bits);
}

Value Arithmetic::overflows(Opcode opcode, unsigned bits, bool is_signed, Value a, Value b) {
  if (bits > 64 || is_opaque(a) || is_opaque(b)) return values_.havoc({a, b});
  const Expr left = values_.to_expr(a, bits, is_signed, facts_);
  const Expr right = values_.to_expr(b, bits, is_signed, facts_);
  const Expr exact = opcode == Opcode::Mul   ? left * right
                     : opcode == Opcode::Add ? left + right
                                             : left - right;
  const Range type = Range::of_type(bits, is_signed);
  return values_.integer(either(less(exact, type.low), less(type.high, exact)), 1);
}

Value Arithmetic::resize(Opcode opcode, unsigned from_bits, unsigned bits, Value value) {
  if (from_bits > 64 || bits > 64) return values_.havoc({value});
  if (value.is(Kind::Uninitialized)) return values_.havoc({value});
  if (opcode == Opcode::Truncate) {
    if (value.is(Kind::Bundle))
      value = values_.slice(value, (from_bits + 7) / 8, 0, (bits + 7) / 8);
    if (value.is_known()) return Value::known(low_bits(value.bits(), bits));
    return value.is(Kind::Formula) || value.is(Kind::Unknown)
               ? value
               : values_.integer(values_.low_bits_of(value, from_bits), bits);
  }
  if (value.is(Kind::Unknown) && from_bits >= 32) return value;
  return values_.integer(values_.to_expr(value, from_bits, opcode == Opcode::SignExtend, facts_),
                         bits);
}

}  // namespace vramfit
