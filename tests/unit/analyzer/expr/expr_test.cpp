#include "analyzer/expr/expr.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <random>

#include "analyzer/expr/facts.h"

namespace vramfit {
namespace {

constexpr Range small{-40, 300};

Expr input(std::uint32_t id, Range range = {0, 1 << 30}) {
  return {Symbol{Symbol::Kind::Input, id, 0}, range};
}

std::string text(const Expr& expr) {
  return to_string(expr, [](const Symbol& symbol) { return std::string(1, "nmk"[symbol.id]); });
}

/// A formula, beside its value at one point as plain arithmetic gives it.
struct Sample {
  Expr expr;
  std::int64_t value = 0;
};

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {
    for (std::int64_t& value : point_) value = pick(0, 1) == 0 ? pick(-3, 3) : pick(-40, 300);
  }

  Sample number(int depth) {
    if (depth == 0) {
      const auto id = static_cast<std::uint32_t>(pick(0, 4));
      if (id < point_.size()) return {input(id, small), point_[id]};
      const std::int64_t constant = pick(0, 1) == 0 ? pick(-9, 9) : 1 << pick(0, 8);
      return {constant, constant};
    }
    const auto [a, x] = number(static_cast<int>(pick(0, depth - 1)));
    const auto [b, y] = number(static_cast<int>(pick(0, depth - 1)));
    const std::int64_t quotient = y == 0 ? 0 : x / y - (x % y != 0 && (x < 0) != (y < 0) ? 1 : 0);
    switch (pick(0, 13)) {
      case 0:
        return {a + b, x + y};
      case 1:
        return {a - b, x - y};
      case 2:
        return {wrap(a * b, 16, true), static_cast<std::int16_t>(x * y)};
      case 3:
        return {floor_div(a, b), quotient};
      case 4:
        return {mod(a, b), x - y * quotient};
      case 5:
        return {min(a, b), std::min(x, y)};
      case 6:
        return {max(a, b), std::max(x, y)};
      case 7:
        return {bitwise(Op::BitAnd, a, b), x & y};
      case 8:
        return {bitwise(Op::BitOr, a, b), x | y};
      case 9:
        return {bitwise(Op::BitXor, a, b), x ^ y};
      case 10:
        return {wrap(a, 8, false), static_cast<std::uint8_t>(x)};
      case 11:
        return condition(depth);
      default: {
        const auto [c, holds] = condition(depth);
        return {select(c, a, b), holds != 0 ? x : y};
      }
    }
  }

  Sample condition(int depth) {
    const std::int64_t kind = pick(0, depth > 1 ? 4 : 1);
    const auto [a, x] = kind < 2 ? number(depth - 1) : condition(depth - 1);
    const auto [b, y] = kind < 2 ? number(0) : condition(depth - 1);
    switch (kind) {
      case 0:
        return {less(a, b), x < y ? 1 : 0};
      case 1:
        return {equal(a, b), x == y ? 1 : 0};
      case 2:
        return {both(a, b), x & y};
      case 3:
        return {either(a, b), x | y};
      default:
        return {negate(a), 1 - x};
    }
  }

  [[nodiscard]] bool has_value(Expr expr, std::int64_t value) const {
    if (!expr.range().contains(value)) return false;
    for (std::uint32_t id = 0; id < point_.size(); ++id) {
      expr = substitute(expr, input(id, small), point_[id]);
    }
    return expr.constant() == value;
  }

 private:
  std::int64_t pick(std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution(low, high)(random_);
  }

  std::mt19937 random_;
  std::array<std::int64_t, 3> point_{};
};

TEST(Expr, SimplificationPreservesValueAndRangeHoldsIt) {
  for (unsigned seed = 0; seed < 20'000; ++seed) {
    Generator generator(seed);
    const auto [expr, value] = generator.number(4);
    ASSERT_TRUE(generator.has_value(expr, value)) << seed << ": " << text(expr);
  }
}

TEST(Facts, NeverExcludeTheRunThatTheyCameFrom) {
  for (unsigned seed = 0; seed < 10'000; ++seed) {
    Generator generator(seed);
    Facts facts;
    for (int i = 0; i < 4; ++i) {
      const auto [condition, holds] = generator.condition(1 + i % 3);
      ASSERT_TRUE(facts.assume(holds != 0 ? condition : negate(condition))) << seed;
    }
    for (const Expr& stated : facts.since({})) ASSERT_TRUE(generator.has_value(stated, 1)) << seed;
    const auto [expr, value] = generator.number(3);
    ASSERT_TRUE(generator.has_value(facts.bounded(expr), value)) << seed << ": " << text(expr);
  }
}

TEST(Expr, PrintsAsPeopleWrite) {
  const Expr n = input(0);
  const Expr m = input(1);
  EXPECT_EQ(text(n * 4 + n * n * 12), "12*n^2 + 4*n");
  EXPECT_EQ(text((n + 1) * (m - 2)), "m*n + m - 2*n - 2");
  EXPECT_EQ(text(round_up(n, 256)), "256*((n + 255)/256)");
  EXPECT_EQ(text(select(less(n, m), m, n)), "max(m, n)");
  EXPECT_EQ(text(select(less(100, n), m, 7)), "n > 100 ? m : 7");
  EXPECT_EQ(text(100 - n), "100 - n");
}

TEST(Expr, KeepsAWrapOnlyWhereItCanHappen) {
  EXPECT_EQ(wrap(input(0), 32, true), input(0));
  const Expr wrapped = wrap(input(0) * 4, 32, true);
  EXPECT_EQ(substitute(wrapped, input(0), 1 << 29).constant(), -(Integer{1} << 31));
  EXPECT_EQ(without_wraps(wrapped), input(0) * 4);
}

TEST(Expr, GivenNarrowsTheRange) {
  EXPECT_EQ(given(input(0) * 8, less(input(0), 100)).range(), (Range{0, 792}));
}

TEST(Expr, EvaluatesRealArithmetic) {
  const Expr half = std::bit_cast<std::uint64_t>(0.5);
  const Expr scaled = real(RealOp::Multiply, {real(RealOp::FromInteger, {input(0)}), half});
  const Expr rounded = real(RealOp::ToInteger, {real(RealOp::Ceil, {scaled})});
  EXPECT_EQ(substitute(rounded, input(0), 7).constant(), 4);
}

}  // namespace
}  // namespace vramfit
