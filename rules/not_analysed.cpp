#include "rules/rule.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what =
        "GPU code in a named or changed file was not looked at: the file does not compile, a macro "
        "switches the code off, a changed allocation was not reached, or the run was stopped.",
    .why = "A check that saw nothing would otherwise look like one that found nothing.",
    .example =
        "#ifdef USE_CUDA  // vramfit check app.cpp -- -O2\n"
        "  cudaMalloc(&table, bytes);\n"
        "#endif\n",
    .fix =
        "Give the missing flags or headers: in a compile database, in a scenario, or after `--`. "
        "`exclude` in vramfit.toml leaves out files that are not to be checked.",
    .limits = "Code under `#if 0`, or for another system or vendor, is passed over in silence."};

/// The pipeline reports it, since what was not analysed has no footprint.
void check(const RuleInput& /*in*/, Findings& /*out*/) {}

}  // namespace

extern const Rule not_analysed{.name = "not-analysed", .doc = doc, .check = check};

}  // namespace vramfit
