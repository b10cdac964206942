#include <fmt/format.h>

#include "analyzer/advice/steps.h"
#include "rules/support/phrases.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "Device memory is allocated, and no launch, copy or library call ever reaches it.",
    .why =
        "It counts towards the peak like any other buffer. Such buffers are often left behind by "
        "a feature that was removed or is switched off.",
    .example =
        "cudaMalloc(&debug, n * sizeof(float));\n"
        "cudaMalloc(&field, n * sizeof(float));\n"
        "step<<<blocks, threads>>>(field, n);\n",
    .fix = "Remove the allocation, or make it under the condition under which it is used.",
    .limits =
        "It is a note, for buffers of 1 MiB or more, and holds for the arguments that were given. "
        "A buffer counts as used once a pointer to it reaches any GPU call or goes where the "
        "analysis cannot follow. Managed and page-locked memory are not judged, and nothing is "
        "where some code was not followed. In a library, what a function hands over is in use, but "
        "for a "
        "private member that no method reads."};

constexpr Integer least_bytes = mib;

void check(const RuleInput& in, Findings& out) {
  const advice::Schedule schedule(in.footprint);
  for (const advice::Step& step : advice::removals(schedule)) {
    Range bytes = Range::of(0);
    for (const advice::Edit& edit : step.edits) {
      const Range own = schedule.request(edit.id).bytes.range();
      if (own.high > bytes.high) bytes = own;
    }
    if (bytes.high < least_bytes) continue;
    const bool repeats = step.edits.size() > 1;
    Finding finding{.where = step.where,
                    .message = fmt::format("{} is allocated and never used",
                                           subject(step.buffer, in.footprint)),
                    .names = names_of(step.buffer),
                    .label = bytes.single() ? fmt::format("takes {}{}", to_string(Bytes(bytes.low)),
                                                          repeats ? " each time" : "")
                                            : "",
                    .help = "remove it, or allocate it only where it is needed"};
    add_path(step.buffer, finding.related);
    out.push_back(std::move(finding));
  }
}

}  // namespace

extern const Rule unused_allocation{
    .name = "unused-allocation", .doc = doc, .check = check, .trials = Rule::Trials::All};

}  // namespace vramfit
