#include <fmt/format.h>

#include <algorithm>

#include "rules/support/breaches.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "A thread block needs more shared memory than its kernel may have.",
    .why =
        "Static and dynamic shared memory together may take 48 KiB. A kernel can opt in to more "
        "dynamic memory, up to a limit of the card. Past either limit the launch fails with "
        "`cudaErrorInvalidValue`, and the kernel never runs.",
    .example = "reduce<<<blocks, 256, 64 * 1024>>>(data);\n",
    .fix =
        "Call `cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)` "
        "before the launch, for each instance of a template; or use smaller tiles.",
    .limits =
        "An opt-in holds for one GPU, until it is reset. One that the driver refuses is an error "
        "only if the program then gives up. Kernels from modules that are loaded at run time are "
        "not checked. An OpenCL kernel's own `__local` variables give no finding, and past the "
        "limit no `fits`."};

std::string advice_for(const RuleInput& in, const LimitCheck& check) {
  const auto& properties = in.target.device.properties;
  const auto most = properties.find("sharedMemPerBlockOptin");
  const Bytes needed = lowest_bytes(check.least);
  if (most != properties.end() && needed > Bytes(most->second)) {
    return fmt::format("use smaller tiles: a block on {} can have at most {}",
                       in.target.device.name, in_exact_bytes(Bytes(most->second)));
  }
  if (lowest_bytes(check.each) > Bytes(check.limit.range().high))
    return "make the arrays `extern __shared__`, and opt in to their size with "
           "`cudaFuncSetAttribute`";
  return fmt::format(
      "before the launch, call `cudaFuncSetAttribute` on `{}` with "
      "`cudaFuncAttributeMaxDynamicSharedMemorySize` and {}",
      check.kernel, (needed - lowest_bytes(check.each)).count());
}

Finding about_kernel(const RuleInput& in, const Breach& breach, std::string_view memory) {
  const LimitCheck& check = breach.check;
  Finding finding = finding_for(in, breach, "the kernel", "it opts in to its limit here");
  finding.message =
      fmt::format("{} {} {} of {}, and may have {}",
                  check.kernel.empty() ? "a kernel" : "`" + check.kernel + "`",
                  check.kind == LimitCheck::Kind::SharedOptIn ? "opts in to" : "needs",
                  in_exact_bytes(lowest_bytes(check.least)), memory,
                  in_exact_bytes(Bytes(check.limit.range().high)));
  if (!check.kernel.empty()) finding.names = {check.kernel};
  return finding;
}

void check(const RuleInput& in, Findings& out) {
  const std::vector<Breach> breaches =
      likely_breaches(in, {LimitCheck::Kind::Shared, LimitCheck::Kind::SharedOptIn});
  for (const Breach& breach : breaches) {
    const LimitCheck& check = breach.check;
    const auto is_its_launch = [&](const Breach& other) {
      return other.check.kind == LimitCheck::Kind::Shared && other.check.kernel == check.kernel;
    };
    if (breach.is_survived && std::ranges::any_of(breaches, is_its_launch)) continue;
    const Bytes needed = lowest_bytes(check.least);
    const Bytes fixed = lowest_bytes(check.each);
    Finding finding = about_kernel(in, breach, "shared memory per block");
    finding.label =
        fmt::format("{} static and {} dynamic", to_string(fixed), to_string(needed - fixed));
    finding.notes = {
        check.earlier != 0
            ? "the limit is the kernel's static memory and what it opted in to"
            : fmt::format("the limit is that of {} (documented)", in.target.device.name)};
    if (breach.is_survived)
      finding.notes.emplace_back("the call fails, and the kernel keeps the limit that it had");
    finding.help = advice_for(in, check);
    out.push_back(std::move(finding));
  }
  for (const Breach& breach : likely_breaches(in, {LimitCheck::Kind::OpenClLocal})) {
    Finding finding = about_kernel(in, breach, "local memory per work-group");
    finding.label = "the sum of its `__local` arguments";
    finding.notes = {fmt::format("the limit is `CL_DEVICE_LOCAL_MEM_SIZE` of {} (documented)",
                                 in.target.device.name)};
    finding.help = "use smaller tiles or work-groups";
    out.push_back(std::move(finding));
  }
}

}  // namespace

extern const Rule shared_memory_limit{
    .name = "shared-memory-limit", .doc = doc, .check = check, .scope = Rule::Scope::Device};

}  // namespace vramfit
