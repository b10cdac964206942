// The steps that make an arena smaller.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/advice/arenas.h"
#include "analyzer/advice/steps.h"
#include "analyzer/support/lists.h"

namespace vramfit::advice {
namespace {

constexpr std::size_t most_shared_parts = 12;

Step smaller_by(const Schedule& schedule, AllocationId id, Integer bytes, Step::Kind kind,
                std::string advice) {
  const Site& site = schedule.site(id);
  return {kind,
          std::move(advice),
          site.where,
          site,
          {{Edit::Kind::Resize, id, 0, schedule.request(id).bytes - bytes}}};
}

void add_sharings(const Schedule& schedule, AllocationId id, const std::vector<Slice>& slices,
                  std::vector<Step>& steps) {
  // Work on a stream may still run when the next is queued.
  if (schedule.footprint().activity->has_streams) return;
  const std::vector<SliceUses> uses = uses_of(schedule, id, slices);
  std::vector<std::size_t> parts;
  for (std::size_t i = 0; i < slices.size(); ++i) {
    if (!slices[i].name.empty() && slices[i].spans.size() == 1 && uses[i].first) parts.push_back(i);
  }
  const auto bytes_of = [&](std::size_t i) { return size_of(slices[i].bytes); };
  sort_stably(parts, std::greater(), bytes_of);
  for (const std::size_t early : at_most(most_shared_parts, parts)) {
    for (const std::size_t late : at_most(most_shared_parts, parts)) {
      if (uses[early].last->moment >= uses[late].first->moment) continue;
      const Site& done = schedule.footprint().sites[uses[early].last->site];
      steps.push_back(smaller_by(
          schedule, id, std::min(bytes_of(early), bytes_of(late)), Step::Kind::ShareParts,
          fmt::format("let `{0}` and `{1}` share their room in {2}: the last work that is given "
                      "`{0}`, at {3}, comes before the first that is given `{1}`",
                      slices[early].name, slices[late].name, schedule.name(id),
                      line_of(done.where))));
    }
  }
}

}  // namespace

std::vector<Step> smaller_arenas(const Trials& trials) {
  const Schedule& schedule = trials.schedule();
  std::vector<Step> steps;
  for (const std::span<const AllocationId> ids : trials.suspects()) {
    if (ids.size() > 1 || schedule.has_gap()) continue;
    const AllocationId id = ids.front();
    // In less room, such a pool may place its blocks otherwise, and fail.
    if (takes_blocks_back(schedule, id)) continue;
    const std::vector<Slice> slices = slices_of(schedule, id, &Expr::constant);
    if (slices.empty()) continue;
    if (slices.back().name.empty()) {
      const Integer spare = size_of(slices.back().bytes);
      steps.push_back(
          smaller_by(schedule, id, spare, Step::Kind::Shrink,
                     fmt::format("shrink {} to the {} bytes that it hands out at most",
                                 schedule.name(id), size_of(schedule.request(id).bytes) - spare)));
    }
    add_sharings(schedule, id, slices, steps);
  }
  return steps;
}

}  // namespace vramfit::advice
