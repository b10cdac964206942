// Bounds on what the driver keeps beyond the live requests, which hold in any order of the events.
// They are coarse, and stand where `CardSimulation` gives up.
#include <algorithm>
#include <bit>

#include "analyzer/estimate/card/allocator.h"
#include "analyzer/estimate/walker.h"

namespace vramfit {
namespace {

/// Each context loads its own copy, and has room for a little.
Integer code_on_card(const Footprint& footprint, Integer page) {
  constexpr Integer spare_bytes = 256 * kib;
  const Integer bytes = footprint.code.own + footprint.code.libraries;
  if (bytes <= spare_bytes) return 0;
  return round_up(bytes, page).number() *
         (1 + std::ranges::count(footprint.allocations, Family::Context, &Allocation::family));
}

}  // namespace

// Memory that was released is taken to serve only later requests of about its size, from the same
// place and on the same stream. So the holes of each such class come to at most its peak.
void Walker::add_slack(Cell& cell, const Allocate& event, const Expr& bytes) {
  const Allocation& request = footprint_.allocations[event.id];
  const Expr leeway = facts_.bounded(instance(request.leeway));
  const Integer most = std::min((bytes + leeway).range().high, endless);
  const auto add_class = [&](std::optional<PoolId> pool, int size, const Expr& charge) {
    const auto index = static_cast<unsigned>(classes_.size());
    const Gauge gauge{Gauge::Kind::Holes,
                      classes_.try_emplace({pool, event.queue, size}, index).first->second};
    cell.shares.push_back({gauge, Amount::exactly(charge)});
  };
  const auto size_class = static_cast<int>(std::bit_width(Bytes(most).count()));
  const bool is_buffer = request.space == Space::Device || request.space == Space::Array;
  Expr beyond = leeway;
  if (allocator::is_retained(request.family)) {
    has_objects_ = true;
    add_class(std::nullopt, -1, most);
  } else if (request.pool) {
    pooled_sizes_[*request.pool].insert({bytes.range().low, most});
    // Each request may have a segment to itself.
    const allocator::PoolRules rules = allocator::rules_of(*request.pool, granularity_);
    Integer rest = 0;
    for (const Integer size : {bytes.range().low, rules.tiers[0].largest + 1, most}) {
      if (rules.keeps_segments && bytes.range().contains(size))
        rest = std::max(rest, rules.tier_of(size).step);
    }
    beyond = beyond + rest;
    add_class(request.pool, size_class, most + rest);
  } else if (is_buffer && most <= granularity_.largest_packed) {
    const Integer share = allocator::share_of_page(most, granularity_);
    add_class(std::nullopt, size_class, share);
    packed_shares_.insert(share);
    cell.shares.push_back({{Gauge::Kind::Packing}, Amount::exactly(share - bytes.range().low)});
  }
  if (is_buffer && !request.pool) {
    has_large_buffer_ = has_large_buffer_ || most > granularity_.pool_step;
    if (leeway != Expr(0)) {
      beyond = max(allocator::held_for(bytes + leeway, granularity_).high -
                       allocator::held_for(bytes, granularity_).high,
                   0);
    }
  }
  cell.shares.push_back({{Gauge::Kind::Leeway}, Amount::exactly(beyond)});
  exposed_.merge(vacated_);
}

void Walker::note_vacated(const Cell& cell) {
  // In a loop or a thread, any request may come later.
  std::set<Gauge>& classes = loop_birth_ != 0 || thread_depth_ > 0 ? exposed_ : vacated_;
  for (const Share& share : cell.shares) {
    if (share.gauge.kind == Gauge::Kind::Holes) classes.insert(share.gauge);
  }
}

void Walker::hold_for_stream(const Cell& released) {
  Cell cell;
  cell.kind = Cell::Kind::Queued;
  cell.birth = next_birth_++;
  const Expr held = released.on({Gauge::Kind::Held, std::min(released.gpu, gpus_ - 1)}).high;
  cell.shares.push_back({{Gauge::Kind::Leeway}, Amount::exactly(held.range().high)});
  add(next_key_++, std::move(cell));
}

Slack Walker::slack() {
  read_gauges();
  const auto peak_of = [this](Gauge gauge) {
    const auto found = peaks_.find(gauge);
    return found == peaks_.end() ? 0 : std::min(found->second.known.high, endless);
  };
  const Integer page = granularity_.page;
  const Integer step = granularity_.pool_step;
  Slack slack{.above = peak_of({Gauge::Kind::Leeway}) + step * pooled_sizes_.size()};
  if (const auto leeway = peaks_.find({Gauge::Kind::Leeway}); leeway != peaks_.end())
    slack.leeway = leeway->second.amount.high;
  for (const auto& [pool, sizes] : pooled_sizes_)
    slack.code = std::max(slack.code, allocator::rules_of(pool, granularity_).code_bytes);
  slack.code += code_on_card(footprint_, page);
  Integer packed = 0;
  Integer holes = 0;
  for (const auto& [key, index] : classes_) {
    const auto& [pool, queue, size] = key;
    const Gauge gauge{Gauge::Kind::Holes, index};
    const bool is_packed = !pool && size >= 0;
    if (is_packed) packed += peak_of(gauge);
    if (!exposed_.contains(gauge)) continue;
    slack.has_spare = slack.has_spare || pool;
    // A pool of equal requests can reuse each hole, but only for its own requests.
    if (pool && pool != graph_pool && !has_large_buffer_ && pooled_sizes_.at(*pool).size() == 1)
      continue;
    (is_packed ? holes : slack.above) += peak_of(gauge);
  }
  if (packed > page) slack.above += holes;
  // Mixed sizes may pack better than their shares, or worse: a page is closed at two thirds full.
  if (packed > page && packed_shares_.size() > 1) {
    slack.below = peak_of({Gauge::Kind::Packing});
    slack.above += packed / 2;
  }
  // The driver's objects have pages of their own, and the first lies in the context's.
  if (has_objects_) {
    slack.above += 2 * page;
    slack.below += 2 * page;
  }
  return slack;
}

}  // namespace vramfit
