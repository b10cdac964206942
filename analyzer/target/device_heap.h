#pragma once

#include "analyzer/footprint/footprint.h"
#include "analyzer/target/bytes.h"
#include "analyzer/target/grid.h"

/// The heap behind `malloc` and `new` in device code, as measured on an H100.
namespace vramfit::device_heap {

inline constexpr Integer default_bytes = 8 * mib;
inline constexpr Integer least_bytes = 4 * mib;
inline constexpr Integer granule = 64 * kib;
/// A request for more succeeds, and gets this.
inline constexpr Integer most_bytes = 17'681'179'680;

/// How much of the heap a block of `bytes` uses up.
Amount cost_of(const Expr& bytes);

/// What one launch needs of the heap, beyond what it finds there. In the units of `cost_of`.
struct Demand {
  Amount peak;
  Expr likely_peak;  ///< Where as many threads run at once as the card holds.
  Amount kept;
  Expr threads;  ///< How many ask for any.
  Expr each;     ///< The most bytes that one of them holds at once, as requested.
  bool frees_older_blocks = false;
};

/// `thread` holds what any one thread of `grid` does. The card runs `resident_blocks` at once.
Demand demand_of(const Footprint& thread, const Grid& grid, const Expr& resident_blocks);

}  // namespace vramfit::device_heap
