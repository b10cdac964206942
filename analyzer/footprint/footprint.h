#pragma once

// A `Footprint` says what a program does to GPU memory in all of its runs, as a tree of events over
// tables of allocations, sites, causes and inputs. Sizes and conditions are formulas, and each
// unknown in them names its `Cause`. The executor writes it, and all later stages only read it.
//
//   for (int i = 0; i < n; ++i) { cudaMalloc(&p, 8 * n); if (flag) cudaFree(p); }
//
// becomes Loop{trips = n, {Allocate{0}, Branch{flag, {Release{0}}, {}}}}, in which allocation 0 has
// `8*n` bytes.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analyzer/expr/expr.h"
#include "analyzer/footprint/endings.h"
#include "analyzer/footprint/faults.h"
#include "analyzer/footprint/limit_check.h"
#include "analyzer/footprint/ranks.h"
#include "analyzer/footprint/site.h"
#include "analyzer/footprint/static_data.h"
#include "analyzer/footprint/tensors.h"
#include "analyzer/footprint/value_origin.h"

namespace vramfit {

enum class Space : std::uint8_t {
  Device,  ///< Linear memory that the program requests.
  Array,   ///< CUDA arrays, whose layout the driver chooses.
  Managed,
  Pinned,   ///< Page-locked host memory, allocated or registered.
  Library,  ///< What a library takes for a handle or a plan, already rounded.
  Host,     ///< The ordinary heap. Recorded only where an execution is asked to count it.
};

/// The calls that may release an allocation.
enum class Family : std::uint8_t {
  Device,
  Array,
  PinnedHost,
  Registered,
  Handle,  ///< A library's.
  Malloc,
  New,
  Mipmap,
  Physical,  ///< Of the virtual-memory API.
  Stream,
  Graph,  ///< An instantiated one.
  Context,
  Texture,  ///< Or a surface.
};

/// Whether it is an object of the driver's, which holds none of the program's data.
inline bool is_driver_object(Family family) { return family >= Family::Stream; }

/// Whose limits a request meets, and whose words a finding uses.
enum class Api : std::uint8_t { Cuda, OpenCl, Fortran };

/// What the driver sets a `Space::Library` allocation aside for, unasked.
enum class Reserve : std::uint8_t { None, Printf, Assert, Malloc, MallocAndPrintf, Heap, Stack };

/// Indexes `Footprint::allocations`.
using AllocationId = std::uint32_t;

/// A stream-ordered pool. 0 is the GPU's default one.
using PoolId = std::uint32_t;
/// Where the allocations of graphs come from.
inline constexpr PoolId graph_pool = UINT32_MAX;
/// PyTorch's caching allocator has one for each stream, from this on.
inline constexpr PoolId first_tensor_pool = graph_pool - 64;
inline bool is_tensor_pool(std::optional<PoolId> pool) {
  return pool >= first_tensor_pool && pool != graph_pool;
}

/// What owns an allocation, and releases it when it ends.
using ContextId = std::uint32_t;
inline constexpr ContextId primary_context = 0;
/// Pools and the virtual-memory API outlive every context.
inline constexpr ContextId no_context = UINT32_MAX;

/// A stream, or an event that was recorded on one.
using QueueId = std::uint32_t;
/// Comes after no other, not even itself.
inline constexpr QueueId unknown_queue = 0;

/// Orders what happens in any one run, within one thread and one iteration of each `Loop`.
using Moment = std::uint64_t;

/// One request. Inside a `Loop`, it stands for one request per iteration.
struct Allocation {
  SiteId site = 0;
  Space space = Space::Device;
  Family family = Family::Device;
  Expr bytes;                       ///< As requested, pitch padding included.
  Expr padding;                     ///< The part of `bytes` that pitch added.
  std::optional<unsigned> gpu = 0;  ///< Empty where it could be any.
  std::optional<PoolId> pool;
  /// A pointer to it has escaped, so `ReleaseUntracked` and `Gap` may release it.
  bool untracked = false;
  Ownership ownership{};
  Expr rows{};  ///< Of a pitched request, and otherwise zero.
  Reserve reserve = Reserve::None;
  Expr limit{};  ///< The stack or heap limit behind `reserve`. Zero for the default.
  Api api = Api::Cuda;
  Moment moment = 0;
  Expr leeway{};  ///< The most that the driver's own layout adds to `bytes`.
  std::optional<ContextId> context = primary_context;  ///< Empty where it could be any.
  Integer pool_limit = 0;  ///< The most that its pool may hold. Zero for no limit.
  bool is_copy = false;    ///< Of a tensor, in another layout or type or on another device.
};

/// Why a value is not known, or why code was not followed.
struct Cause {
  enum class Kind : std::uint8_t {
    None,           ///< Entry 0: nothing more can be said.
    Loop,           ///< Computed in a loop that was summarised.
    Approximation,  ///< An operation that the analysis does not track.
    Argument,       ///< The command line, where it was not given.
    Environment,    ///< A variable, the clock, a random number, the host, the state of the card.
    File,           ///< Read from a file or a stream.
    Gpu,            ///< Computed on the GPU.
    Thread,         ///< Depends on the order in which threads run.
    Library,        ///< A library decides it.
    Unmodelled,     ///< A function without a body or a model.
    Dropped,        ///< Code that did not compile.
    Budget,         ///< A limit of the analysis.
    Uninitialized,
  };
  Kind kind = Kind::None;
  SiteId site = 0;
  /// Completes "depends on ...": "the result of `rand`", "`solve`, which has no definition".
  std::string what;
  ValueOrigin origin{};  ///< What `what` was printed from. Decide by this, and not by the text.
  /// The missing header or the closed library whose code it is. Empty for the program's own.
  std::string provider{};
};

/// A number that the user of the program chooses.
struct Input {
  std::string name;  ///< Unique in the footprint.
  ValueOrigin origin;
  SiteId site = 0;
};

struct Event;
using Events = std::vector<Event>;

struct Allocate {
  AllocationId id = 0;
  QueueId queue = unknown_queue;  ///< Of a request to a pool.
};

/// Inside a `Loop`, of the allocation from the same iteration, or of one from before the loop.
/// It has no effect on an allocation that is not live, or that is of another `family`.
struct Release {
  AllocationId id = 0;
  Family family = Family::Device;
  SiteId site = 0;
  Moment moment = 0;
  std::optional<QueueId> queue{};  ///< The card holds the memory until this stream gets there.
};

/// A release through an unknown pointer: of one `untracked` allocation of the family, or of none.
struct ReleaseUntracked {
  Family family = Family::Device;
  CauseId cause = 0;
};

/// The host waits for a queue. Pools then give back what they hold unused, down to their threshold.
struct Synchronize {
  std::optional<QueueId> queue{};  ///< Empty for all those of `gpu`.
  std::optional<unsigned> gpu{};

