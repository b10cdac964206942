#pragma once

#include "analyzer/device/target.h"
#include "analyzer/estimate/amount.h"

/// How the driver turns requests into device memory, as measured on an H100 and an H200.
namespace vramfit::allocator {

/// Page tables take one byte of the card for this many bytes of pinned memory.
inline constexpr Integer pinned_per_device_byte = 512;
/// Counts as free, but no request gets it.
inline constexpr Integer unreachable = 2 * mib;

/// What a request takes of the card. A packed one is charged its share of a page of its like.
Amount held_for(const Expr& bytes, const Granularity& card = {});

}  // namespace vramfit::allocator
