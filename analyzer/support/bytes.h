#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/support/integer.h"

namespace vramfit {

inline constexpr Integer kib = 1024;
inline constexpr Integer mib = 1024 * kib;
inline constexpr Integer gib = 1024 * mib;

/// An amount of memory. Arithmetic stops at zero and at 2^64 - 1, and never wraps.
class Bytes {
 public:
  constexpr Bytes() = default;
  constexpr explicit Bytes(Integer count)
      : count_(count < 0            ? 0
               : count > UINT64_MAX ? UINT64_MAX
                                    : static_cast<std::uint64_t>(count)) {}

  [[nodiscard]] constexpr std::uint64_t count() const { return count_; }
  friend auto operator<=>(Bytes, Bytes) = default;
  friend constexpr Bytes operator+(Bytes left, Bytes right) {
    return Bytes(Integer{left.count_} + right.count_);
  }
  friend constexpr Bytes operator-(Bytes left, Bytes right) {
    return Bytes(Integer{left.count_} - right.count_);
  }

 private:
  std::uint64_t count_ = 0;
};

struct ByteBounds {
  Bytes min;
  std::optional<Bytes> max = Bytes();  ///< Empty where no bound is known.

  static ByteBounds exactly(Bytes bytes) { return {bytes, bytes}; }
  [[nodiscard]] bool exact() const { return max == min; }
  friend bool operator==(const ByteBounds&, const ByteBounds&) = default;
};

ByteBounds operator+(const ByteBounds& left, const ByteBounds& right);

/// In binary units: "27.0 GiB", "512 B".
std::string to_string(Bytes bytes);
/// "4.0 MiB", "4.0 MiB to 8.0 MiB" or "at least 4.0 MiB".
std::string to_string(const ByteBounds& bounds);
/// Reads "128GiB", "1.5 tb" or "4096". KB, MB, GB and TB are decimal; K, M, G and T are binary.
std::optional<Bytes> parse_bytes(std::string_view text);

}  // namespace vramfit