  friend bool operator==(const Synchronize&, const Synchronize&) = default;
};

/// From here on, `later` comes after all that `earlier` holds now.
struct Order {
  QueueId earlier = unknown_queue;
  QueueId later = unknown_queue;
  bool replaces = false;  ///< And after nothing else.
};

struct SetPoolThreshold {
  std::optional<unsigned> gpu;
  std::optional<PoolId> pool = 0;  ///< Empty where it could be any.
  Expr bytes;
};

/// The GPU's context exists from here on. An allocation implies it.
struct UseGpu {
  std::optional<unsigned> gpu;

  friend bool operator==(const UseGpu&, const UseGpu&) = default;
};

/// A context ends, and releases all that it owns, pinned memory included.
struct Reset {
  std::optional<unsigned> gpu;
  std::optional<ContextId> context = primary_context;  ///< Empty where it could be any.

  /// On that GPU.
  [[nodiscard]] bool may_release(const Allocation& request) const {
    return request.context != no_context &&
           (!context || !request.context || context == request.context);
  }
};

/// Code that was not followed and could allocate any amount, or release `untracked` allocations.
struct Gap {
  CauseId cause = 0;
};

/// The run has ended with a status other than 0. Such runs count for upper bounds only.
struct Fail {
  SiteId site = 0;
};

/// Branches on equal conditions go the same way, within one iteration of the loops around them.
struct Branch {
  Expr condition;
  Events if_true;
  Events if_false;
};

/// `body` happens `trips` times, with `iteration` counting from zero. A last, partial iteration
/// follows as ordinary events, and may use the body's allocation ids again for allocations of its
/// own.
struct Loop {
  SiteId site = 0;
  Expr iteration;
  Expr trips;
  Events body;
};

/// `body` runs at any time from here to the `Join` with this id, or to the end.
struct Thread {
  std::uint32_t id = 0;
  Events body;
  /// How many MPI ranks run `body`, each in a process of its own. Zero for a thread. A footprint
  /// with ranks has no other event at its top.
  unsigned ranks = 0;
};

/// There is a moment at which all ranks of the machine are at their barrier of this number.
struct Barrier {
  static constexpr std::uint32_t last = UINT32_MAX;
  std::uint32_t number = 1;  ///< Never zero.
};

/// Waits for every thread that was started with this id.
struct Join {
  std::uint32_t id = 0;
};

using LockId = std::uint64_t;

/// No other thread is between a `Lock` and an `Unlock` of the same id at the same time.
struct Lock {
  LockId id = 0;
};

struct Unlock {
  std::optional<LockId> id;  ///< Empty where it could be any.
};

struct Event : std::variant<Allocate, Release, ReleaseUntracked, Synchronize, Order,
                            SetPoolThreshold, UseGpu, Reset, Gap, Fail, Branch, Loop, Thread, Join,
                            Barrier, Lock, Unlock, CheckLimit> {
  using variant::variant;
};

struct Activity;

/// A footprint of calls of a library, and not of a whole program. It ends where the last returns.
struct LibraryCalls {
  std::size_t count = 1;
  std::vector<Expr> conditions{};  ///< They hold in every run that returns.
};

/// The most bytes of machine code that a context loads.
struct KernelCode {
  Integer own = 0;
  Integer libraries = 0;
};

/// Everything that a program does to GPU memory, in all of its runs.
struct Footprint {
  Events events;
  /// May hold entries that no event names.
  std::vector<Allocation> allocations;
  std::vector<Site> sites{Site{}};
  std::vector<Cause> causes{Cause{}};
  std::vector<Input> inputs;
  std::vector<StaticData> statics;
  KernelCode code{};
  std::vector<LimitCheck> limit_checks;
  std::vector<Overrun> overruns;
  std::vector<WrappedSize> wrapped_sizes;
  std::vector<LatentWrap> latent_wraps;
  std::vector<StrayRelease> stray_releases;
  std::vector<Refusal> refusals;  ///< No event stands for a refused request.
  /// Requests may pass the card, but each such is refused, so no run holds more than the card has.
  bool fills_card = false;
  std::optional<EarlyExit> early_exit;
  /// What the result takes for granted, beyond what holds for every program.
  std::vector<std::string> assumptions;
  std::shared_ptr<const Activity> activity;  ///< Null where uses were not recorded.
  ProcessNotes process{};
  std::optional<LibraryCalls> library{};
  std::optional<TensorHints> tensor_hints{};  ///< Where the execution was asked for them.
};

}  // namespace vramfit
