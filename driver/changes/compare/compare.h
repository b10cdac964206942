#pragma once

// What a change does to memory. git/ reads the base revision and the edits since. compare/ pairs
// the programs, sites and findings of both sides, and measures each peak's growth by a `Yardstick`.
// blame/ undoes edits and analyses again, to find the line behind a new finding. accept/ applies
// `NOLINT` comments and baselines. A side is a list of summaries, of fresh results or of stored
// ones:
//
//   const auto programs = compare(read_results("base.json"), read_results("head.json"), {});
//   programs[0].summary;  // "this change raises the peak from 16.0 GiB to 24.0 GiB"
//   programs[0].sites;    // the allocations that differ, the largest difference first

#include "driver/changes/compare/growth.h"
#include "report/result/review.h"

namespace vramfit::changes {

/// The heads come first, in their order, and then the programs that are gone. Their findings say
/// whether they are new, and `peak-regression` is among them.
std::vector<ProgramReview> compare(const std::vector<ProgramSummary>& base,
                                   const std::vector<ProgramSummary>& head,
                                   const project::GrowthThreshold& threshold);

/// Says of each finding of `head` whether it is new. Returns the errors and warnings that are gone.
Findings mark_new(const Findings& base, Findings& head);

/// The figure whose growth brought a new finding about, if it is about a sum.
std::optional<Yardstick> yardstick_for(const Finding& finding, const ProgramReview& program,
                                       const project::GrowthThreshold& threshold);

}  // namespace vramfit::changes
