#include <fmt/format.h>

#include "rules/support/breaches.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "The size of the device heap is set after a kernel that uses the heap was launched.",
    .why =
        "The first such launch creates the heap. After that `cudaDeviceSetLimit` fails with "
        "`cudaErrorInvalidValue`, even for the same size, and the heap stays as it is.",
    .example =
        "build_lists<<<1, 256>>>();  // calls malloc\n"
        "cudaDeviceSetLimit(cudaLimitMallocHeapSize, 256 << 20);\n",
    .fix = "Set the limit once, before the first launch, or after `cudaDeviceReset`.",
    .limits =
        "A kernel counts as using the heap if any path through it calls `malloc`, `free`, `new` "
        "or `delete`. One whose only such calls the compiler removes may give a false finding."};

void check(const RuleInput& in, Findings& out) {
  for (const Breach& breach : likely_breaches(in, {LimitCheck::Kind::LateHeapLimit})) {
    const LimitCheck& check = breach.check;
    Finding finding = finding_for(in, breach, "", "this launch creates the heap");
    finding.message =
        fmt::format("the heap limit is set{} after a kernel has used the heap, which keeps its {}",
                    check.each.constant() ? " to " + to_string(lowest_bytes(check.each)) : "",
                    check.held.constant() ? to_string(lowest_bytes(check.held)) : "size");
    finding.label = "fails with `cudaErrorInvalidValue`";
    finding.notes = {"the limit is fixed by the first launch that uses the heap (documented)"};
    finding.help = "set the limit once, before that launch";
    out.push_back(std::move(finding));
  }
}

}  // namespace

extern const Rule heap_limit_too_late{.name = "heap-limit-too-late", .doc = doc, .check = check};

}  // namespace vramfit
