#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/advice/footprint_edits.h"
#include "analyzer/estimate/estimate.h"

namespace vramfit::advice {

/// One thing to change in the source.
struct Step {
  enum class Kind : std::uint8_t {
    Remove,
    FreeEarlier,
    AllocateLater,
    Reuse,
    ShareParts,
    Shrink,
    Reserve,
    ReorderFields,
    NarrowType,
    DropPitch,
    Spread,
    LowerInput,
  };
  Kind kind = Kind::Remove;
  std::string advice{};  ///< An imperative, in which backquotes enclose code.
  Location where{};      ///< Where the change is made.
  Site buffer{};         ///< The first that it concerns.
  std::vector<Edit> edits{};
};

/// The estimate of the program with some steps taken.
struct Saving {
  std::vector<Step> steps;
  ByteBounds peak;
  ByteBounds total;
  Verdict verdict = Verdict::Unknown;
};

/// Whether the peak falls by enough to mention.
bool is_worth_it(const Estimate& before, const Estimate& after);

/// Sizes a footprint again and again, with steps taken, until its allowance of work is spent.
class Trials {
 public:
  Trials(const Schedule& schedule, const Estimate& before, const Target& target,
         std::size_t events_allowed);

  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] const Estimate& before() const { return before_; }
  [[nodiscard]] const Target& target() const { return target_; }
  /// The allocations of each of the largest buffers of device memory at the peak.
  [[nodiscard]] const std::vector<std::span<const AllocationId>>& suspects() const {
    return suspects_;
  }
  /// Empty unless it `is_worth_it`.
  std::optional<Saving> attempt(std::vector<Step> steps);
  [[nodiscard]] bool is_spent() const { return left_ == 0; }

 private:
  const Schedule& schedule_;
  const Estimate& before_;
  const Target& target_;
  std::vector<std::span<const AllocationId>> suspects_;
  std::size_t left_;
};

// In idle.cpp: the steps that follow from when allocations are used.

/// For each buffer of which no allocation is ever used, whether or not it is live at the peak.
std::vector<Step> removals(const Schedule& schedule);
/// Each moves a release to the last use, or a request to the first.
std::vector<Step> reschedulings(const Trials& trials);
/// Those of them that the lowest peak needs.
std::optional<Saving> tightest_schedule(Trials& trials);
std::vector<Step> reuses(const Trials& trials);

// In sizing_steps.cpp: the steps that change how large allocations are, or where.

std::vector<Step> reservations(const Schedule& schedule);
std::vector<Step> tighter_layouts(const Trials& trials);
/// `narrow` is what the CPU path has where the GPU path has `wide`.
Step narrowing(const Schedule& schedule, const Element& wide, const Element& narrow);
/// For each large buffer of numbers, the next narrower type. `known` has the CPU path's types.
std::vector<Step> lower_precisions(const Trials& trials, std::span<const Step> known);
/// Whole teams of allocations move, or with `peer_access` single ones.
Step spreading(const Trials& trials, bool peer_access);

// In arena_steps.cpp.

std::vector<Step> smaller_arenas(const Trials& trials);

}  // namespace vramfit::advice
