#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/advice/arenas.h"
#include "analyzer/advice/schedule.h"
#include "analyzer/estimate/estimate.h"

namespace vramfit::advice {

/// How a size follows the inputs.
struct Growth {
  struct Term {
    std::string factor;  ///< Such as `B*T^2`. Empty for the constant.
    Integer bytes = 0;
  };
  std::string formula{};      ///< Empty for a constant.
  std::vector<Term> terms{};  ///< They add up to the size.

  [[nodiscard]] bool is_known() const { return !terms.empty(); }
};

/// A `Slice`, over all the allocations of its buffer.
struct ArenaPart {
  std::string name;
  Integer bytes = 0;
  std::size_t count = 1;  ///< In each allocation.
  bool uses_known = false;
  std::optional<Frame> first_use{};
  std::optional<Frame> last_use{};
  Growth growth{};

  [[nodiscard]] std::string label() const;
};

/// A buffer that is live at a peak, with all that is known of it. It needs no footprint.
struct Holding {
  Site site;
  Buffer buffer;
  Space space = buffer.space;  ///< As the program asked, where `buffer` stands in for the GPU's.
  Integer pitch_bytes = 0;
  bool is_reserve = false;  ///< The driver sets it aside for stacks, the heap or its own code.
  bool is_unasked = false;  ///< Such a one is named by what it is for, and not by a variable.
  bool is_open = false;
  bool reaches_own_kernel = false;
  std::optional<Site> first_use{};
  std::optional<Site> last_use{};
  bool first_is_loop = false;  ///< `first_use` is a loop around the use.
  bool last_is_loop = false;
  std::vector<Site> copied_with{};  ///< The host's buffers that it is copied from or to.
  std::map<PlaceKey, Exchange::Kind> exchanges{};
  std::vector<ArenaPart> parts{};  ///< Largest first. They add up to it, or there are none.
  std::vector<std::pair<Site, Integer>> by_calls{};  ///< The same holds for these.
  Growth growth{};

  [[nodiscard]] std::string name() const;
  [[nodiscard]] Integer bytes() const { return size_of(buffer.bytes); }
  [[nodiscard]] Integer count() const {
    return std::max<Integer>(buffer.most_count.value_or(buffer.least_count), 1);
  }
};

/// Largest first.
std::vector<Holding> holdings_of(const Schedule& schedule, const Estimate& estimate);

/// What one path of a program holds of the host's memory.
struct CpuPath {
  std::string name;  ///< Empty where it is only the buffers that the GPU's are copied with.
  ByteBounds peak;
  std::vector<Holding> holdings;
  /// The buffers without an upper bound, and the peak without them, which `holdings` are live at.
  std::vector<Holding> left_out{};
  ByteBounds compared{};
  bool has_gap = false;  ///< Code that was not followed is left out too.
  /// The named buffers that are not live then, each as its largest allocation. Largest first.
  std::vector<Holding> at_other_times{};
};

/// From an execution that counted the host's heap, and within its focus if it has one.
CpuPath cpu_path_of(std::string name, Footprint footprint, Target target);
/// The host's buffers that those at the peak are copied from or to.
CpuPath copied_buffers(const Schedule& schedule, const Estimate& estimate);
/// The part of `footprint` within its focus, with managed memory on the card.
/// Empty where that is the footprint itself.
std::optional<Footprint> gpu_path_of(const Footprint& footprint);

}  // namespace vramfit::advice
