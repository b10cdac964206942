#pragma once

#include "analyzer/footprint/footprint.h"
#include "verifier/trace/trace_comparison.h"

// Puts what a trace measured in the place of what the analysis could not know. Both functions take
// a comparison without disagreements, against the plan of `footprint`.
namespace vramfit::verifier {

/// Gives each open size the one that its site was seen to ask for.
Footprint with_measured_sizes(Footprint footprint, const Comparison& comparison);

/// Has the traced requests for its events, beside the analysis's checks of limits. What the driver
/// and libraries take is the analysis's too, unless `total_is_open`. Sites keep their numbers, and
/// missed ones are added. Throws `InputError`.
Footprint with_measured_run(const Footprint& footprint, const Recording& recording,
                            const Comparison& comparison, bool total_is_open);

}  // namespace vramfit::verifier
