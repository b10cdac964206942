#pragma once

#include <string>
#include <vector>

#include "analyzer/advice/holdings.h"

namespace vramfit::advice {

/// Some of the bytes that are live at the peak. Its children add up to it, and the largest is
/// first.
struct Node {
  std::string name;  ///< Backquotes enclose code.
  Integer bytes = 0;
  Location where{};
  std::string formula{};
  std::vector<Node> children{};
};

/// Three ways to divide the same bytes.
struct Trees {
  Node by_owner;
  Node by_calls;
  Node by_input;  ///< Without children where no size has a formula.
};

Trees trees_of(const std::vector<Holding>& holdings);

}  // namespace vramfit::advice
