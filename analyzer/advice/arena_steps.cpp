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
  return {kind, std::move(advice), site.where, site,
          {{Edit::Kind::Resize, id, 0, schedule.request(id).bytes - bytes}}};
}

void add_sharings(const Schedule& schedule, AllocationId id, std::vector<Slice> slices,
                  std::vector<Step>& steps) {
  // Work on a stream may still run when the next is queued.
  if (schedule.footprint().activity->has_streams) return;
  std::erase_if(slices, [](const Slice& each) { return each.name.empty() || each.spans.size() > 1; });
  sort_stably(slices, std::greater(), [](const Slice& each) { return size_of(each.bytes); });
  slices.resize(std::min(slices.size(), most_shared_parts));
  const auto uses = mapped(slices, [&](const Slice& each) { return uses_of(schedule, id, each); });
  for (std::size_t early = 0; early < slices.size(); ++early) {
    for (std::size_t late = 0; late < slices.size(); ++late) {
      if (!uses[early].last || !uses[late].first ||
          uses[early].last->moment >= uses[late].first->moment)
        continue;
      const Site& done = schedule.footprint().sites[uses[early].last->site];
      steps.push_back(smaller_by(
          schedule, id, size_of(slices[std::max(early, late)].bytes), Step::Kind::ShareParts,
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
    const std::vector<Slice> slices = slices_of(schedule, id, &Expr::constant);
    if (slices.empty()) continue;
    if (slices.back().name.empty()) {
      const Integer spare = size_of(slices.back().bytes);
      steps.push_back(smaller_by(
          schedule, id, spare, Step::Kind::Shrink,
          fmt::format("shrink {} to the {} bytes that it hands out at most", schedule.name(id),
                      size_of(schedule.request(id).bytes) - spare)));
    }
    add_sharings(schedule, id, slices, steps);
  }
  return steps;
}

}  // namespace vramfit::advice
