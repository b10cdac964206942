#pragma once

#include <string>
#include <vector>

#include "rules/rule.h"

namespace vramfit {

/// The blocks from one place in the source that are never released.
struct Pile {
  SiteId site = 0;
  Space space = Space::Device;
  Range count = Range::of(0);
  Range each{unbounded, 0};         ///< The bytes of one.
  Range bytes = Range::of(0);       ///< Of all.
  std::optional<SiteId> lost_at{};  ///< Empty where the program keeps pointers to them.
  std::optional<SiteId> loop{};
  std::optional<CauseId> open_end{};
  bool conditional = false;
  Api api = Api::Cuda;
};

/// The blocks that the program has no pointer to any more.
std::vector<Pile> lost_piles(const RuleInput& input);
/// The blocks that a loop adds to what the program keeps, turn after turn.
std::vector<Pile> kept_piles(const RuleInput& input);

/// "11.9 MiB", or "up to 11.9 MiB" where the blocks differ.
std::string size_of_each(const Pile& pile);
/// After how many such blocks the card is full. Empty for host memory and for unknown sizes.
std::vector<std::string> filling_notes(const RuleInput& input, const Pile& pile);
/// The call that releases a block of the family.
std::string_view release_call(Family family);
/// The same, in the words of the API that took the block at `site`.
std::string_view release_call(Family family, Api api, const Site& site);

}  // namespace vramfit
