#include <fmt/format.h>

#include "rules/support/breaches.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "The program asks for a larger device heap than the driver grants.",
    .why =
        "`cudaDeviceSetLimit` returns `cudaSuccess` for any heap size, but grants at most "
        "17,681,179,680 bytes. Kernels then run out of heap long before the program expects.",
    .example = "cudaDeviceSetLimit(cudaLimitMallocHeapSize, 24ull << 30);  // gets 16.5 GiB\n",
    .fix =
        "Take large tables with `cudaMalloc` and pass them to the kernel. Read the limit back "
        "with `cudaDeviceGetLimit`.",
    .limits =
        "The figure was measured on an H100 and an H200 and reported for a V100; it is taken to "
        "hold for every card. The rule does not ask whether the kernels need the rest: "
        "`heap-exhaustion` does."};

void check(const RuleInput& in, Findings& out) {
  for (const Breach& breach : likely_breaches(in, {LimitCheck::Kind::HeapClamp})) {
    const Bytes granted = lowest_bytes(breach.check.limit);
    Finding finding = finding_for(in, breach, "", "");
    finding.severity = Severity::Warning;
    finding.message = fmt::format("a device heap of {} is asked for, and the driver grants {}",
                                  to_string(lowest_bytes(breach.check.least)), to_string(granted));
    finding.label = "returns `cudaSuccess` all the same";
    finding.notes = {fmt::format("the heap stops at {} bytes (measured on an H100 and an H200)",
                                 granted.count())};
    finding.help = "take the large buffers with `cudaMalloc`, and pass them to the kernel";
    out.push_back(std::move(finding));
  }
}

}  // namespace

extern const Rule heap_limit_clamped{
    .name = "heap-limit-clamped", .doc = doc, .check = check, .scope = Rule::Scope::Device};

}  // namespace vramfit
