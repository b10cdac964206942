#include "analyzer/estimate/card/allocator.h"

namespace vramfit::allocator {

const PoolRules::Tier& PoolRules::tier_of(Integer bytes) const {
  for (const Tier& tier : tiers) {
    if (bytes <= tier.largest) return tier;
  }
  return tiers.back();
}

PoolRules rules_of(PoolId pool, const Granularity& card) {
  if (!is_tensor_pool(pool))
    return {.alignment = card.alignment, .tiers = {{{.step = card.pool_step}}}};
  // PyTorch's caching allocator, with its default settings.
  return {.alignment = 512,
          .tiers = {{{mib, 2 * mib, true, 512},
                     {10 * mib - 1, 20 * mib, false, mib + 1},
                     {unbounded, 2 * mib, false, mib + 1}}},
          .keeps_segments = true,
          .code_bytes = 192 * mib};
}

Integer share_of_page(Integer bytes, const Granularity& card) {
  const Integer units = (bytes + card.alignment - 1) / card.alignment;
  return units <= 0 ? 0 : card.page / std::max<Integer>(card.page / card.alignment / units, 1);
}

Amount held_for(const Expr& bytes, const Granularity& card) {
  const Range range = bytes.range();
  if (range.low > card.largest_packed) return Amount::exactly(round_up(bytes, card.page));
  if (range.high > card.largest_packed) return {bytes, round_up(bytes, card.page)};
  const Integer most = share_of_page(range.high, card);
  return {share_of_page(range.low, card) == most ? most : bytes, most};
}

}  // namespace vramfit::allocator
