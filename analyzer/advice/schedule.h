#pragma once

#include <limits>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "analyzer/estimate/estimate.h"
#include "analyzer/footprint/activity.h"
#include "analyzer/footprint/event_walk.h"
#include "analyzer/support/bytes.h"

namespace vramfit::advice {

inline constexpr Moment never = std::numeric_limits<Moment>::max();

/// What is compared and drawn: the upper bound where there is one, and else the lower.
inline Integer size_of(const ByteBounds& bytes) { return bytes.max.value_or(bytes.min).count(); }
Integer size_of(const Expr& bytes);

/// The user's name for what a site allocates, in backquotes, or the call that needs it.
std::string name_of(const Site& site);

/// "solver.cu:41".
std::string line_of(const Location& where);

/// Allocations of one owner that differ only in the calls that lead to them are one buffer.
using PlaceKey = std::tuple<Location, std::string, std::string, Space>;
PlaceKey key_of(const Site& site, Space space);

/// When each allocation of a footprint is taken, used and released, in the runs that succeed.
class Schedule {
 public:
  struct Life {
    /// Allocations with the same number are taken under the same conditions.
    std::uint32_t list = 0;
    Moment released = never;
    /// The release that is the next thing to happen to memory once the allocation is taken.
    const Release* next_release = nullptr;
  };

  explicit Schedule(const Footprint& footprint);

  [[nodiscard]] const Footprint& footprint() const { return footprint_; }
  /// In the order in which they are taken.
  [[nodiscard]] const std::vector<AllocationId>& allocations() const { return allocations_; }
  [[nodiscard]] const std::map<PlaceKey, std::vector<AllocationId>>& places() const {
    return places_;
  }
  /// Those of one row of an estimate.
  [[nodiscard]] std::span<const AllocationId> allocations_of(const Buffer& buffer) const;
  [[nodiscard]] const Allocation& request(AllocationId id) const {
    return footprint_.allocations[id];
  }
  [[nodiscard]] const Site& site(AllocationId id) const {
    return footprint_.sites[request(id).site];
  }
  [[nodiscard]] const Life& life(AllocationId id) const { return lives_[id]; }
  /// Open where uses were not recorded, and where code that was not followed could use it.
  [[nodiscard]] const AllocationUses& uses(AllocationId id) const;
  /// Whether it has a first and a last use, and no other outside them.
  [[nodiscard]] bool is_bounded(AllocationId id) const {
    return !uses(id).is_open && uses(id).first;
  }
  [[nodiscard]] bool is_unused(AllocationId id) const {
    return !uses(id).is_open && !uses(id).first;
  }
  [[nodiscard]] std::span<const InnerPointer* const> inner_pointers(AllocationId id) const;
  /// `name_of` its site, with the line where another buffer has that name too.
  [[nodiscard]] std::string name(AllocationId id) const;
  /// Of some allocations of one buffer, in order. It tells them from the buffer's others.
  [[nodiscard]] std::string name(std::span<const AllocationId> ids) const;
  [[nodiscard]] bool has_gap() const { return has_gap_; }
  [[nodiscard]] std::size_t events() const { return events_; }

 private:
  void read(const Events& events);

  const Footprint& footprint_;
  std::vector<Life> lives_;
  std::vector<AllocationId> allocations_;
  std::map<PlaceKey, std::vector<AllocationId>> places_;
  std::map<AllocationId, std::vector<const InnerPointer*>> inner_pointers_;
  AllocationUses unknown_uses_;
  std::uint32_t lists_ = 0;
  std::size_t events_ = 0;
  bool has_gap_ = false;
};

}  // namespace vramfit::advice
