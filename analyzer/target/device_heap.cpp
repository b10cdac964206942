#include "analyzer/target/device_heap.h"

#include "analyzer/target/walker.h"

namespace vramfit::device_heap {
namespace {

/// The default heap granted `blocks` blocks of each size from `least` to `most` bytes.
struct SizeClass {
  Integer least;
  Integer most;
  Integer blocks;
};

constexpr auto size_classes = std::to_array<SizeClass>({{1, 64, 90'670},
                                                        {65, 129, 45'335},
                                                        {256, 300, 22'667},
                                                        {512, 513, 11'334},
                                                        {1'000, 2'049, 3'777},
                                                        {3'000, 4'096, 1'888},
                                                        {8'192, 8'192, 944},
                                                        {16'384, 16'384, 472},
                                                        {20'000, 20'000, 314},
                                                        {32'768, 50'000, 157},
                                                        {65'536, 65'536, 78},
                                                        {128 * kib, 128 * kib, 52},
                                                        {256 * kib, 256 * kib, 26},
                                                        {mib, mib, 6}});

/// What one thread holds at its fullest and at its end.
struct Holding {
  Amount peak;
  Amount kept;
};

Holding follow(const Footprint& thread) {
  constexpr Gauge requested{Gauge::Kind::Device, 0};
  Walker walker(thread, 1);
  walker.walk(thread.events);
  walker.finish();
  const auto peak = walker.peaks().find(requested);
  Holding holding{peak != walker.peaks().end() ? peak->second.amount : Amount{},
                  walker.ledger().live(requested)};
  if (walker.notes().has_gap) holding.peak.high = holding.kept.high = endless;
  return holding;
}

Holding follow_costs(Footprint thread, Expr Amount::* end) {
  for (Allocation& block : thread.allocations) block.bytes = cost_of(block.bytes).*end;
  return follow(thread);
}

/// Releases through a pointer that the thread did not get from the heap itself.
struct StrayFrees {
  bool has_allocated = false;
  bool any = false;
  bool after_allocating = false;

  void find(const Events& events) {
    for (const Event& event : events) {
      has_allocated = has_allocated || std::holds_alternative<Allocate>(event);
      if (std::holds_alternative<ReleaseUntracked>(event) || std::holds_alternative<Gap>(event)) {
        any = true;
        after_allocating = after_allocating || has_allocated;
      } else if (const auto* branch = std::get_if<Branch>(&event)) {
        find(branch->if_true);
        find(branch->if_false);
      } else if (const auto* loop = std::get_if<Loop>(&event)) {
        find(loop->body);
      }
    }
  }
};

}  // namespace

// Between two sizes that were measured, the cost lies between theirs.
Amount cost_of(const Expr& bytes) {
  Expr low = 0;
  for (const SizeClass& size : size_classes)
    low = select(less(bytes, size.least), low, default_bytes / (size.blocks + 1));
  Expr high = ceil_div(4 * bytes, 3);
  for (std::size_t rest = size_classes.size(); rest > 0; --rest) {
    const SizeClass& size = size_classes.at(rest - 1);
    high = select(less(size.most, bytes), high, ceil_div(default_bytes, size.blocks));
  }
  // A heap of 8 MiB gave one block of 7 MiB, and none of 8 MiB.
  return {max(low, floor_div(17 * bytes, 16)), high};
}

Demand demand_of(const Footprint& thread, const Grid& grid, const Expr& resident_blocks) {
  const Holding least = follow_costs(thread, &Amount::low);
  const Holding most = follow_costs(thread, &Amount::high);
  const Amount asked = follow(thread).peak;
  StrayFrees frees;
  frees.find(thread.events);

  Demand demand;
  demand.frees_older_blocks = frees.any;
  demand.each = Grid::of_any_thread(asked).high;
  demand.threads = grid.sum({0, less(0, asked.high)}).high;
  demand.kept = grid.sum({frees.after_allocating ? 0 : least.kept.low, most.kept.high});

  const Amount peak{least.peak.low, most.peak.high};
  const Amount all = grid.sum(peak);
  const Amount block = grid.block_sum(peak);
  demand.peak.high = min(all.high, demand.kept.high + resident_blocks * block.high);
  Expr one = Grid::of_any_thread(peak).low * min(grid.threads(), 1);
  Expr resident = resident_blocks * block.low;
  if (const auto threads = grid.threads().constant(); threads > 0) {
    one = ceil_div(all.low, *threads);
    resident = floor_div(all.low * resident_blocks * grid.block_threads(), *threads);
  }
  demand.peak.low = max(demand.kept.low, one);
  demand.likely_peak = max(demand.peak.low, min(all.low, resident));
  return demand;
}

}  // namespace vramfit::device_heap
