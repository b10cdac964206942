#pragma once

#include <llvm/ADT/SmallVector.h>

#include <array>
#include <optional>

#include "analyzer/exec/kernels/device_code.h"

namespace vramfit {

/// Where one thread of a warp stands, when none can go on by itself.
struct LaneStop {
  bool has_ended = true;
  /// The shuffle or the vote that it waits in. Null at a barrier.
  const DeviceBuiltin* operation = nullptr;
  llvm::SmallVector<Value, 8> arguments;
};

/// What each lane's operation gives it. Empty for one that must wait on, since a lane of its mask
/// has neither ended nor come to the same operation.
std::array<std::optional<Value>, warp_lanes> exchange_in_warp(
    const std::array<LaneStop, warp_lanes>& stops, Value unknown);

}  // namespace vramfit
