#include <fmt/format.h>

#include "rules/support/breaches.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "The `__constant__` variables of one module take more than 64 KiB.",
    .why =
        "Each file has one bank of constant memory, and with `-rdc=true` all files share one. "
        "The build then fails, in the second case only when the device code is linked.",
    .example =
        "__constant__ float weights[9000];  // a.cu\n"
        "__constant__ float biases[9000];   // b.cu, linked with -rdc=true\n",
    .fix = "Make the largest table `__device__ const`, or pass it to the kernel in a buffer.",
    .limits =
        "Padding and the compiler's own constants are not counted. Variables that no kernel uses "
        "count, though the linker may drop them."};

void check(const RuleInput& in, Findings& out) {
  for (const ConstantBank& bank : in.estimate.overfull_banks) {
    const StaticData& largest = bank.variables.front();
    Finding finding{
        .severity = Severity::Error,
        .where = largest.where,
        .message = fmt::format("constant memory of {} exceeds the limit of {}",
                               in_exact_bytes(bank.bytes), in_exact_bytes(bank.limit)),
        .label = fmt::format("`{}` takes {}", largest.name, in_exact_bytes(Bytes(largest.bytes))),
        .notes = {largest.module.empty()
                      ? "files whose device code is linked together share the limit (documented)"
                      : fmt::format("the limit is for all of {} (documented)", largest.module)},
        .help = fmt::format("move at least {} to `__device__` memory",
                            in_exact_bytes(bank.bytes - bank.limit))};
    for (const StaticData& other : std::span(bank.variables).subspan(1)) {
      finding.related.push_back({other.where, fmt::format("`{}` takes {}", other.name,
                                                          in_exact_bytes(Bytes(other.bytes)))});
    }
    out.push_back(std::move(finding));
  }
}

}  // namespace

extern const Rule constant_memory_limit{
    .name = "constant-memory-limit", .doc = doc, .check = check};

}  // namespace vramfit
