#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/footprint/site.h"

namespace vramfit {

/// The type of a buffer's elements, as the call that allocates it shows it.
struct Element {
  std::string name;  ///< Without typedefs.
  Location where;    ///< Of the definition, for a struct of the user's.
  std::uint64_t bytes = 0;
  std::uint64_t data_bytes = 0;  ///< What is left without padding.
  std::uint64_t scalars = 0;     ///< How many numbers and pointers one element holds.
  bool holds_pointers = false;
  /// An order of the fields that needs less padding, and the size then. Empty where there is none.
  std::vector<std::string> tighter_order;
  std::uint64_t tighter_bytes = 0;
  /// The type in the `sizeof` of the buffer's size, where that cannot stand for this one.
  std::string sized_as{};
  std::uint64_t sized_as_bytes = 0;
};

}  // namespace vramfit
