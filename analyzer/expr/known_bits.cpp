#include "analyzer/expr/known_bits.h"

#include <bit>

namespace vramfit {
namespace {

constexpr std::uint64_t all = ~std::uint64_t{0};

std::optional<unsigned> exponent_of(const Expr& expr) {
  const bool fits = expr.constant() && Range::of_type(64, false).contains(expr.number());
  const auto number = static_cast<std::uint64_t>(expr.number());
  return fits && std::has_single_bit(number) ? std::optional<unsigned>(std::countr_zero(number))
                                             : std::nullopt;
}

KnownBits of_sum(const Expr& sum) {
  KnownBits total = known_bits(sum.number());
  for (std::size_t i = 0; i < sum.operands().size(); ++i) {
    const auto coefficient = static_cast<std::uint64_t>(sum.coefficients()[i]);
    if (coefficient == 0) continue;
    const unsigned shift = std::countr_zero(coefficient);
    const KnownBits factor =
        std::has_single_bit(coefficient) ? known_bits(sum.operands()[i]) : KnownBits{};
    const KnownBits term{factor.zeros << shift | low_bits(all, shift), factor.ones << shift};
    // Nothing carries below the lowest bit that both may have.
    const std::uint64_t exact = low_bits(all, std::countr_zero(~total.zeros & ~term.zeros));
    total = {total.zeros & term.zeros & exact, (total.ones | term.ones) & exact};
  }
  return total;
}

KnownBits of_operation(const Expr& expr) {
  const auto parts = expr.operands();
  const auto masked = [&](std::uint64_t mask) {
    const KnownBits inner = known_bits(parts[0]);
    return KnownBits{inner.zeros & mask, inner.ones & mask};
  };
  switch (expr.op()) {
    case Op::Sum:
      return of_sum(expr);
    case Op::WrapSigned:
    case Op::WrapUnsigned:
      return masked(low_bits(all, static_cast<unsigned>(expr.number())));
    case Op::Mod:
      return masked(low_bits(all, exponent_of(parts[1]).value_or(0)));
    case Op::Div: {
      const auto shift = exponent_of(parts[1]);
      const KnownBits inner = masked(shift ? all : 0);
      return {inner.zeros >> shift.value_or(0), inner.ones >> shift.value_or(0)};
    }
    case Op::BitAnd:
    case Op::BitOr: {
      const KnownBits a = known_bits(parts[0]);
      const KnownBits b = known_bits(parts[1]);
      return expr.op() == Op::BitAnd ? KnownBits{a.zeros | b.zeros, a.ones & b.ones}
                                     : KnownBits{a.zeros & b.zeros, a.ones | b.ones};
    }
    default:
      return {};
  }
}

}  // namespace

KnownBits known_bits(const Expr& expr) {
  if (expr.constant()) {
    const auto bits = static_cast<std::uint64_t>(expr.number());
    return {~bits, bits};
  }
  KnownBits known = of_operation(expr);
  if (Range::of_type(64, false).contains(expr.range())) {
    known.zeros |= ~low_bits(all, std::bit_width(static_cast<std::uint64_t>(expr.range().high)));
  }
  return known;
}

}  // namespace vramfit
