#pragma once

#include <optional>
#include <vector>

#include "analyzer/footprint/footprint.h"
#include "analyzer/support/bytes.h"

namespace vramfit {

/// The buffers of one request that no `Release` gives back.
struct Leftover {
  AllocationId id = 0;
  Range count =
      Range::of(1);          ///< Over all iterations. It starts at zero where a condition decides.
  bool conditional = false;  ///< Within its own iteration.
  /// A release through an unknown pointer follows, and may be of one of them.
  bool may_be_released = false;
  /// The outermost loop over whose iterations they accumulate, whatever happens after it.
  std::optional<SiteId> loop{};
  /// What ends that loop, where nothing in the program counts its iterations.
  std::optional<CauseId> open_end{};
  Expr taken = 1;  ///< The conditions under which it is allocated, and is still live in the end.
  Expr live = 1;
};

/// A `Release` that releases nothing.
struct FailedRelease {
  Release release;
  std::optional<SiteId> earlier;  ///< Where the buffer was released. Empty if the family is wrong.
  bool certain = false;           ///< In every run that gets there.
};

/// What becomes of each buffer. A condition that only the analysis's own imprecision leaves open
/// proves nothing, and gives no entry.
struct Lifetimes {
  std::vector<AllocationId> requests;  ///< Those that the events make, each once.
  std::vector<Leftover> leftovers;
  std::vector<FailedRelease> failed_releases;
  /// Device and managed bytes that every successful run holds at one moment, on all GPUs together.
  Bytes device_and_managed;
};

Lifetimes trace_lifetimes(const Footprint& footprint);

}  // namespace vramfit
