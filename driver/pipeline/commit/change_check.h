#pragma once

// Checks the functions that a change reaches, one by one, whether or not a program's peak is known.
// It compiles the few files that hold them, on both sides, and reports what has grown, the faults
// that are new, and the changed allocations that it could not see.

#include "driver/pipeline/base_comparison.h"
#include "driver/pipeline/commit/change_scope.h"

namespace vramfit::pipeline {

struct ChangeContext {
  const Request& request;
  Repository& repository;
  changes::ChangeReach& reach;
  const BaseComparison* base;  ///< Null where there is none.
  Monitor& monitor;
};

/// Adds the findings to the results of `head` that hold their files. Any other file gets a result
/// of its own.
void check_change(const ChangeContext& context, Analysed& head);

}  // namespace vramfit::pipeline
