#pragma once

#include "analyzer/estimate/estimate.h"
#include "analyzer/plan/plan.h"

namespace vramfit::plan {

/// What is not known is taken at its most for a program that fits, and at its least for any other,
/// so that the run bears the verdict out.
Plan make_plan(const Footprint& footprint, const Estimate& estimate, const Target& target);

}  // namespace vramfit::plan
