#include <gmock/gmock.h>

#include "analyzer/footprint/event_walk.h"
#include "analyzer/footprint/printer.h"
#include "tests/unit/analyzer/estimate/footprint_builder.h"

namespace vramfit {
namespace {

Footprint nested() {
  FootprintBuilder builder;
  const Expr n = builder.input({0, 100});
  const AllocationId first = builder.block(8 * n);
  const AllocationId second = builder.block(4);
  const Loop loop{0, builder.iteration(), n, {Allocate{second}, Release{second}}};
  builder.footprint.events = {Branch{n, {Allocate{first}}, {Thread{7, {loop}}}}, Join{7}};
  return builder.footprint;
}

TEST(FootprintTest, AWalkReachesNestedEventsInOrder) {
  const Footprint footprint = nested();
  std::vector<AllocationId> ids;
  for_each_of<Allocate>(footprint.events, [&](const Allocate& each) { ids.push_back(each.id); });
  EXPECT_THAT(ids, testing::ElementsAre(0, 1));
}

TEST(FootprintTest, PrintsAsATree) {
  EXPECT_EQ(to_string(nested()), R"(if n
  allocate #0 `buffer`: 8*n
else
  thread 7
    for i1 below n
      allocate #1 `buffer`: 4
      release #1
join 7
)");
}

}  // namespace
}  // namespace vramfit
