#pragma once

#include <array>
#include <cstdint>

namespace vramfit {

/// 4 KiB of a large array, all concrete. As pages they would take three times the room.
struct Slab {
  static constexpr unsigned size = 4096;
  alignas(std::uint64_t) std::array<std::uint8_t, size> bytes{};
};

}  // namespace vramfit
