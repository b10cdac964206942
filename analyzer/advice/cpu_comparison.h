#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzer/advice/growth.h"

namespace vramfit::advice {

/// Why the GPU path holds bytes that the CPU path does not, in the order of a waterfall.
enum class Reason : std::uint8_t {
  WiderElements,
  StructPadding,
  SecondCopy,
  Replication,
  Staging,
  HeldLonger,
  OtherTime,  ///< The CPU path has the buffer too, but not beside those of its peak.
  PitchAndRounding,
  Runtime,
  GpuOnly,  ///< What has no counterpart on the CPU. That is a fact, and no cause.
  CpuOnly,  ///< What the CPU path holds and the GPU path does not.
  Unexplained,
};
/// For programs: "wider-elements".
std::string_view to_string(Reason reason);
/// For people: "wider element types".
std::string_view title_of(Reason reason);

/// What one buffer adds for one reason.
struct Contribution {
  Reason reason = Reason::Unexplained;
  Integer bytes = 0;  ///< Below zero where the GPU path holds less.
  Location where{};   ///< Without a file for what no line asks for.
  std::string what{};
  bool is_counted = false;  ///< The numbers in `what` multiply out to `bytes`.
};

struct Share {
  Reason reason = Reason::Unexplained;
  Integer bytes = 0;
  /// By which it multiplies the CPU's peak and the shares before it; 0 where they come to nothing.
  double factor = 0;
  std::vector<Contribution> parts{};  ///< Largest first.
};

/// What is compared of the CPU's peak and the shares add up to the GPU's total.
struct Comparison {
  CpuPath cpu;
  std::string gpu_name;
  std::string inputs;   ///< Such as "`n` = 512", where the comparison had to choose them.
  ByteBounds gpu_peak;  ///< As requested.
  ByteBounds gpu_total;
  Bytes context;  ///< Every process pays it, so it is no bloat.
  /// Empty where the CPU path has no upper bound.
  std::vector<Share> shares{};
  /// The GPU's element, then the CPU's, where they differ only in width.
  std::vector<std::pair<std::shared_ptr<const Element>, std::shared_ptr<const Element>>>
      widenings{};

  [[nodiscard]] Integer difference() const { return size_of(gpu_total) - size_of(cpu.compared); }
  /// Whether both sides hold something, so that a factor means anything.
  [[nodiscard]] bool is_comparable() const;
  /// What the GPU path needs beside the context.
  [[nodiscard]] Bytes needed() const { return Bytes(size_of(gpu_total)) - context; }
  /// That, over what the CPU path needs.
  [[nodiscard]] double factor() const;
  /// The sum of the shares that add bytes, and of those of them that have a cause. Neither counts
  /// the context.
  [[nodiscard]] Integer added() const;
  [[nodiscard]] Integer caused() const;
  /// The one over the other, from 0 to 1.
  [[nodiscard]] double explained() const;
};

/// Without `cpu`, compares with the host's buffers that the GPU's are copied from and to, and is
/// null where there are none. With `only_if_bloated`, also null unless `is_bloated`.
std::shared_ptr<Comparison> compare(const Footprint& footprint, const Estimate& estimate,
                                    const Target& target, const CpuPath* cpu, bool only_if_bloated,
                                    const SymbolicRun* symbolic = nullptr);

/// What the total must stay under: the card, or the budget where that is less.
Bytes limit_of(const Target& target);
/// Whether the GPU path needs at least twice the CPU path's memory, and the difference matters.
bool is_bloated(const Comparison& comparison, const Target& target);

/// "+7.5 GiB".
std::string signed_bytes(Integer bytes);

}  // namespace vramfit::advice
