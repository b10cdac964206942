#include "analyzer/expr/range.h"

#include <fmt/format.h>

#include <algorithm>

namespace vramfit {

std::string to_string(Integer value) { return fmt::format("{}", value); }

Integer floor_div(Integer dividend, Integer divisor) {
  const Integer quotient = dividend / divisor;
  const bool rounded_up = quotient * divisor != dividend && (dividend < 0) != (divisor < 0);
  return rounded_up ? quotient - 1 : quotient;
}

Integer saturating_product(Integer left, Integer right) {
  Integer product = 0;
  if (__builtin_mul_overflow(left, right, &product)) {
    return (left < 0) == (right < 0) ? unbounded : -unbounded;
  }
  return std::clamp(product, -unbounded, unbounded);
}

Range Range::of_type(unsigned bits, bool is_signed) {
  const Integer count = Integer{1} << bits;
  return is_signed ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

namespace {

// A saturated bound must not look like a single value.
Range saturated(Integer low, Integer high) {
  return {std::clamp(low, -unbounded, unbounded - 1), std::clamp(high, -unbounded + 1, unbounded)};
}

}  // namespace

Range operator+(Range left, Range right) {
  const bool no_low = left.low <= -unbounded || right.low <= -unbounded;
  const bool no_high = left.high >= unbounded || right.high >= unbounded;
  return saturated(no_low ? -unbounded : left.low + right.low,
                   no_high ? unbounded : left.high + right.high);
}

Range operator*(Range left, Range right) {
  const auto [low, high] = std::minmax(
      {saturating_product(left.low, right.low), saturating_product(left.low, right.high),
       saturating_product(left.high, right.low), saturating_product(left.high, right.high)});
  return saturated(low, high);
}

Range hull(Range left, Range right) {
  return {std::min(left.low, right.low), std::max(left.high, right.high)};
}

Range intersect(Range left, Range right) {
  return {std::max(left.low, right.low), std::min(left.high, right.high)};
}

}  // namespace vramfit
