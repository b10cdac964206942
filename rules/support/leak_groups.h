#pragma once

#include <set>
#include <string>
#include <vector>

#include "rules/rule.h"

namespace vramfit {

/// The buffers from one place in the source that are never released.
struct LeakGroup {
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
  Family family = Family::Device;
  std::set<std::string> titles{};  ///< A helper's line allocates for each of its callers.
};

/// The buffers that the program has no pointer to any more.
std::vector<LeakGroup> lost_groups(const RuleInput& input);
/// The buffers that a loop adds to what the program keeps, in each iteration.
std::vector<LeakGroup> kept_groups(const RuleInput& input);

/// As that of its site, or such as "`p` (as `left`, `right`)" where it has several owners.
std::string subject(const LeakGroup& group, const Footprint& footprint);
/// "11.9 MiB", or "up to 11.9 MiB" where the buffers differ.
std::string size_of_each(const LeakGroup& group);
/// After how many such buffers the card is full. Empty for host memory and for unknown sizes.
std::vector<std::string> filling_notes(const RuleInput& input, const LeakGroup& group);
/// The call that releases a buffer of the family. Empty for a library's handle.
std::string_view release_call(Family family);
/// The same, in the words of the API that took the buffer at `site`.
std::string_view release_call(Family family, Api api, const Site& site);
/// Such a call as a message gives it.
std::string release_text(std::string_view call);

}  // namespace vramfit
