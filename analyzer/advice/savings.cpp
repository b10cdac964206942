#include "analyzer/advice/savings.h"

#include <algorithm>
#include <array>
#include <set>

#include "analyzer/footprint/element.h"
#include "analyzer/support/lists.h"

namespace vramfit::advice {
namespace {

// In events that are sized again.
constexpr std::size_t work_for_a_check = 100'000;
constexpr std::size_t work_for_a_report = 2'000'000;
constexpr std::size_t least_trials = 2;
constexpr std::size_t most_suspects = 16;
constexpr std::size_t most_savings = 12;
constexpr std::size_t most_reuses = 3;
/// A buffer or a saving matters from one part in this many of the peak.
constexpr Integer least_share = 100;

/// Whether both edits can be made to one allocation.
bool go_together(Edit::Kind one, Edit::Kind other) {
  using Kind = Edit::Kind;
  if (one == other) return false;
  const auto either_is = [&](Kind kind) { return one == kind || other == kind; };
  return !either_is(Kind::Drop) && (!either_is(Kind::Merge) || either_is(Kind::Resize));
}

/// The steps of a plan, and what they do to each allocation.
class Plan {
 public:
  [[nodiscard]] bool allows(const Step& step) const {
    return std::ranges::all_of(step.edits, [&](const Edit& edit) {
      return allows(edit.id, edit.kind) &&
             (edit.kind != Edit::Kind::Merge || allows(edit.other, edit.kind));
    });
  }

  void add(const Step& step) {
    steps.push_back(step);
    for (const Edit& edit : step.edits) {
      kinds_.emplace(edit.id, edit.kind);
      if (edit.kind == Edit::Kind::Merge) kinds_.emplace(edit.other, edit.kind);
    }
  }

  std::vector<Step> steps;

 private:
  [[nodiscard]] bool allows(AllocationId id, Edit::Kind kind) const {
    const auto [first, last] = kinds_.equal_range(id);
    return std::all_of(first, last,
                       [&](const auto& made) { return go_together(made.second, kind); });
  }

