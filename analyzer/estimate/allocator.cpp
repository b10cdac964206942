#include "analyzer/estimate/allocator.h"

namespace vramfit::allocator {

Amount held_for(const Expr& bytes, const Granularity& card) {
  const auto share_of_page = [&](Integer packed) -> Integer {
    return packed <= 0 ? 0 : card.page / (card.page / round_up(packed, card.alignment).number());
  };
  const Range range = bytes.range();
  if (range.low > card.largest_packed) return Amount::exactly(round_up(bytes, card.page));
  if (range.high > card.largest_packed) return {bytes, round_up(bytes, card.page)};
  return {share_of_page(range.low) == share_of_page(range.high) ? share_of_page(range.low) : bytes,
          share_of_page(range.high)};
}

}  // namespace vramfit::allocator
