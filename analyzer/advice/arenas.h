#pragma once

// The parts of an allocation that the program carves up. A part reaches from one named pointer to
// the next, so it includes the padding after it.
//
//   cudaMalloc(&all, 12 * n);  s.x = all;  s.y = all + n;   // `s.x` has 4*n bytes, `s.y` has 8*n

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/advice/schedule.h"

namespace vramfit::advice {

/// The stretches of one allocation that have one name, but for their indices.
struct Slice {
  std::string name;  ///< Empty for what a pool has not handed out.
  SiteId site = 0;
  Expr bytes;
  std::vector<Range> spans{};
};

/// Gives a size or an offset its number, where it has one.
using Evaluate = std::function<std::optional<Integer>(const Expr&)>;

/// Whether it is a pool's that is given single blocks back.
bool takes_blocks_back(const Schedule& schedule, AllocationId id);

/// They add up to the allocation, and the part without a name is last. Empty where it is not
/// carved.
std::vector<Slice> slices_of(const Schedule& schedule, AllocationId id, const Evaluate& evaluate);

/// When a slice is needed, if work stays inside the part that it is given a pointer to.
struct SliceUses {
  bool are_known = false;
  std::optional<UseMark> first{};
  std::optional<UseMark> last{};
};
/// One for each of `slices`, which are all those of the allocation.
std::vector<SliceUses> uses_of(const Schedule& schedule, AllocationId id,
                               const std::vector<Slice>& slices);

/// `att`, of `model->acts.att[i]`.
std::string last_member(std::string_view name);

}  // namespace vramfit::advice
