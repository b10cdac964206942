// Holds the model of PyTorch's caching allocator against what it reserved on an H200.
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "analyzer/device/catalogue.h"
#include "analyzer/estimate/estimate.h"

namespace vramfit {
namespace {

/// What PyTorch's kernels took beside the context, and the most that is allowed for them.
constexpr Integer measured_code = 110 * mib;
constexpr Integer allowed_code = 192 * mib;

AllocationId add_tensor(Footprint& footprint, Integer bytes) {
  Allocation& request = footprint.allocations.emplace_back();
  request.bytes = bytes;
  request.pool = first_tensor_pool;
  const auto id = static_cast<AllocationId>(footprint.allocations.size() - 1);
  footprint.events.emplace_back(Allocate{id});
  return id;
}

TEST(TensorCache, TheTotalBoundsWhatWasReserved) {
  const Target target{.device = load_device("h200")};
  std::ifstream runs(VRAMFIT_ROOT "/tests/data/torch-reserved-h200.txt");
  int count = 0;
  for (std::string line; std::getline(runs, line); ++count) {
    Footprint footprint;
    std::istringstream words(line);
    char kind = 0;
    std::int64_t number = 0;
    while (words >> kind >> number && kind != '=') {
      if (kind == '+') add_tensor(footprint, number);
      if (kind == '-') footprint.events.emplace_back(Release{static_cast<AllocationId>(number)});
    }
    const ByteBounds total = estimate(footprint, target).total;
    const Bytes held = target.device.context.bytes + Bytes(number);
    EXPECT_LE(total.min, held) << line;
    EXPECT_GE(total.max, held + Bytes(measured_code)) << line;
    EXPECT_LE(total.max, held + Bytes(allowed_code + 20 * mib)) << line;
  }
  EXPECT_EQ(count, 150);
}

TEST(TensorCache, AnEmptySegmentServesOnlyTheCache) {
  const Target target{.device = load_device("t4")};
  Footprint footprint;
  footprint.events.emplace_back(Release{add_tensor(footprint, 8 * gib)});
  Footprint plain = footprint;
  add_tensor(footprint, 10 * gib);
  EXPECT_EQ(estimate(footprint, target).verdict, Verdict::Fits);
  plain.allocations[add_tensor(plain, 10 * gib)].pool.reset();
  EXPECT_NE(estimate(plain, target).verdict, Verdict::Fits);
}

}  // namespace
}  // namespace vramfit
