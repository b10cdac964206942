#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/footprint/footprint.h"

// What shows that a program carves an allocation into parts. advice/arenas.h draws the conclusions.
namespace vramfit {

/// A pointer into an allocation that has a name, and that stays where it is.
struct InnerPointer {
  /// The best evidence first.
  enum class Kind : std::uint8_t {
    Taken,   ///< A call returned it, and moved a cursor past it.
    Stored,  ///< In a member, or in an element of an array.
    Passed,  ///< A local variable holds it, and a call is given that.
  };
  Kind kind = Kind::Stored;
  AllocationId allocation = 0;
  std::string name;
  SiteId site = 0;
  Expr offset;
  std::optional<Expr> end{};  ///< Where the cursor then stood.
};

/// What a pool has handed out of an allocation.
struct PoolBlock {
  AllocationId allocation = 0;
  SiteId site = 0;
  Expr bytes;
  Moment taken = 0;
  std::optional<Moment> returned{};
};

/// The work and the copies that are given one stretch of an allocation.
struct InnerUse {
  AllocationId allocation = 0;
  Range bytes;  ///< Of a copy, all that it moves. Of work, where its pointer may lie.
  /// How a call spelled a pointer to the very start, which may mean the first part or the whole.
  std::optional<std::string> spelling{};
  SiteId first_site = 0;
  SiteId last_site = 0;
  Moment first = 0;  ///< Both are stretched to the ends of the loops around them.
  Moment last = 0;
};

struct Carving {
  std::vector<InnerPointer> pointers;  ///< In the order in which they were made.
  std::vector<PoolBlock> blocks;       ///< Likewise.
  std::vector<InnerUse> uses;
  bool has_all_uses = true;
};

}  // namespace vramfit
