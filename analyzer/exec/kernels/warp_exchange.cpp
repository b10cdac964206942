#include "analyzer/exec/kernels/warp_exchange.h"

namespace vramfit {
namespace {

Value mask_of(const LaneStop& stop) { return stop.arguments[stop.operation->axis]; }

std::optional<Value> result_of(const std::array<LaneStop, warp_lanes>& stops, unsigned lane,
                               Value unknown) {
  const LaneStop& own = stops[lane];
  if (own.operation == nullptr || !mask_of(own).is_known()) return std::nullopt;
  const std::uint64_t mask = mask_of(own).bits();
  WarpArguments members;
  for (unsigned other = 0; other < warp_lanes; ++other) {
    const LaneStop& stop = stops[other];
    if ((mask >> other) % 2 == 0 || stop.has_ended) continue;
    if (stop.operation == nullptr || stop.operation->across != own.operation->across ||
        mask_of(stop) != mask_of(own))
      return std::nullopt;
    members[other] = stop.arguments;
  }
  if (members[lane].empty()) return std::nullopt;
  return own.operation->across(members, lane).value_or(unknown);
}

}  // namespace

std::array<std::optional<Value>, warp_lanes> exchange_in_warp(
    const std::array<LaneStop, warp_lanes>& stops, Value unknown) {
  std::array<std::optional<Value>, warp_lanes> results;
  for (unsigned lane = 0; lane < warp_lanes; ++lane)
    results[lane] = result_of(stops, lane, unknown);
  return results;
}

}  // namespace vramfit
