#include <gtest/gtest.h>

#include "analyzer/estimate/device_heap.h"

namespace vramfit {
namespace {

struct Filled {
  Integer heap_kib;
  Integer bytes;
  Integer granted;
};

// Counted on an H100, by taking blocks of one size until `malloc` gave null.
constexpr Filled measured[] = {{13'312, 213'105, 43},
                               {4'194'304, 245'571'825, 12},
                               {4096, 64, 45'334},
                               {4096, 500, 5'667},
                               {4096, 2'000, 1'888},
                               {4096, 200'000, 19},
                               {4096, 1'000'000, 3},
                               {5056, 64, 55'956},
                               {5056, 2'000, 2'331},
                               {5056, 50'000, 97},
                               {5056, 1'000'000, 4},
                               {8192, 8, 90'670},
                               {8192, 65, 45'335},
                               {8192, 225, 22'667},
                               {8192, 145, 30'223},
                               {8192, 465, 11'334},
                               {8192, 305, 15'112},
                               {8192, 625, 7'556},
                               {8192, 6'609, 944},
                               {8192, 945, 3'778},
                               {8192, 13'233, 472},
                               {8192, 2'193, 1'888},
                               {8192, 4'401, 1'259},
                               {8192, 8'817, 629},
                               {8192, 17'649, 315},
                               {8192, 26'481, 157},
                               {8192, 213'139, 26},
                               {8192, 53'265, 78},
                               {8192, 106'557, 52},
                               {8192, 319'748, 19},
                               {8192, 639'418, 7},
                               {8192, 692'812, 6},
                               {8192, 1'279'130, 3},
                               {8192, 2'558'340, 2},
                               {8192, 3'837'550, 1},
                               {8192, 7'675'180, 0},
                               {12'288, 64, 136'000},
                               {12'288, 16'000, 708},
                               {12'288, 1'000'000, 10},
                               {33'024, 64, 365'497},
                               {33'024, 2'000, 15'228},
                               {33'024, 1'000'000, 26},
                               {262'144, 2'000, 120'888},
                               {262'144, 1'279'170, 104},
                               {262'144, 15'349'037, 9},
                               {262'144, 21'749'497, 8},
                               {262'144, 30'702'080, 4},
                               {262'144, 122'808'560, 1},
                               {262'144, 245'617'200, 0},
                               {2'097'152, 200'000, 10'074},
                               {2'097'152, 30'000'000, 69},
                               {16'000'000, 200'000, 76'858},
                               {16'000'000, 1'000'000, 12'810},
                               {16'000'000, 30'000'000, 533}};

TEST(HeapModel, PromisesNoMoreThanWasGrantedAndLittleLess) {
  for (const auto& [heap_kib, bytes, granted] : measured) {
    const Range cost = device_heap::cost_of(bytes).range();
    const Integer heap = heap_kib * kib;
    const Integer promised = (heap - device_heap::upkeep) / cost.high;
    const Integer possible = (heap + 4 * (cost.low - bytes)) / cost.low;
    SCOPED_TRACE(to_string(bytes) + " bytes from " + to_string(heap_kib) + " KiB");
    EXPECT_TRUE(promised <= granted && granted <= possible)
        << to_string(promised) << " to " << to_string(possible);
    EXPECT_TRUE(possible - promised <= 3 + granted / 80);
  }
}

// On an H100, 256 blocks of 2,000 bytes from as many warps left room for 66 of the 266 blocks of 30
// MB that the heap holds when it is empty.
TEST(HeapModel, SmallBlocksFromManyWarpsSpoilLargeSlots) {
  const Expr large = device_heap::cost_of(30'000'000).high;
  const std::array<device_heap::Batch, 2> batches{
      {{device_heap::cost_of(2000).high, 256}, {large, 1}}};
  EXPECT_TRUE(device_heap::spoiled_by(batches, 1056).number() >= (266 - 66) * large.number());
  EXPECT_EQ(device_heap::spoiled_by(std::span(batches).first(1), 1056), Expr(0));
}

TEST(HeapModel, ACardThatGrantsHalfAsManyPaysTwiceForEverySize) {
  const HeapProfile stingy{.blocks = {{64, 45'335}}};
  const Integer usual = device_heap::cost_of(4096).range().high;
  const Integer cost = device_heap::cost_of(4096, stingy).range().high;
  EXPECT_TRUE(cost >= 2 * usual * 99 / 100 && cost <= 2 * usual * 101 / 100) << to_string(cost);
}

TEST(HeapModel, TheMeasuredCardsChangeNothing) {
  for (const char* name : {"h100", "h200"}) {
    const HeapProfile card = load_device(name).heap;
    EXPECT_FALSE(card.blocks.empty());
    EXPECT_EQ(device_heap::cost_of(1000, card).range(), device_heap::cost_of(1000).range());
  }
}

}  // namespace
}  // namespace vramfit
