#pragma once

#include <cstdint>

namespace vramfit {

struct Kernel;

/// Where a kernel may leave one of its pointers, for a later kernel to find.
enum class PointerStores : std::uint8_t {
  None,
  ByType,     ///< In a buffer whose elements are declared to hold pointers, as a library's does.
  InObjects,  ///< Also in a buffer without a type, since it copies or constructs whole objects.
  Anywhere,
};

PointerStores pointer_stores_of(const Kernel& kernel);

}  // namespace vramfit
