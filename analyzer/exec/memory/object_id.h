#pragma once

#include <array>
#include <cstdint>

#include "analyzer/exec/memory/value.h"

namespace vramfit {

/// Globals keep their ids in every pass, stack ids are used again after a return, heap ids never.
enum class Region : std::uint8_t { Global, Stack, Heap };
inline constexpr unsigned region_count = 3;
inline constexpr unsigned index_bits = 30;

inline ObjectId object_id(Region region, std::uint32_t index) {
  return static_cast<ObjectId>(region) << index_bits | index;
}
inline Region region_of(ObjectId id) { return static_cast<Region>(id >> index_bits); }
inline std::uint32_t index_of(ObjectId id) { return id & ((1U << index_bits) - 1); }

/// One `T` for each region.
template <class T>
struct ByRegion : std::array<T, region_count> {
  T& of(ObjectId id) { return (*this)[id >> index_bits]; }
  [[nodiscard]] const T& of(ObjectId id) const { return (*this)[id >> index_bits]; }
};

}  // namespace vramfit
