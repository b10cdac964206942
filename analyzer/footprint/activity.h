#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyzer/footprint/footprint.h"
#include "analyzer/footprint/parts.h"

// What a program does with its allocations. None of it changes how much memory is held.
namespace vramfit {

/// One end of the time in which an allocation is needed.
struct UseMark {
  Moment moment = 0;
  SiteId site = 0;
  bool is_loop = false;  ///< `site` is a loop around the use.
  bool is_copy =
      false;  ///< Between two allocations, of which the newer is used for the first time.
};

/// The uses of one allocation of device memory, in all runs.
struct AllocationUses {
  std::optional<UseMark> first;
  std::optional<UseMark> last;
  /// A pointer to it went where the analysis cannot follow, so it may be in use at any time.
  bool is_open = false;
  bool reaches_own_kernel = false;  ///< And not only copies and libraries.
  /// The lowest id among the allocations that work uses together with it, directly or not.
  AllocationId team = 0;
};

/// Host memory that is copied to or from the GPU.
struct HostBuffer {
  SiteId site = 0;  ///< Its allocation, or else its first copy.
  Expr bytes;
};

struct Transfer {
  AllocationId block = 0;
  std::uint32_t host_buffer = 0;  ///< Indexes `Activity::host_buffers`.
};

/// Two allocations on the GPU that hold the same kind of data.
struct Exchange {
  enum class Kind : std::uint8_t {
    Swap,  ///< They take each other's place in the launches of one kernel.
    Copy,  ///< One is copied to the other.
  };
  AllocationId one = 0;
  AllocationId other = 0;
  Kind kind = Kind::Swap;

  friend auto operator<=>(const Exchange&, const Exchange&) = default;
};

/// From the start of a call to its end.
struct Period {
  Moment begin = 0;
  Moment end = 0;
};

struct Activity {
  std::vector<AllocationUses> uses;  ///< One for each of `Footprint::allocations`.
  std::vector<HostBuffer> host_buffers;
  std::vector<Transfer> transfers;
  std::set<Exchange> exchanges;
  Carving carving;            ///< Empty unless the execution was asked for it.
  std::vector<Period> focus;  ///< The calls of the function that the execution was to look for.
  std::map<std::string, Integer, std::less<>> focus_arguments;  ///< Its known integers, by name.
  bool has_streams = false;
};

}  // namespace vramfit
