// The steps that follow from when allocations are used.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "analyzer/advice/steps.h"
#include "analyzer/support/lists.h"

namespace vramfit::advice {
namespace {

constexpr std::size_t most_steps_for_a_buffer = 4;

/// How many calls, from the outermost on, lie on the way to both.
std::size_t shared_calls(const Site& one, const Site& other) {
  const auto mine = one.path | std::views::reverse;
  return std::ranges::mismatch(mine, other.path | std::views::reverse, {}, &Frame::where,
                               &Frame::where)
             .in1 -
         mine.begin();
}

/// Finds the line at which a use is best known: the outermost call around it that holds nothing
/// which the new request or release must come after or before.
class Lines {
 public:
  explicit Lines(const Schedule& schedule) : sites_(schedule.footprint().sites) {
    const auto note = [](std::map<SiteId, Period>& marks, SiteId site, Moment moment) {
      Period& period = marks.try_emplace(site, Period{moment, moment}).first->second;
      period = {std::min(period.begin, moment), std::max(period.end, moment)};
    };
    for (const AllocationId id : schedule.allocations()) {
      const Allocation& request = schedule.request(id);
      const AllocationUses& uses = schedule.uses(id);
      note(needs_, request.site, request.moment);
      note(ends_, request.site, request.moment);
      if (uses.first) note(needs_, uses.first->site, uses.first->moment);
      if (uses.last) note(ends_, uses.last->site, uses.last->moment);
    }
  }

  /// Such as "the loop at solver.cu:41, in the call from main.cu:12".
  std::pair<std::string, Location> of(const UseMark& use, const Site& buffer, bool is_last) const {
    const Site& site = sites_[use.site];
    if (site.path.empty()) return {line_of(site.where), site.where};
    const std::size_t own_depth = shared_calls(site, buffer);
    std::size_t depth = own_depth;
    for (const auto& [other, period] : is_last ? needs_ : ends_) {
      const std::size_t shared = shared_calls(site, sites_[other]);
      if (shared < site.path.size() &&
          (is_last ? period.end > use.moment : period.begin < use.moment))
        depth = std::max(depth, shared);
    }
    const std::size_t frame = site.path.size() - 1 - std::min(depth, site.path.size() - 1);
    std::string text = line_of(site.path[frame].where);
    if (use.is_loop && frame == 0) text = "the loop at " + text;
    if (depth > own_depth && frame + 1 < site.path.size())
      text += ", in the call from " + line_of(site.path[site.path.size() - 1 - own_depth].where);
    return {text, site.path[frame].where};
  }

 private:
  const std::vector<Site>& sites_;
  std::map<SiteId, Period> needs_;
  std::map<SiteId, Period> ends_;
};

/// The latest moment at which an allocation is first needed, among those taken by each moment.
class Newcomers {
 public:
  explicit Newcomers(const Schedule& schedule) {
    Moment latest = 0;
    for (const AllocationId id : schedule.allocations()) {
      const Moment taken = schedule.request(id).moment;
      latest = std::max(latest, schedule.is_bounded(id) ? schedule.uses(id).first->moment : taken);
      needed_.emplace_back(taken, latest);
    }
  }

  /// Whether an allocation that is taken before `released` is not needed until after `last`.
  [[nodiscard]] bool come_between(Moment last, Moment released) const {
    const auto end = std::ranges::lower_bound(needed_, std::pair(released, Moment{0}));
    return end != needed_.begin() && std::prev(end)->second > last;
  }

