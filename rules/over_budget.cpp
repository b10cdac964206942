#include <fmt/format.h>

#include "rules/support/phrases.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "The total on one GPU passes the limit that `--budget` sets.",
    .why =
        "A card that is shared, or a smaller one in production, leaves a program less than the "
        "target has. A budget stops a change before it takes that room.",
    .example =
        "// vramfit check solver.cu --budget 8GiB\n"
        "cudaMalloc(&u, 8ull << 30);  // the context comes on top\n",
    .fix = "Shrink or free the buffers that are live at the peak, or raise the budget.",
    .limits =
        "The total includes the context and rounding, and no managed or pinned memory. An error "
        "means that every successful run passes the budget, and a warning that some run may. A "
        "total without an upper bound gives no finding, and never the verdict `fits`."};

void check(const RuleInput& in, Findings& out) {
  if (!in.target.budget) return;
  const Bytes budget = *in.target.budget;
  const auto [needed, amount] = need_of(in.estimate.total, budget, in.estimate.open_ended);
  if (needed <= budget) return;
  const bool surely = in.estimate.total.min > budget;
  Finding finding{.severity = surely ? Severity::Error : Severity::Warning,
                  .message = fmt::format("total of {} {} the budget of {} by {}", amount,
                                         surely ? "exceeds" : "may exceed", to_string(budget),
                                         to_string(needed - budget)),
                  .notes = {"the limit is --budget (configured)"},
                  .help = fmt::format("hold {} less at the peak", to_string(needed - budget)),
                  .about_peak = true};
  point_at_largest(in, largest_first(in.estimate.live), finding);
  out.push_back(std::move(finding));
}

}  // namespace

extern const Rule over_budget{.name = "over-budget",
                              .doc = doc,
                              .check = check,
                              .scope = Rule::Scope::Program,
                              .limit = Rule::Limit::Budget,
                              .needs_only_amounts = true};

}  // namespace vramfit
