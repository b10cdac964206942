#pragma once

// Who can still reach an allocation when a library's function has returned.

#include <llvm/ADT/DenseMap.h>

#include "analyzer/exec/memory/state.h"
#include "analyzer/exec/trial.h"

namespace vramfit {

class Machine;

/// For each object that `roots` lead to, the condition under which they do. Where that is too
/// intricate, it is taken to hold.
llvm::DenseMap<ObjectId, Expr> reach_conditions(const State& state, std::span<const Value> roots,
                                                Values& values);

/// Adds the place of each allocation that the object of `type` at `pointer` leads to. `start` is
/// the object's own.
void find_holders(Machine& machine, const State& state, Value pointer, const std::string& type,
                  const HeldAt& start, std::vector<HeldAt>& found);

}  // namespace vramfit
