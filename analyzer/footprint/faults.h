#pragma once

#include <cstdint>
#include <optional>

#include "analyzer/expr/expr.h"
#include "analyzer/footprint/site.h"

// What the execution sees go wrong on its way. None of it changes how much memory is held.
namespace vramfit {

/// A copy, a fill or a kernel that reaches past the end of a buffer.
struct Overrun {
  /// Indexes `Footprint::allocations`. Empty for a variable or for ordinary host memory.
  std::optional<std::uint32_t> allocation;
  SiteId site = 0;       ///< The copy or the launch.
  Expr needed;           ///< From the start of the buffer to the end of the access.
  Expr available;        ///< The size of the buffer.
  bool certain = false;  ///< Every run that gets to `site` in this way passes the end.
};

/// A size that is not what its arithmetic would give with integers of any width.
struct WrappedSize {
  enum class Kind : std::uint8_t { SignedOverflow, Wrap, Narrowing };
  Kind kind = Kind::Wrap;
  SiteId origin = 0;  ///< Of the first result that did not fit.
  unsigned bits = 0;  ///< The width that it did not fit.
  Integer exact = 0;  ///< That result.
  SiteId use = 0;     ///< The call that takes the size.
  Integer intended = 0;
  std::uint64_t actual = 0;
};

/// A release of something that is not the start of a GPU or page-locked allocation.
struct StrayRelease {
  SiteId site = 0;
  std::optional<std::uint32_t> allocation;  ///< That the pointer lies in; empty for host memory.
  Integer offset = 0;
  bool certain = true;  ///< False where the pointer is one of several that the call may be given.
};

/// What was seen to become of the pointer to an allocation.
struct Ownership {
  /// Where the program went on, to another request or another iteration, with no pointer to it
  /// left.
  std::optional<SiteId> lost_at;
  /// How many values the data beside the pointer can take, where the iteration that took the
  /// allocation put it in a new host object, such as the node of a map. Otherwise zero.
  Integer keys = 0;
};

}  // namespace vramfit
