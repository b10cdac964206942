#pragma once

#include <string>

#include "analyzer/support/integer.h"

namespace vramfit {

/// Range arithmetic saturates here, so a bound of this magnitude means "none".
inline constexpr Integer unbounded = Integer{1} << 100;

std::string to_string(Integer value);
/// Rounds towards minus infinity. `divisor` is not zero.
Integer floor_div(Integer dividend, Integer divisor);
Integer saturating_product(Integer left, Integer right);

/// The integers from `low` to `high`, both included.
struct Range {
  Integer low = -unbounded;
  Integer high = unbounded;

  static Range of(Integer value) { return {value, value}; }
  static Range of_type(unsigned bits, bool is_signed);

  [[nodiscard]] bool empty() const { return low > high; }
  [[nodiscard]] bool single() const { return low == high; }
  [[nodiscard]] bool contains(Integer value) const { return low <= value && value <= high; }
  [[nodiscard]] bool contains(Range other) const { return low <= other.low && other.high <= high; }
  friend bool operator==(Range, Range) = default;
};

Range operator+(Range left, Range right);
Range operator*(Range left, Range right);
Range hull(Range left, Range right);
Range intersect(Range left, Range right);

}  // namespace vramfit
