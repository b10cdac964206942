#pragma once

#include "driver/changes/compare/growth.h"
#include "report/result/review.h"

namespace vramfit::changes {

/// The heads come first, in their order, and then the programs that are gone. Their findings say
/// whether they are new, and `peak-regression` is among them.
std::vector<ProgramReview> compare(const std::vector<ProgramOutline>& base,
                                   const std::vector<ProgramOutline>& head,
                                   const project::GrowthThreshold& threshold);

/// The figure whose growth brought a new finding about, if it is about a sum.
std::optional<Yardstick> yardstick_for(const Finding& finding, const ProgramReview& program,
                                       const project::GrowthThreshold& threshold);

}  // namespace vramfit::changes
