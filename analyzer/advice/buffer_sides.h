#pragma once

// Which buffer of the GPU stands for which of the CPU. The evidence, from the best down: a copy
// between the two at sizes that agree, one name, or exactly as many elements by one formula.

#include <string>
#include <vector>

#include "analyzer/advice/holdings.h"

namespace vramfit::advice {

/// A buffer or a part of one, and how much of it has no counterpart yet.
struct Side {
  explicit Side(const Holding& own);
  Side(const Holding& whole, const ArenaPart& part);

  const Holding* holding;
  std::string name;                ///< As a sentence has it.
  std::vector<std::string> stems;  ///< Of its members, the last first.
  const Growth* growth;
  Integer count;  ///< Of allocations.
  Integer content;
  Integer left;
  const Side* partner = nullptr;  ///< The first that it was paired with.

  [[nodiscard]] const Site& site() const { return holding->site; }
  [[nodiscard]] bool is_copied() const { return !holding->copied_with.empty(); }
  [[nodiscard]] bool is_copied_with(const Side& host) const;
  [[nodiscard]] bool is_workspace() const;
};

/// A side as so many numbers. One without a type takes that of the other.
struct Counts {
  Counts(const Side& side, const Side& other);

  [[nodiscard]] Integer bytes_of(Integer numbers) const { return numbers * bytes / scalars_each; }
  [[nodiscard]] Integer data_of(Integer numbers) const {
    return numbers * data_bytes / scalars_each;
  }

  Integer bytes = 1;
  Integer data_bytes = 1;
  Integer scalars_each = 1;
  Integer elements = 0;
  Integer elements_each = 0;
  Integer scalars = 0;
  Integer scalars_left = 0;
};

struct Link {
  Side* gpu = nullptr;
  Side* cpu = nullptr;
  bool flows = false;
  std::size_t shared_names = 0;
  bool has_same_count = false;

  [[nodiscard]] bool is_joined() const { return flows || shared_names > 0; }
};

/// Counts that differ by a sixteenth at most are one count, with a halo or a rounded edge.
bool are_near(Integer one, Integer other);
/// Empty without evidence. The count alone is some only where `is_path`: the CPU's side is all that
/// a path holds, and not just what is copied.
std::optional<Link> link_of(Side& gpu, Side& cpu, bool is_path);
/// An arena comes apart, unless one of `others` stands for it as a whole.
std::vector<Side> sides_of(const std::vector<Holding>& own, const std::vector<Holding>& others);

}  // namespace vramfit::advice
