#pragma once

// From a footprint's events to the numbers that a user sees. One walk over the events keeps a lower
// and an upper bound of the live bytes in each space. It follows both arms of a branch, and a
// loop's body once for all its iterations. The peak is the highest sum that the program requests;
// the total adds what the driver takes: its context, rounding, stacks and the device heap, and
// what it retains in pools and between small allocations (card_simulation.h).
//
//   allocate 3 GiB; if (flag) allocate 2 GiB; release both; allocate 4 GiB
//   peak: 4 GiB to 5 GiB, depending on `flag`
//
// What is not known widens the bounds or removes the upper one, and is listed as an `Uncertainty`.
// verdict.h compares the result with the target's limits.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/device/target.h"
#include "analyzer/estimate/device_limits.h"
#include "analyzer/estimate/uncertainty.h"
#include "analyzer/footprint/footprint.h"

namespace vramfit {

enum class Verdict : std::uint8_t { Fits, Exceeds, Depends, Unknown };
std::string_view to_string(Verdict verdict);

/// The highest sum of live requested bytes in one space.
struct Usage {
  ByteBounds bytes;
  /// Its value in each successful run, where one formula gives that. Of ranks, their peaks added.
  std::optional<Expr> formula;
  // Of a library's call.
  ByteBounds kept{};  ///< What is still held when it returns.
  Expr most{};        ///< Formulas for the upper ends, apart from code that was not followed.
  Expr most_kept{};
};

/// The allocations of one owner, from one place in the source, that are live at the peak.
struct Buffer {
  SiteId site = 0;
  Space space = Space::Device;
  std::uint64_t least_count = 0;
  std::optional<std::uint64_t> most_count;
  ByteBounds bytes;  ///< As requested, for all of them.
  /// The same, by the calls that lead to them. Empty where all have those of `site`.
  std::vector<std::pair<SiteId, ByteBounds>> by_calls{};
};

std::vector<Buffer> largest_first(std::vector<Buffer> buffers);

/// A part of the total that the program does not request.
struct Overhead {
  enum class Kind : std::uint8_t { Context, Statics, Threads, Rounding, Retained };
  Kind kind = Kind::Context;
  ByteBounds bytes;
};

/// The largest single request of a site.
struct Request {
  SiteId site = 0;
  Bytes surest;      ///< Where the site is reached, it may ask for no less than this.
  Bytes meaningful;  ///< The highest upper bound that is more than a type's width.
};

/// A pool that may need more than its `maxSize`.
struct OverfullPool {
  SiteId site = 0;  ///< Its largest buffer at the peak.
  Bytes limit;
  ByteBounds bytes;
  bool open_ended = false;  ///< As in `Estimate`.
};

/// How an amount compares with a card whose figures vary from one to the next.
enum class Fit : std::uint8_t { Surely, Probably, ProbablyNot, SurelyNot };

struct Estimate {
  Verdict verdict = Verdict::Unknown;
  Usage device;
  Usage pinned;
  Usage managed;
  Usage arrays;
  ByteBounds total;    ///< What the fullest GPU must hold, with a typical context.
  Bytes spare;         ///< The part of `total.max` that pools give back when the card runs short.
  unsigned gpu = 0;    ///< The fullest.
  unsigned ranks = 1;  ///< The processes that use it, each with a context of its own.
  /// `total.max` reflects the width of an integer type, and not what the program does.
  bool open_ended = false;
  /// `total.max` is the size of the card, which refuses more, and not what the program asks for.
  bool fills_card = false;
  bool ends_early = false;  ///< Runs end without their GPU work, so the amounts prove no fit.
  bool opencl = false;      ///< The program takes memory through OpenCL, whose limits then apply.
  /// With `overheads`, they add up to the total. In the order of their first allocation.
  std::vector<Buffer> live;
  std::vector<Overhead> overheads;
  std::vector<Request> requests;
  std::vector<Breach> breaches;
  std::vector<ConstantBank> overfull_banks;
  std::vector<OverfullPool> overfull_pools;
  Bytes largest_request;                   ///< Every successful run makes one that is no smaller.
  std::vector<Uncertainty> uncertainties;  ///< Empty where all is exact.
};

Estimate estimate(const Footprint& footprint, const Target& target);

/// Bounds what a GPU holds, event by event, while the footprint's tables are still growing.
class Meter {
 public:
  Meter(const Footprint& footprint, const Target& target);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter();

  void apply(const Event& event);
  /// With the context, since asking creates one.
  [[nodiscard]] Range bytes_in_use(unsigned gpu) const;
  /// Bounds the largest request of this kind that is granted now. There is no limit once a request
  /// was granted that cannot have been, since that run is followed only to see what it asks for.
  [[nodiscard]] Range room_for(const Allocation& request) const;

 private:
  [[nodiscard]] struct CardUse use_of(unsigned gpu) const;
  [[nodiscard]] Range room_in_pool(const Allocation& request) const;

  const Footprint& footprint_;
  const Target& target_;
  std::unique_ptr<class Walker> walker_;
  std::unique_ptr<class CardSimulation> simulation_;
};

}  // namespace vramfit
