#include "analyzer/target/allocator.h"

namespace vramfit::allocator {
namespace {

Integer share_of_page(Integer bytes) {
  if (bytes <= 0) return 0;
  return page / (page / round_up(bytes, alignment).number());
}

}  // namespace

Amount held_for(const Expr& bytes) {
  const Range range = bytes.range();
  if (range.low > largest_packed) return Amount::exactly(round_up(bytes, page));
  if (range.high > largest_packed) return {bytes, round_up(bytes, page)};
  return {share_of_page(range.low) == share_of_page(range.high) ? share_of_page(range.low) : bytes,
          share_of_page(range.high)};
}

}  // namespace vramfit::allocator