 private:
  std::vector<std::pair<Moment, Moment>> needed_;
};

/// Every moment after which some allocation is not needed any more, in order.
std::vector<Moment> ends_of_need(const Schedule& schedule) {
  std::vector<Moment> ends;
  for (const AllocationId id : schedule.allocations()) {
    const Moment released = schedule.life(id).released;
    ends.push_back(schedule.is_bounded(id) ? std::min(schedule.uses(id).last->moment, released)
                                           : released);
  }
  std::ranges::sort(ends);
  return ends;
}

/// One step for the allocations that have their last use, or their first, at one place.
void add_steps(const Schedule& schedule, const Lines& lines, const std::vector<AllocationId>& ids,
               bool frees, std::vector<Step>& steps) {
  struct Group {
    std::pair<std::string, Location> line;
    std::vector<AllocationId> ids{};
  };
  std::vector<Group> groups;
  std::map<SiteId, std::size_t> group_of;
  for (const AllocationId id : ids) {
    const UseMark& use = frees ? *schedule.uses(id).last : *schedule.uses(id).first;
    if (!group_of.contains(use.site)) {
      const auto line = lines.of(use, schedule.site(id), frees);
      const auto same = std::ranges::find(groups, line, &Group::line);
      group_of[use.site] = same - groups.begin();
      if (same == groups.end()) groups.push_back({line});
    }
    groups[group_of[use.site]].ids.push_back(id);
  }
  for (const Group& group : at_most(most_steps_for_a_buffer, groups)) {
    const auto& [line, where] = group.line;
    const std::string name = schedule.name(group.ids);
    steps.push_back(
        {frees ? Step::Kind::FreeEarlier : Step::Kind::AllocateLater,
         frees ? fmt::format("wait for the GPU and free {} after {}", name, line)
               : fmt::format("allocate {} just before {}", name, line),
         where, schedule.site(group.ids.front()), mapped(group.ids, [&](AllocationId id) {
           return Edit{frees ? Edit::Kind::FreeAfterUse : Edit::Kind::AllocateAtUse, id};
         })});
  }
}

/// Whether each allocation of `earlier` is done with before its counterpart in `later` is needed.
bool take_turns(const Schedule& schedule, std::span<const AllocationId> earlier,
                std::span<const AllocationId> later) {
  return std::ranges::equal(earlier, later, [&](AllocationId one, AllocationId other) {
    const Allocation& mine = schedule.request(one);
    const Allocation& theirs = schedule.request(other);
    return schedule.is_bounded(one) && schedule.is_bounded(other) &&
           !schedule.site(one).name.empty() && !schedule.site(other).name.empty() &&
           schedule.life(one).list == schedule.life(other).list && mine.gpu == theirs.gpu &&
           mine.pool == theirs.pool && mine.padding == Expr(0) && theirs.padding == Expr(0) &&
           schedule.uses(one).last->moment < schedule.uses(other).first->moment &&
           schedule.life(one).released > theirs.moment;
  });
}

}  // namespace

std::vector<Step> removals(const Schedule& schedule) {
  std::vector<Step> steps;
  for (const auto& [key, ids] : schedule.places()) {
    const Site& site = schedule.site(ids.front());
    // The user cannot remove a library's temporary.
    if (site.name.empty() ||
        !std::ranges::all_of(ids, [&](AllocationId id) { return schedule.is_unused(id); }))
      continue;
    Step step{Step::Kind::Remove, fmt::format("remove {}, which is never used", schedule.name(ids)),
              site.where, site};
    for (const AllocationId id : ids) step.edits.push_back({Edit::Kind::Drop, id});
    steps.push_back(std::move(step));
  }
  return steps;
}

std::vector<Step> reschedulings(const Trials& trials) {
  const Schedule& schedule = trials.schedule();
  if (trials.suspects().empty()) return {};
  const Newcomers newcomers(schedule);
  const std::vector<Moment> ends = ends_of_need(schedule);
  const Lines lines(schedule);
  std::vector<Step> steps;
  for (const std::span<const AllocationId> ids : trials.suspects()) {
    std::vector<AllocationId> late;
    std::vector<AllocationId> early;
    for (const AllocationId id : ids) {
      if (!schedule.is_bounded(id) || schedule.site(id).name.empty()) continue;
      const AllocationUses& uses = schedule.uses(id);
      const Moment released = schedule.life(id).released;
      if (uses.last->moment < released && newcomers.come_between(uses.last->moment, released))
        late.push_back(id);
      if (ends.front() < uses.first->moment && schedule.request(id).moment < uses.first->moment)
        early.push_back(id);
    }
    add_steps(schedule, lines, late, true, steps);
    add_steps(schedule, lines, early, false, steps);
  }
  return steps;
}

std::optional<Saving> tightest_schedule(Trials& trials) {
  std::vector<Step> steps = reschedulings(trials);
  std::optional<Saving> best = steps.empty() ? std::nullopt : trials.attempt(std::move(steps));
  // The smallest buffers come last, and are the first to be left as they are.
  for (std::size_t i = best ? best->steps.size() : 0; i-- > 0 && best->steps.size() > 1;) {
    std::vector<Step> fewer = best->steps;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
    if (trials.is_spent()) return std::nullopt;
    std::optional<Saving> other = trials.attempt(std::move(fewer));
    if (other && size_of(other->peak) <= size_of(best->peak)) best = std::move(other);
  }
  return best;
}

std::vector<Step> reuses(const Trials& trials) {
  const Schedule& schedule = trials.schedule();
  std::vector<Step> steps;
  const Lines lines(schedule);
  for (const std::span<const AllocationId> earlier : trials.suspects()) {
    for (const std::span<const AllocationId> later : trials.suspects()) {
      if (!take_turns(schedule, earlier, later)) continue;
      const Site& done = schedule.site(earlier.front());
      const Site& next = schedule.site(later.front());
      const Integer bytes = std::max(size_of(schedule.request(earlier.front()).bytes),
                                     size_of(schedule.request(later.front()).bytes));
      Step step{Step::Kind::Reuse,
                fmt::format("let {} and {} share one buffer of {}: the GPU is done with {} once it "
                            "has finished {}",
                            schedule.name(earlier), schedule.name(later), to_string(Bytes(bytes)),
                            name_of(done),
                            lines.of(*schedule.uses(earlier.front()).last, done, true).first),
                next.where, next};
      for (std::size_t i = 0; i < earlier.size(); ++i) {
        const auto [first, second] = std::minmax(earlier[i], later[i]);
        step.edits.push_back({Edit::Kind::Merge, second, first});
      }
      steps.push_back(std::move(step));
    }
  }
  return steps;
}

}  // namespace vramfit::advice
