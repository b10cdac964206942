#include "analyzer/exec/memory/state.h"

#include <algorithm>
#include <utility>

namespace vramfit {
namespace {

constexpr std::uint32_t max_condition_weight = 120;
constexpr std::size_t max_conditions = 8;
constexpr std::uint64_t merge_cost = 40;

/// All the conditions, or as many as stay readable.
Expr conjunction(const std::vector<Expr>& conditions) {
  Expr all = 1;
  for (const Expr& condition : conditions) {
    if (all.weight() + condition.weight() > max_condition_weight / 2) break;
    all = both(all, condition);
  }
  return all;
}

std::optional<Expr> first_refuted(const std::vector<Expr>& conditions, const Facts& facts) {
  for (std::size_t i = 0; i < std::min(conditions.size(), max_conditions); ++i) {
    Facts trial = facts;
    if (!trial.assume(conditions[i])) return conditions[i];
  }
  return std::nullopt;
}

void absorb(Path& path, const Path& other, std::span<const unsigned> widths, Values& values,
            Traces& traces) {
  State& mine = *path.state;
  const State& theirs = *other.state;
  values.ledger().steps += merge_cost;
  const Expr condition = separate(mine.facts, theirs.facts, values.ledger());
  for (std::size_t i = 0; i < path.values.size(); ++i) {
    path.values[i] = values.choose(condition, path.values[i], other.values[i], widths[i]);
  }
  mine.memory.merge(condition, theirs.memory);
  mine.trace = traces.merge(condition, mine.trace, theirs.trace);
  // A path that parted from these two and joins them later is told from them by this.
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

Expr separate(const Facts& one, const Facts& other, Ledger& ledger) {
  const std::vector<Expr> mine = one.since(other);
  const std::vector<Expr> theirs = other.since(one);
  if (const auto condition = first_refuted(mine, other)) return *condition;
  if (const auto condition = first_refuted(theirs, one)) return negate(*condition);
  CauseId cause = 0;
  for (const auto* conditions : {&mine, &theirs}) {
    for (const Expr& condition : *conditions)
      cause = ledger.graver(cause, ledger.cause_of(condition));
  }
  if (cause == 0)
    cause = ledger.cause(Cause::Kind::Approximation, "which way the program goes here");
  return ledger.symbol(cause, {0, 1});
}

Path merge(std::span<Path> paths, std::span<const unsigned> widths, Values& values,
           Traces& traces) {
  return reduce(
      paths, [&](Path& path, const Path& other) { absorb(path, other, widths, values, traces); });
}

Path merge_failures(std::span<Path> paths, Ledger& ledger, Traces& traces) {
  return reduce(paths, [&](Path& path, Path& other) {
    State& mine = *path.state;
    const State& theirs = *other.state;
    const Trace start = Traces::common_start(mine.trace, theirs.trace);
    // A run that took nothing more than the other did adds nothing to the upper bound.
    if (theirs.trace->takes == start->takes) return;
    if (mine.trace->takes == start->takes) {
      path = std::move(other);
      return;
    }
    mine.trace = traces.merge(separate(mine.facts, theirs.facts, ledger), mine.trace, theirs.trace);
    mine.facts = mine.facts.shared_with(theirs.facts);
  });
}

}  // namespace vramfit
