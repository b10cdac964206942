#pragma once

// `fork` returns a condition, and the paths on which that holds are the child's. So one pass
// follows every process, and the footprint is that of the one which uses the GPU.

#include <optional>
#include <set>
#include <vector>

#include "analyzer/exec/interpreter/outcome.h"

namespace vramfit {

class Processes {
 public:
  /// `chosen` outlasts the pass. Unless it is zero, that child is the only process to be followed,
  /// or the parent where no child has that number.
  Processes(Recorder& recorder, std::size_t& chosen) : recorder_(recorder), chosen_(chosen) {}

  /// The condition that holds in the new child. Empty for a child's own child.
  std::optional<Expr> fork(Facts& facts);
  [[nodiscard]] bool is_child(const Facts& facts) const;
  /// The runs with these facts use the GPU, or may.
  void note_use(const Facts& facts);
  /// Leaves in `outcome` the runs of the first process that uses the GPU. Returns a cause if others
  /// do too, since they would add to its memory.
  std::optional<CauseId> keep_gpu_user(Outcome& outcome) const;

  /// Returns whether the next pass follows one process alone. Its runs then merge with no others.
  bool choose_for_next_pass();

 private:
  Recorder& recorder_;
  std::size_t& chosen_;
  std::vector<Expr> children_;
  std::set<std::size_t> users_;  ///< Zero for the parent, and one more than its index for a child.
};

}  // namespace vramfit
