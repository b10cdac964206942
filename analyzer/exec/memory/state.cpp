#include "analyzer/exec/memory/state.h"

#include <algorithm>
#include <utility>

#include "analyzer/exec/tuning.h"
#include "analyzer/support/assert.h"

namespace vramfit {
namespace {

/// All the conditions, or as many as stay readable.
Expr conjunction(const std::vector<Expr>& conditions) {
  Expr all = 1;
  for (const Expr& condition : conditions) {
    if (all.weight() + condition.weight() > tuning::max_condition_weight / 2) break;
    all = both(all, condition);
  }
  return all;
}

std::optional<Expr> first_refuted(const std::vector<Expr>& conditions, const Facts& facts) {
  for (std::size_t i = 0; i < std::min(conditions.size(), tuning::max_tried_conditions); ++i) {
    Facts trial = facts;
    if (!trial.assume(conditions[i])) return conditions[i];
  }
  return std::nullopt;
}

void absorb(Path& path, const Path& other, std::span<const unsigned> widths, Values& values,
            EventChains& chains) {
  State& mine = *path.state;
  const State& theirs = *other.state;
  VRAMFIT_ASSERT(path.values.size() <= std::min(other.values.size(), widths.size()));
  ++values.recorder().merges;
  values.recorder().steps += tuning::merge_cost;
  const Expr condition = separate(mine.facts, theirs.facts, values.recorder());
  for (std::size_t i = 0; i < path.values.size(); ++i) {
    path.values[i] = values.choose(condition, path.values[i], other.values[i], widths[i]);
  }
  mine.memory.merge(condition, theirs.memory);
  mine.events = chains.merge(condition, mine.events, theirs.events);
  // This separates the merged path from a third one that forked earlier and merges later.
  const Expr one_of_them = either(conjunction(mine.facts.since(theirs.facts)),
                                  conjunction(theirs.facts.since(mine.facts)));
  mine.facts = mine.facts.shared_with(theirs.facts);
  Facts with_it = mine.facts;
  if (with_it.assume(one_of_them)) mine.facts = with_it;
}

/// Joins first the neighbours that parted last, which undoes the forks from the inside out.
template <class Absorb>
Path reduce(std::span<Path> paths, const Absorb& absorb) {
  if (paths.size() == 1) return std::move(paths[0]);
  const auto closeness = [](const Path& one, const Path& other) {
    return one.state->facts.shared_with(other.state->facts).size();
  };
  std::vector<Path> open;
  const auto join_last_two = [&] {
    absorb(open[open.size() - 2], open.back());
    open.pop_back();
  };
  for (Path& next : paths) {
    while (open.size() > 1 &&
           closeness(open[open.size() - 2], open.back()) > closeness(open.back(), next)) {
      join_last_two();
    }
    open.push_back(std::move(next));
  }
  while (open.size() > 1) join_last_two();
  return open.empty() ? Path{} : std::move(open[0]);
}

}  // namespace

Expr separate(const Facts& one, const Facts& other, Recorder& recorder) {
  const std::vector<Expr> mine = one.since(other);
  const std::vector<Expr> theirs = other.since(one);
  if (const auto condition = first_refuted(mine, other)) return *condition;
  if (const auto condition = first_refuted(theirs, one)) return negate(*condition);
  CauseId cause = 0;
  for (const auto* conditions : {&mine, &theirs}) {
    for (const Expr& condition : *conditions)
      cause = recorder.more_severe(cause, recorder.cause_of(condition));
  }
  if (cause == 0)
    cause = recorder.cause(Cause::Kind::Approximation, "which way the program goes here");
  return recorder.symbol(cause, {0, 1});
}

Path merge(std::span<Path> paths, std::span<const unsigned> widths, Values& values,
           EventChains& chains) {
  return reduce(
      paths, [&](Path& path, const Path& other) { absorb(path, other, widths, values, chains); });
}

Path merge_failures(std::span<Path> paths, Recorder& recorder, EventChains& chains) {
  return reduce(paths, [&](Path& path, Path& other) {
    State& mine = *path.state;
    const State& theirs = *other.state;
    const EventChain start = EventChains::common_start(mine.events, theirs.events);
    // A run that took nothing more than the other did adds nothing to the upper bound.
    if (theirs.events->takes == start->takes) return;
    if (mine.events->takes == start->takes) {
      path = std::move(other);
      return;
    }
    mine.events =
        chains.merge(separate(mine.facts, theirs.facts, recorder), mine.events, theirs.events);
    mine.facts = mine.facts.shared_with(theirs.facts);
  });
}

}  // namespace vramfit
