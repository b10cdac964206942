#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

namespace vramfit::changes {

/// Edits, by their numbers.
using EditSet = std::vector<std::size_t>;

struct Suspects {
  EditSet edits;
  double share = 1;  ///< Of the effect, that goes when they are undone.
  bool measured = false;
};

struct CauseSearch {
  EditSet edits;  ///< The likeliest first, and those of one hunk together.
  std::function<std::size_t(std::size_t)> hunk_of;
  /// The share of the effect that goes without these edits. Empty where that cannot be told,
  /// because the rest does not compile without them or no run is left.
  std::function<std::optional<double>(const EditSet&)> share_of;
  std::function<bool()> may_go_on;
};

/// Up to three single edits, the largest share first. Where no edit has an effect alone: the
/// smallest set that was seen to have one, or else all, unmeasured. Empty where none of them has
/// any.
std::vector<Suspects> find_causes(const CauseSearch& search);

}  // namespace vramfit::changes
