#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace vramfit::changes {

/// Of two names that start alike, the longer comes first.
using Point = std::map<std::string, double, std::greater<>>;

/// The value of a formula as a report prints it. Empty where it has more than sums, products,
/// quotients, powers, `min` and `max`, or a name that `point` lacks.
std::optional<double> formula_value(std::string_view formula, const Point& point);

}  // namespace vramfit::changes
