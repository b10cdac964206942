#include "analyzer/estimate/card/card_state.h"

#include <algorithm>

#include "analyzer/estimate/card/allocator.h"

namespace vramfit {

using allocator::in_units;

void CardUse::include(const CardUse& other) {
  least = std::max(least, other.least);
  needed = std::max(needed, other.needed);
  shown = std::max(shown, other.shown);
}

Arena& CardState::pool(PoolId id) {
  const Arena::Kind kind = id == graph_pool ? Arena::Kind::Graph : Arena::Kind::Pool;
  return pools_.try_emplace(id, kind, allocator::rules_of(id, *granularity_).tiers[0].step)
      .first->second;
}

CardState::Live CardState::place_of(const Allocation& request, Range bytes, Integer most) const {
  const Granularity& card = *granularity_;
  Live live{
      .least = bytes.low, .bytes = most, .context = request.context, .is_known = bytes.single()};
  if (request.space == Space::Pinned) {
    live.least /= allocator::pinned_per_device_byte;
    live.bytes /= allocator::pinned_per_device_byte;
  } else if (allocator::is_retained(request.family)) {
    live.place = Place::Object;
    live.least = 0;
  } else if (request.pool) {
    const allocator::PoolRules rules = allocator::rules_of(*request.pool, card);
    live.place = rules.keeps_segments ? Place::Cache : Place::Pool;
    live.pool = *request.pool;
    live.least = in_units(bytes.low, rules.alignment);
    live.bytes = in_units(most, rules.alignment);
  } else if (request.space != Space::Library) {
    if (most <= card.largest_packed) live.place = Place::Page;
    live.least = in_units(bytes.low, bytes.low > card.largest_packed ? card.page : card.alignment);
    live.bytes = in_units(most, live.place == Place::Page ? card.alignment : card.page);
  }
  return live;
}

void CardState::count(const Live& live, Integer sign) {
  if (live.place == Place::Own) own_ += sign * live.bytes;
  if (live.place == Place::Object) objects_ += sign * live.bytes;
  if (live.place == Place::Page)
    page_shares_ += sign * allocator::share_of_page(live.bytes, *granularity_);
  most_objects_ = std::max(most_objects_, objects_);
}

CardUse CardState::allocate(const Allocate& event, const Allocation& request, Range bytes,
                            Integer most) {
  retire(event.id);
  Live live = place_of(request, bytes, most);
  if (live.bytes <= 0) return use();
  is_generous_ = is_generous_ || !bytes.single();
  Live& kept = live_[event.id] = live;
  if (live.place == Place::Pool) return take_from_pool(kept, event.queue);
  if (live.place == Place::Page) kept.address = pages_.take(live.bytes, std::nullopt);
  least_ += live.least;
  count(live, 1);
  if (live.place == Place::Cache) return take_from_cache(kept);
  // A cache gives nothing back for a request that is not its own.
  CardUse now = make_room();
  for (const auto& [id, cache] : caches_) now.needed += cache.mapped() - cache.needed();
  return now;
}

CardUse CardState::take_from_cache(Live& live) {
  const allocator::PoolRules rules = allocator::rules_of(live.pool, *granularity_);
  live.address = caches_[live.pool].take(live.bytes, rules.tier_of(live.bytes));
  if (use().shown + rules.code_bytes <= room_.low) return use();
  const Integer before = use().shown;
  for (auto& [id, cache] : caches_) cache.trim();
  CardUse now = make_room();
  now.shown = std::max(now.shown, std::min(before, room_.high - rules.code_bytes));
  return now;
}

// A pool that finds no room makes the stream wait for releases on other streams. A graph does not.
CardUse CardState::take_from_pool(Live& live, QueueId queue) {
  Arena& arena = pool(live.pool);
  least_pooled_[live.pool] += live.least;
  Arena waiting = arena;
  live.address = arena.take(live.bytes, queue);
  const Integer address = waiting.take(live.bytes, std::nullopt);
  // The driver also reuses a release that the GPU happens to have reached.
  is_generous_ = is_generous_ || address != live.address;
  if (use().needed <= room_.low || live.pool == graph_pool) return make_room();
  arena = std::move(waiting);
  live.address = address;
  CardUse now = make_room();
  if (is_generous_) now.shown = std::max(now.shown, room_.high);
  return now;
}

// A request that finds no room makes every pool give back its empty chunks.
CardUse CardState::make_room() {
  if (const CardUse now = use(); now.shown <= room_.low) return now;
  for (auto& [id, arena] : pools_) arena.trim(0);
  CardUse now = use();
  if (is_generous_) now.shown = std::max(now.shown, room_.high);
  return now;
}

void CardState::free(const Live& live) {
  count(live, -1);
  if (live.place == Place::Page) pages_.give(live.address, live.bytes, std::nullopt);
  if (live.place == Place::Cache) caches_.at(live.pool).give(live.address);
}

bool CardState::release(const Release& event) {
  const auto node = live_.extract(event.id);
  if (!node) return true;
  const Live& live = node.mapped();
  if (live.place == Place::Pool) {
    Arena& arena = pool(live.pool);
    const bool is_last = arena.is_free_from(live.address + live.bytes);
    arena.give(live.address, live.bytes, event.queue);
    least_pooled_[live.pool] -= live.least;
    return is_last || live.is_known;
  }
  least_ -= live.least;
  if (live.place == Place::Cache) {
    free(live);
    return live.is_known;
  }
  if (event.queue) {
    queued_.push_back({live, {*event.queue}});
    queued_.back().after.erase(unknown_queue);
  } else {
    free(live);
  }
  return true;
}

void CardState::retire(AllocationId id) {
  if (const auto node = live_.extract(id)) retired_.push_back(node.mapped());
}

void CardState::reset(const Reset& event) {
  const auto goes = [&](const Live& live) {
    if (!event.context || live.context != event.context) return false;
    least_ -= live.least;
    free(live);
    return true;
  };
  std::erase_if(live_, [&](const auto& each) { return goes(each.second); });
  std::erase_if(retired_, goes);
  if (event.context != primary_context) return;
  synchronize(std::nullopt);
  most_objects_ = objects_;
}

void CardState::order(const Order& event) {
  for (auto& [id, arena] : pools_) arena.order(event);
  for (Queued& release : queued_) {
    if (event.replaces) release.after.erase(event.later);
    if (release.after.contains(event.earlier)) release.after.insert(event.later);
  }
}

void CardState::synchronize(std::optional<QueueId> queue) {
  std::erase_if(queued_, [&](const Queued& release) {
    if (queue && !release.after.contains(*queue)) return false;
    free(release.live);
    return true;
  });
  for (auto& [id, arena] : pools_) {
    arena.settle(queue);
    const auto own = thresholds_.find(id);
    arena.trim(std::max(own != thresholds_.end() ? own->second : 0, any_threshold_));
  }
}

void CardState::set_threshold(std::optional<PoolId> pool, Integer bytes) {
  if (is_tensor_pool(pool)) {
    // A cache has no threshold, and this empties it once.
    for (auto& [id, cache] : caches_) cache.trim();
  } else if (pool) {
    thresholds_[*pool] = bytes;
  } else {
    any_threshold_ = std::max(any_threshold_, bytes);
    is_generous_ = true;
  }
}

CardUse CardState::use() const {
  const Integer page = granularity_->page;
  const Integer objects = most_objects_ > 0 ? in_units(most_objects_, page) + page : 0;
  const Integer plain = std::max(in_units(own_ + page_shares_ + statics_, page),
                                 in_units(own_, page) + pages_.needed());
  CardUse now{in_units(least_ + statics_, page), plain + objects, plain + objects};
  for (const auto& [id, arena] : pools_) {
    now.least += in_units(least_pooled_.at(id), granularity_->pool_step);
    now.needed += arena.needed();
    now.shown += arena.mapped();
  }
  for (const auto& [id, cache] : caches_) {
    now.needed += cache.needed();
    now.shown += cache.mapped();
  }
  return now;
}

std::size_t CardState::gap_count() const {
  std::size_t gaps = pages_.gap_count() + queued_.size();
  for (const auto& [id, arena] : pools_) gaps += 4 * arena.gap_count();
  for (const auto& [id, cache] : caches_) gaps += cache.size();
  return gaps;
}

}  // namespace vramfit
