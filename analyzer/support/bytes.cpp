#include "analyzer/support/bytes.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "analyzer/support/strings.h"

namespace vramfit {
namespace {

std::optional<double> unit_size(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t prefix = std::string_view("kmgt").find(unit.front());
  const std::string_view rest = unit.substr(1);
  if (prefix == std::string_view::npos || !(rest.empty() || rest == "ib" || rest == "b")) {
    return std::nullopt;
  }
  return std::pow(rest == "b" ? 1000 : 1024, prefix + 1);
}

}  // namespace

ByteBounds operator+(const ByteBounds& left, const ByteBounds& right) {
  return {left.min + right.min,
          left.max && right.max ? std::optional(*left.max + *right.max) : std::nullopt};
}

std::string to_string(Bytes bytes) {
  if (bytes.count() < kib) return fmt::format("{} B", bytes.count());
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = static_cast<double>(bytes.count()) / 1024;
  std::size_t unit = 0;
  // What would round to 1024.0 belongs to the next unit.
  while (value >= 1023.95) {
    value /= 1024;
    ++unit;
  }
  return fmt::format("{:.1f} {}", value, units.at(unit));
}

std::string to_string(const ByteBounds& bounds) {
  const std::string least = to_string(bounds.min);
  if (!bounds.max) return bounds.min == Bytes() ? "unknown" : "at least " + least;
  const std::string most = to_string(*bounds.max);
  return least == most ? least : fmt::format("{} to {}", least, most);
}

std::optional<Bytes> parse_bytes(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  std::string unit = lower_case(text.substr(end - text.data()));
  std::erase(unit, ' ');
  const std::optional<double> size = unit_size(unit);
  if (!size || !(number >= 0 && number * *size < 0x1p64)) return std::nullopt;
  return Bytes(static_cast<Integer>(number * *size));
}

}  // namespace vramfit
