#include "analyzer/estimate/card/card_simulation.h"

#include <algorithm>
#include <utility>

#include "analyzer/estimate/amount.h"
#include "analyzer/estimate/card/allocator.h"
#include "analyzer/estimate/verdict.h"
#include "analyzer/footprint/event_walk.h"

namespace vramfit {
namespace {

constexpr std::size_t most_runs = 32;
/// In visits of a gap, of which an event costs as much as `event_work`.
constexpr std::uint64_t most_simulated = 30'000'000;
constexpr std::uint64_t event_work = 200;
constexpr std::uint64_t copy_work = 8;
/// The iterations of a longer loop are not told apart.
constexpr Integer most_counted = 1000;

}  // namespace

CardSimulation::CardSimulation(const Footprint& footprint, const Target& target, Integer statics)
    : footprint_(footprint) {
  const DeviceProfile& device = target.device;
  const Range room{(device.memory.low - device.context.high).count() - allocator::unreachable,
                   (capacity(device) - device.context.bytes).count()};
  runs_.push_back({{target.gpus, CardState(target.device.granularity, room, statics)}, {}});
}

void CardSimulation::walk(std::span<const Event> events) { follow(events, runs_); }

bool CardSimulation::has_given_up() const { return is_lost_ || work_ > most_simulated; }

std::optional<CardUse> CardSimulation::peak() const {
  if (has_given_up()) return std::nullopt;
  return CardUse{is_one_run_ ? peak_.least : 0, peak_.needed, peak_.shown};
}

std::optional<CardUse> CardSimulation::now(unsigned gpu) const {
  if (has_given_up()) return std::nullopt;
  CardUse use;
  for (const Run& run : runs_) use.include(run.cards.at(gpu).use());
  if (!is_one_run_) use.least = 0;
  return use;
}

template <class Other>
void CardSimulation::on(const Other& event, Runs& runs) {
  for (Run& run : runs) apply(event, run);
}

void CardSimulation::follow(std::span<const Event> events, Runs& runs) {
  for (const Event& event : events) {
    if (runs.empty() || has_given_up()) return;
    work_ += event_work * runs.size();
    std::visit([&](const auto& each) { on(each, runs); },
               static_cast<const Event::variant&>(event));
  }
}

Expr CardSimulation::instance(Expr expr) {
  for (Counter& counter : counters_) {
    if (!mentions(expr, counter.symbol)) continue;
    counter.is_read = true;
    expr = substitute(expr, counter.symbol, counter.value);
  }
  return expr;
}

CardSimulation::Run CardSimulation::copy_of(const Run& run) {
  for (const CardState& card : run.cards) work_ += copy_work * card.size();
  return run;
}

/// Runs that leave the cards alike go on as one.
void CardSimulation::add(Run run, Runs& runs) {
  const auto same = std::ranges::find(runs, run.cards, &Run::cards);
  if (same != runs.end()) {
    same->facts = same->facts.shared_with(run.facts);
    return;
  }
  runs.push_back(std::move(run));
  is_lost_ = is_lost_ || runs.size() > most_runs;
}

void CardSimulation::on(const Branch& event, Runs& runs) {
  const Expr condition = instance(event.condition);
  const auto matters = [](const Events& arm) {
    return !ends_in_failure(arm) || has_any<Allocate>(arm);
  };
  Runs after;
  for (Run& run : runs) {
    std::vector<std::pair<const Events*, Facts>> arms;
    for (const bool holds : {true, false}) {
      const Events& arm = holds ? event.if_true : event.if_false;
      Facts facts = run.facts;
      if (matters(arm) && facts.assume(holds ? condition : negate(condition)))
        arms.emplace_back(&arm, std::move(facts));
    }
    if (is_one_run_ && arms.size() == 2) {
      is_one_run_ = !has_any<Allocate, Release, Reset>(event.if_true) &&
                    !has_any<Allocate, Release, Reset>(event.if_false);
    }
    for (auto& [arm, facts] : arms) {
      Runs inside;
      inside.push_back(arm == arms.back().first ? std::exchange(run, {}) : copy_of(run));
      inside.back().facts = std::move(facts);
      follow(*arm, inside);
      for (Run& each : inside) add(std::move(each), after);
    }
  }
  runs = std::move(after);
}

void CardSimulation::on(const Loop& event, Runs& runs) {
  Runs after;
  for (Run& run : runs) repeat(event, std::move(run), after);
  runs = std::move(after);
}

/// Stops early where an iteration leaves the cards as it found them.
void CardSimulation::repeat(const Loop& loop, Run entry, Runs& exits) {
  const Range trips = entry.facts.range(instance(loop.trips));
  is_one_run_ = is_one_run_ && trips.single();
  std::vector<AllocationId> own;
  for_each_of<Allocate>(loop.body, [&](const Allocate& each) {
    if (!allocator::is_carried(footprint_.allocations[each.id])) own.push_back(each.id);
  });
  const Facts facts = entry.facts;
  const std::size_t depth = counters_.size();
  if (trips.high <= most_counted) counters_.push_back({loop.iteration});
  Runs runs;
  runs.push_back(std::move(entry));
  for (Integer done = 0; done < trips.high && !runs.empty() && !has_given_up(); ++done) {
    // Comparing takes a copy, so a loop that keeps changing the cards is compared ever more rarely.
    const bool compares = (done & (done - 1)) == 0;
    Runs before;
    for (const Run& run : runs) {
      if (done >= trips.low) add(copy_of(run), exits);
      if (compares) before.push_back(copy_of(run));
    }
    if (counters_.size() > depth) counters_.back().value = done;
    work_ += event_work;
    follow(loop.body, runs);
    for (Run& run : std::exchange(runs, {})) {
      for (CardState& card : run.cards) {
        for (const AllocationId id : own) card.retire(id);
      }
      add({std::move(run.cards), facts}, runs);
    }
    const bool differs = counters_.size() > depth && counters_.back().is_read;
    if (!differs && std::ranges::equal(before, runs, {}, &Run::cards, &Run::cards)) break;
  }
  counters_.resize(depth);
  for (Run& run : runs) add(std::move(run), exits);
}

void CardSimulation::on(const Thread& event, Runs& /*runs*/) {
  is_lost_ = is_lost_ || has_any<Allocate, SetPoolThreshold>(event.body);
  // What a thread releases stays, since it may do that last.
  is_one_run_ = is_one_run_ && event.body.empty();
}

void CardSimulation::on(const Fail& /*event*/, Runs& runs) {
  is_one_run_ = false;
  runs.clear();
}

CardState* CardSimulation::card_of(std::optional<unsigned> gpu, Run& run) {
  if (run.cards.size() == 1) gpu = 0;
  if (!gpu || *gpu >= run.cards.size()) {
    is_lost_ = true;
    return nullptr;
  }
  work_ += 2 * run.cards[*gpu].gap_count();
  return &run.cards[*gpu];
}

void CardSimulation::apply(const Allocate& event, Run& run) {
  const Allocation& request = footprint_.allocations.at(event.id);
  if (request.space == Space::Host || request.space == Space::Managed) return;
  const Range bytes = intersect(run.facts.range(instance(request.bytes)), {0, endless});
  const Integer leeway = std::min(run.facts.range(instance(request.leeway)).high, endless);
  is_one_run_ = is_one_run_ && request.context && (bytes.single() || !request.pool);
  if (request.pool && !bytes.empty()) {
    // A smaller request of another tier may take a larger segment.
    const allocator::PoolRules rules = allocator::rules_of(*request.pool, {});
    is_lost_ = is_lost_ || &rules.tier_of(bytes.low) != &rules.tier_of(bytes.high);
  }
  CardState* card = card_of(request.gpu, run);
  if (card != nullptr && !bytes.empty())
    peak_.include(card->allocate(event, request, bytes, bytes.high + leeway));
}

void CardSimulation::apply(const Release& event, Run& run) {
  const Allocation& request = footprint_.allocations.at(event.id);
  CardState* card = request.family == event.family ? card_of(request.gpu, run) : nullptr;
  if (card != nullptr && !card->release(event)) is_lost_ = true;
}

void CardSimulation::apply(const ReleaseUntracked& /*event*/, Run& /*run*/) { is_one_run_ = false; }

void CardSimulation::apply(const Reset& event, Run& run) {
  is_one_run_ = is_one_run_ && event.context;
  if (CardState* card = card_of(event.gpu, run)) card->reset(event);
}

void CardSimulation::apply(const Synchronize& event, Run& run) {
  for (unsigned gpu = 0; gpu < run.cards.size(); ++gpu) {
    if (event.queue || run.cards.size() == 1 || event.gpu == gpu)
      card_of(gpu, run)->synchronize(event.queue);
  }
}

void CardSimulation::apply(const SetPoolThreshold& event, Run& run) {
  const Integer bytes = std::min(run.facts.range(instance(event.bytes)).high, endless);
  const bool is_known = event.gpu || run.cards.size() == 1;
  for (unsigned gpu = 0; gpu < run.cards.size(); ++gpu) {
    if (event.gpu.value_or(gpu) == gpu)
      run.cards[gpu].set_threshold(is_known ? event.pool : std::nullopt, bytes);
  }
}

void CardSimulation::apply(const Order& event, Run& run) {
  for (CardState& card : run.cards) card.order(event);
}

}  // namespace vramfit
