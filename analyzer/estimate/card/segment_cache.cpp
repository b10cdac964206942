#include "analyzer/estimate/card/segment_cache.h"

#include <ranges>

namespace vramfit {

Integer SegmentCache::take(Integer bytes, const allocator::PoolRules::Tier& tier) {
  auto best = parts_.end();
  for (auto each = parts_.begin(); each != parts_.end(); ++each) {
    const Part& part = each->second;
    if (part.is_free && part.is_small == tier.is_small && part.bytes >= bytes &&
        (best == parts_.end() || part.bytes < best->second.bytes))
      best = each;
  }
  if (best == parts_.end()) {
    const Integer size = allocator::in_units(bytes, tier.step);
    // Among equal gaps the lowest address wins, and the driver hands out falling ones.
    top_ -= size;
    mapped_ += size;
    best = parts_.emplace(top_, Part{size, top_, size, tier.is_small}).first;
  }
  Part& part = best->second;
  if (part.bytes - bytes >= tier.least_rest) {
    (parts_[best->first + bytes] = part).bytes -= bytes;
    part.bytes = bytes;
  }
  part.is_free = false;
  return best->first;
}

void SegmentCache::join_next(std::map<Integer, Part>::iterator part) {
  const auto next = std::next(part);
  if (next == parts_.end() || next->second.segment != part->second.segment ||
      !next->second.is_free || !part->second.is_free)
    return;
  part->second.bytes += next->second.bytes;
  parts_.erase(next);
}

void SegmentCache::give(Integer address) {
  const auto part = parts_.find(address);
  part->second.is_free = true;
  join_next(part);
  if (part != parts_.begin()) join_next(std::prev(part));
}

void SegmentCache::trim() {
  mapped_ = needed();
  std::erase_if(parts_, [](const auto& each) { return each.second.is_empty_segment(); });
}

Integer SegmentCache::needed() const {
  Integer bytes = mapped_;
  for (const Part& part : std::views::values(parts_))
    bytes -= part.is_empty_segment() ? part.bytes : 0;
  return bytes;
}

}  // namespace vramfit
