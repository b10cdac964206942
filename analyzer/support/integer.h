#pragma once

#include <cstdint>

namespace vramfit {

/// Wide enough for every signed and unsigned 64-bit value, and for sums of them.
using Integer = __int128;

inline std::uint64_t low_bits(std::uint64_t value, unsigned bits) {
  return bits >= 64 ? value : value & ((std::uint64_t{1} << bits) - 1);
}

}  // namespace vramfit
