#pragma once

#include <array>

#include "analyzer/device/target.h"
#include "analyzer/estimate/amount.h"
#include "analyzer/footprint/footprint.h"

/// How the driver turns requests into device memory, as measured on an H100 and an H200.
namespace vramfit::allocator {

/// Page tables take one byte of the card for this many bytes of pinned memory.
inline constexpr Integer pinned_per_device_byte = 512;
/// Counts as free, but no request gets it.
inline constexpr Integer unreachable = 2 * mib;

/// `round_up` for numbers, which spares the simulation a formula at each step.
inline Integer in_units(Integer bytes, Integer unit) { return (bytes + unit - 1) / unit * unit; }

/// Whether the driver keeps such an object's memory for a later one.
inline bool is_retained(Family family) {
  return family == Family::Stream || family == Family::Graph;
}

/// How an allocator takes memory from the card, and shares it out among requests.
struct PoolRules {
  /// For requests of at most `largest`, it grows by a multiple of `step`.
  struct Tier {
    Integer largest = unbounded;
    Integer step = 0;
    bool is_small = false;   ///< Small and other requests never share memory.
    Integer least_rest = 0;  ///< A request takes the whole of a gap that would keep less.
  };

  Integer alignment = 0;
  std::array<Tier, 3> tiers{};
  /// Each growth is a segment of its own, which it keeps until one of its own requests finds no
  /// room. Otherwise it has one range, and a wait trims that to its threshold.
  bool keeps_segments = false;
  Integer code_bytes = 0;  ///< The most that its library's kernels take of the card.

  [[nodiscard]] const Tier& tier_of(Integer bytes) const;
};
PoolRules rules_of(PoolId pool, const Granularity& card);

/// What a packed request takes of a page of its like.
Integer share_of_page(Integer bytes, const Granularity& card);
/// What a request takes of the card.
Amount held_for(const Expr& bytes, const Granularity& card = {});

/// Room that a runtime may hold for itself: all of it is `leeway`.
inline bool is_allowance(const Allocation& request) {
  return request.family == Family::Handle && request.bytes == Expr(0) && request.leeway != Expr(0);
}

/// Whether a loop that releases and takes it means one allocation in all its iterations.
inline bool is_carried(const Allocation& request) {
  return request.pool == graph_pool || is_allowance(request);
}

}  // namespace vramfit::allocator
