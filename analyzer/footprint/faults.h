#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/expr/witness.h"
#include "analyzer/footprint/endings.h"
#include "analyzer/footprint/site.h"

// What the execution sees go wrong on its way. None of it changes how much memory is held.
namespace vramfit {

/// A copy, a fill or a kernel that reaches past the end of a buffer.
struct Overrun {
  enum class Kind : std::uint8_t {
    Certain,       ///< Every run that gets to `site` in this way passes the end.
    AtAnySize,     ///< So it does at all the values of the symbols that were tried.
    CountAsBytes,  ///< The buffer has a byte for each element that `site` works on.
    CopiesCount,   ///< `site` takes a byte for each element of the buffer, so it falls short.
  };
  /// Indexes `Footprint::allocations`. Empty for a variable or for ordinary host memory.
  std::optional<std::uint32_t> allocation;
  SiteId site = 0;  ///< The copy or the launch.
  Expr needed;      ///< From the start of the buffer to the end of the access.
  Expr available;   ///< The size of the buffer.
  Kind kind = Kind::Certain;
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

/// The same, at values of the inputs that the code accepts.
struct LatentWrap {
  WrappedSize size;  ///< At `values`. Its `use` is the site of the request.
  Assignment values;
};

/// A release of something that is not the start of a GPU or page-locked allocation.
struct StrayRelease {
  SiteId site = 0;
  std::optional<std::uint32_t> allocation;  ///< That the pointer lies in; empty for host memory.
  Integer offset = 0;
  bool certain = true;  ///< False where the pointer is one of several that the call may be given.
};

/// How a library's caller comes to have no way to release an allocation.
struct Loss {
  enum class Kind : std::uint8_t {
    Dropped,      ///< By the call that made it.
    Overwritten,  ///< By a later call.
    Missed,       ///< The function that releases its holder passes it over.
  };
  Kind kind = Kind::Dropped;
  SiteId site = 0;
  std::string function{};  ///< The one that the caller called.
  Expr when = 1;
  /// The functions without a body that this call gave it to, and that may have kept it.
  std::vector<CallKey> lent_to{};
};

/// What was seen to become of the pointer to an allocation.
struct Ownership {
  /// Where the program went on, to another request or another iteration, with no pointer to it
  /// left.
  std::optional<SiteId> lost_at;
  /// How many values the data beside the pointer can take, where the iteration that took the
  /// allocation put it in a new host object, such as the node of a map. Otherwise zero.
  Integer keys = 0;
  std::vector<Loss> losses{};
  std::vector<CallKey> lent_to{};  ///< As in `Loss`, over all calls.
};

}  // namespace vramfit
