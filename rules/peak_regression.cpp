#include "rules/rule.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what =
        "A change raises a peak by more than the threshold, or makes a known peak unknown. It "
        "takes `--base` or `vramfit diff`.",
    .why =
        "Memory grows a little with each change, far from the allocation, until one day a card "
        "or an input that used to fit no longer does. The change that does it is the cheapest "
        "place to decide whether the growth is wanted.",
    .example =
        "// vramfit check --base origin/main\n"
        "constexpr int halo = 8;  // was 2\n",
    .fix =
        "Take the growth back, or accept it with `NOLINT(peak-regression)` on the line. "
        "`--regression-threshold` and `regression_threshold` in vramfit.toml set how much "
        "passes unremarked.",
    .limits =
        "The threshold is 5% and 1 MiB by default. Any growth counts after which the program no "
        "longer fits. Where inputs are open, the formulas are compared at the largest input that "
        "used to fit, and then the default run and the bounds. A program that is new, or whose "
        "base cannot be analysed, gives no finding."};

/// `changes::compare` reports it, since it takes two results.
void check(const RuleInput& /*in*/, Findings& /*out*/) {}

}  // namespace

extern const Rule peak_regression{.name = "peak-regression",
                                  .doc = doc,
                                  .check = check,
                                  .scope = Rule::Scope::Program,
                                  .needs_base = true};

}  // namespace vramfit