  std::multimap<AllocationId, Edit::Kind> kinds_;
};

std::optional<Saving> best_together(Trials& trials, const std::vector<Saving>& ranked) {
  std::optional<Saving> best;
  Plan plan;
  Integer peak = unbounded;
  for (const Saving& saving : ranked) {
    Plan longer = plan;
    for (const Step& step : saving.steps) {
      if (plan.allows(step)) longer.add(step);
    }
    if (longer.steps.size() == plan.steps.size()) continue;
    std::optional<Saving> outcome = plan.steps.empty() ? saving : trials.attempt(longer.steps);
    if (!outcome || size_of(outcome->peak) >= peak) continue;
    peak = size_of(outcome->peak);
    if (!plan.steps.empty()) best = std::move(outcome);
    plan = std::move(longer);
  }
  return best;
}

std::vector<Step> narrowings(const Schedule& schedule, const Comparison* comparison) {
  if (comparison == nullptr) return {};
  return mapped(comparison->widenings,
                [&](const auto& each) { return narrowing(schedule, *each.first, *each.second); });
}

std::vector<Step> largest_removals(const Schedule& schedule) {
  std::vector<Step> steps = removals(schedule);
  sort_stably(steps, std::greater(), [&](const Step& step) {
    Integer bytes = 0;
    for (const Edit& edit : step.edits) bytes += size_of(schedule.request(edit.id).bytes);
    return bytes;
  });
  steps.resize(std::min(steps.size(), most_savings / 2));
  return steps;
}

std::optional<Saving> best_spreading(Trials& trials) {
  if (trials.target().gpus < 2 || trials.schedule().has_gap()) return std::nullopt;
  std::optional<Saving> apart = trials.attempt({spreading(trials, false)});
  if (apart && apart->verdict == Verdict::Fits) return apart;
  std::optional<Saving> shared = trials.attempt({spreading(trials, true)});
  return !apart || (shared && shared->verdict == Verdict::Fits) ? shared : apart;
}

}  // namespace

bool is_worth_it(const Estimate& before, const Estimate& after) {
  const ByteBounds& peak = before.device.bytes;
  const Integer saved = size_of(peak) - size_of(after.device.bytes);
  return saved > 0 && peak.max.has_value() == after.device.bytes.max.has_value() &&
         (saved * least_share >= size_of(peak) || after.verdict != before.verdict);
}

Trials::Trials(const Schedule& schedule, const Estimate& before, const Target& target,
               std::size_t events_allowed)
    : schedule_(schedule),
      before_(before),
      target_(target),
      left_(std::max(events_allowed / (schedule.events() + schedule.footprint().sites.size() + 1),
                     least_trials)) {
  for (const Buffer& buffer : largest_first(before.live)) {
    const std::span<const AllocationId> ids = schedule.allocations_of(buffer);
    if (buffer.space == Space::Device && !ids.empty() && suspects_.size() < most_suspects &&
        size_of(buffer.bytes) * least_share >= size_of(before.device.bytes))
      suspects_.push_back(ids);
  }
}

std::optional<Saving> Trials::attempt(std::vector<Step> steps) {
  std::vector<Edit> edits;
  for (const Step& step : steps) edits.insert(edits.end(), step.edits.begin(), step.edits.end());
  if (edits.empty() || is_spent()) return std::nullopt;
  --left_;
  const Estimate after = estimate(edited(schedule_, edits), target_);
  if (!is_worth_it(before_, after)) return std::nullopt;
  return Saving{std::move(steps), after.device.bytes, after.total, after.verdict};
}

void rank(std::vector<Saving>& savings) {
  // Of two with one result, the one with less to do and that keeps every number comes first.
  sort_stably(savings, std::less(), [](const Saving& each) {
    return std::tuple(size_of(each.peak), each.steps.size(), each.steps.front().kind);
  });
}

Savings find_savings(const Schedule& schedule, const Estimate& estimate, const Target& target,
                     const Comparison* comparison) {
  Trials trials(schedule, estimate, target, work_for_a_report);
  std::vector<Saving> found;
  const auto add = [&](const std::vector<Step>& steps, std::size_t most) {
    std::vector<Saving> own;
    for (const Step& step : steps) {
      if (std::optional<Saving> saving = trials.attempt({step})) own.push_back(*std::move(saving));
    }
    rank(own);
    own.resize(std::min(own.size(), most));
    found.insert(found.end(), own.begin(), own.end());
  };
  if (std::optional<Saving> spread = best_spreading(trials)) found.push_back(*std::move(spread));
  const std::vector<Step> as_on_cpu = narrowings(schedule, comparison);
  add(as_on_cpu, most_savings);
  add(smaller_arenas(trials), most_reuses);
  add(tighter_layouts(trials), most_savings);
  add(reservations(schedule), most_savings);
  add(largest_removals(schedule), most_savings);
  std::optional<Saving> tightest = tightest_schedule(trials);
  if (tightest && tightest->steps.size() > 1) found.push_back(*std::move(tightest));
  add(reschedulings(trials), most_savings);
  add(reuses(trials), most_reuses);
  rank(found);
  found.resize(std::min(found.size(), most_savings));
  Trials further(schedule, estimate, target, work_for_a_report);
  std::optional<Saving> together = best_together(further, found);
  // These change the program's results, so they are offered apart and never combined.
  std::vector<Saving> coarser;
  for (const Step& step : lower_precisions(further, as_on_cpu)) {
    if (std::optional<Saving> saving = further.attempt({step});
        saving && coarser.size() < most_reuses)
      coarser.push_back(*std::move(saving));
  }
  found.insert(found.end(), coarser.begin(), coarser.end());
  rank(found);
  return {std::move(found), std::move(together)};
}

std::optional<Saving> find_idle(const Schedule& schedule, const Estimate& estimate,
                                const Target& target) {
  Trials trials(schedule, estimate, target, work_for_a_check);
  return tightest_schedule(trials);
}

std::string_view to_string(Step::Kind kind) {
  return std::array{"remove",      "free-earlier", "allocate-later", "reuse",
                    "share-parts", "shrink",       "reserve",        "reorder-fields",
                    "narrow-type", "drop-pitch",   "spread",         "lower-input"}
      .at(static_cast<unsigned>(kind));
}

}  // namespace vramfit::advice
