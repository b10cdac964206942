#include "rules/rule.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what =
        "A change makes one allocation larger, or adds one to an existing function, by more than "
        "the threshold. It takes `--base`, and no peak need be known.",
    .why =
        "A library has no peak of its own, and that of a large application is often unknown. The "
        "sizes that a function asks for can be compared all the same, and each of its callers pays "
        "for the difference.",
    .example =
        "// vramfit check --changed --base origin/main\n"
        "cudaMalloc(&scratch, 4 * rows * sizeof(float));  // was rows * sizeof(float)\n",
    .fix =
        "Take the growth back, or accept it with `NOLINT(allocation-growth)` on the line. The "
        "threshold is that of `peak-regression`.",
    .limits =
        "The sizes are compared as formulas, at values of their inputs from small to large. One "
        "that grows at some values and shrinks at others gives no finding. Nor does a buffer that takes "
        "the place of others, or one that `peak-regression` already names."};

/// The pipeline reports it, since it takes two revisions.
void check(const RuleInput& /*in*/, Findings& /*out*/) {}

}  // namespace

extern const Rule allocation_growth{
    .name = "allocation-growth", .doc = doc, .check = check, .needs_base = true};

}  // namespace vramfit
