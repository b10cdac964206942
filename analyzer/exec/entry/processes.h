#pragma once

// `fork` returns a condition, and the paths on which that holds are the child's. So one pass follows
// every process, and the footprint is that of the one which uses the GPU.

#include <optional>
#include <set>
#include <vector>

#include "analyzer/exec/interpreter/outcome.h"

namespace vramfit {

class Processes {
 public:
  explicit Processes(Recorder& recorder) : recorder_(recorder) {}

  /// The condition that holds in the new child. Empty for a child's own child.
  std::optional<Expr> fork(const Facts& facts);
  [[nodiscard]] bool is_child(const Facts& facts) const;
  /// The runs with these facts use the GPU, or may.
  void note_use(const Facts& facts);
  /// Leaves in `outcome` the runs of the first process that uses the GPU. Returns a cause if others
  /// do too, since they would add to its memory.
  std::optional<CauseId> keep_gpu_user(Outcome& outcome) const;

 private:
  Recorder& recorder_;
  std::vector<Expr> children_;
  std::set<std::size_t> users_;  ///< Zero for the parent, and one more than its index for a child.
};

}  // namespace vramfit
