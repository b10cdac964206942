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

/// How many calls lie on the way to the line that a buffer is known by, without its wrappers.
std::size_t calls_to_request(const Site& buffer) {
  const auto calls = buffer.path | std::views::reverse;
  return std::ranges::find(calls, buffer.where, &Frame::where) - calls.begin();
}

/// Finds the line at which a use is best known: the outermost call around it that holds nothing
/// which the new request or release must come after or before.
class Lines {
 public:
  explicit Lines(const Schedule& schedule)
      : schedule_(schedule),
        needs_(stretches_of(&AllocationUses::first)),
        ends_(stretches_of(&AllocationUses::last)) {}

  /// Such as "the loop at solver.cu:41, in the call from main.cu:12", for allocations of one buffer
  /// whose last uses, or whose first, have one site.
  [[nodiscard]] std::pair<std::string, Location> of(std::span<const AllocationId> ids,
                                                    bool is_last) const {
    const UseMark& use = use_of(ids.front(), is_last);
    const Site& site = site_of(use.site);
    if (site.path.empty()) return {line_of(site.where), site.where};
    // A wrapper's line would stand for all the buffers that it allocates.
    const Site& buffer = schedule_.site(ids.front());
    const std::size_t own_depth = std::min(shared_calls(site, buffer), calls_to_request(buffer));
    std::size_t depth = own_depth;
    for (const AllocationId id : ids)
      depth = std::max(depth, calls_shared_with_neighbour(use_of(id, is_last), is_last));
    const std::size_t frame = site.path.size() - 1 - std::min(depth, site.path.size() - 1);
    std::string text = line_of(site.path[frame].where);
    if (use.is_loop && frame == 0) text = "the loop at " + text;
    if (depth > own_depth && frame + 1 < site.path.size())
      text += ", in the call from " + line_of(site.path[site.path.size() - 1 - own_depth].where);
    return {text, site.path[frame].where};
  }

  [[nodiscard]] const UseMark& use_of(AllocationId id, bool is_last) const {
    return is_last ? *schedule_.uses(id).last : *schedule_.uses(id).first;
  }

 private:
  /// Requests or uses at one site, with none at another between them.
  struct Stretch {
    Moment begin = 0;
    Moment end = 0;
    SiteId site = 0;
  };

  [[nodiscard]] const Site& site_of(SiteId id) const { return schedule_.footprint().sites[id]; }

  /// In order, of all requests and of one end of each allocation's uses.
  [[nodiscard]] std::vector<Stretch> stretches_of(
      std::optional<UseMark> AllocationUses::* end) const {
    std::vector<std::pair<Moment, SiteId>> marks;
    for (const AllocationId id : schedule_.allocations()) {
      marks.emplace_back(schedule_.request(id).moment, schedule_.request(id).site);
      if (const auto& use = schedule_.uses(id).*end) marks.emplace_back(use->moment, use->site);
    }
    std::ranges::sort(marks);
    std::vector<Stretch> stretches;
    for (const auto& [moment, site] : marks) {
      if (stretches.empty() || stretches.back().site != site)
        stretches.push_back({moment, moment, site});
      stretches.back().end = moment;
    }
    return stretches;
  }

  /// With the next need after a last use, or with the latest end before a first.
  [[nodiscard]] std::size_t calls_shared_with_neighbour(const UseMark& use, bool is_last) const {
    const Site& site = site_of(use.site);
    const auto nearest = [&](const auto& stretches) -> std::size_t {
      for (const Stretch& each : stretches) {
        const std::size_t shared = shared_calls(site, site_of(each.site));
        if (shared < site.path.size()) return shared;
      }
      return 0;
    };
    if (is_last) {
      return nearest(
          std::span(std::ranges::upper_bound(needs_, use.moment, {}, &Stretch::end), needs_.end()));
    }
    return nearest(
        std::span(ends_.begin(), std::ranges::lower_bound(ends_, use.moment, {}, &Stretch::begin)) |
        std::views::reverse);
  }

  const Schedule& schedule_;
  std::vector<Stretch> needs_;
  std::vector<Stretch> ends_;
};

/// Whether the last use comes inside the call that makes the allocation, as when that fills it.
bool ends_with_request(const Schedule& schedule, AllocationId id) {
  const UseMark& last = *schedule.uses(id).last;
  const Site& buffer = schedule.site(id);
  const auto next = std::ranges::upper_bound(schedule.allocations(), id);
  return shared_calls(schedule.footprint().sites[last.site], buffer) > calls_to_request(buffer) &&
         (next == schedule.allocations().end() || schedule.request(*next).moment > last.moment);
}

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
  std::map<SiteId, std::vector<AllocationId>> by_use;
  for (const AllocationId id : ids) by_use[lines.use_of(id, frees).site].push_back(id);
  for (const std::vector<AllocationId>& some : std::views::values(by_use)) {
    const auto line = lines.of(some, frees);
    auto same = std::ranges::find(groups, line, &Group::line);
    if (same == groups.end()) same = groups.insert(same, {line});
    same->ids.insert(same->ids.end(), some.begin(), some.end());
    std::ranges::sort(same->ids);
  }
  sort_stably(groups, std::less(), [](const Group& group) { return group.ids.front(); });
  for (const Group& group : at_most(most_steps_for_a_buffer, groups)) {
    const auto& [line, where] = group.line;
    const std::string name = schedule.name(group.ids);
    const bool is_only_filled = std::ranges::all_of(
        group.ids, [&](AllocationId id) { return ends_with_request(schedule, id); });
    steps.push_back(
        {frees ? Step::Kind::FreeEarlier : Step::Kind::AllocateLater,
         frees ? fmt::format("wait for the GPU and free {} after {}{}", name, line,
                             is_only_filled ? ": only the call that allocates it uses it" : "")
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

std::string sharing_text(const Schedule& schedule, const Lines& lines,
                         std::span<const AllocationId> earlier,
                         std::span<const AllocationId> later) {
  if (earlier.size() > 1) {
    return fmt::format(
        "let each of the {} allocations of {} share a buffer with one of {}, in their order: the "
        "GPU is done with the one before it needs the other",
        earlier.size(), schedule.name(earlier), schedule.name(later));
  }
  const Integer bytes = std::max(size_of(schedule.request(earlier.front()).bytes),
                                 size_of(schedule.request(later.front()).bytes));
  return fmt::format(
      "let {} and {} share one buffer of {}: the GPU is done with {} once it has finished {}",
      schedule.name(earlier), schedule.name(later), to_string(Bytes(bytes)),
      name_of(schedule.site(earlier.front())), lines.of(earlier, true).first);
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
      const Site& next = schedule.site(later.front());
      Step step{Step::Kind::Reuse, sharing_text(schedule, lines, earlier, later), next.where, next};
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
