#include <fmt/format.h>

#include <map>

#include "analyzer/estimate/verdict.h"
#include "rules/support/opencl_findings.h"
#include "rules/support/phrases.h"
#include "rules/support/refusals.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what =
        "One request is larger than all that the card has free, or than OpenCL allows one buffer.",
    .why =
        "It fails even on an idle card, so freeing other buffers cannot help. Such a size often "
        "grows with the square of an input, or comes from a negative number. OpenCL also limits "
        "each buffer, to `CL_DEVICE_MAX_MEM_ALLOC_SIZE`: on NVIDIA's cards, a quarter of the "
        "memory.",
    .example =
        "size_t n = 160000;\n"
        "cudaMalloc(&distances, n * n * sizeof(float));  // 95.4 GiB\n",
    .fix =
        "Compute the buffer in tiles or batches that fit, or check how its size comes about. In "
        "OpenCL, several smaller buffers may hold the same data.",
    .limits =
        "An error means that every successful run makes such a request. A warning means that "
        "some run may, that only the largest cards of the model would do, that the run without "
        "arguments does, or that the program goes on without the memory. A size that "
        "only an integer's width bounds gives no finding. Managed memory is not counted, "
        "since it may be larger than the card. Passing OpenCL's limit is a warning, since NVIDIA's "
        "driver may not enforce it, and an error where a device profile sets it."};

Finding describe(const RuleInput& in, const Request& request) {
  const DeviceProfile& device = in.target.device;
  const Site& site = in.footprint.sites.at(request.site);
  const auto cannot_fit = [&](Bytes bytes) {
    return fit_of(bytes + device.context.bytes, device) == Fit::SurelyNot;
  };
  const Bytes in_every_run = in.estimate.largest_request;
  const bool proven = cannot_fit(in_every_run) &&
                      (cannot_fit(request.surest) || request.meaningful == in_every_run);
  const bool known = request.surest == request.meaningful;
  Finding finding{
      .severity = proven ? Severity::Error : Severity::Warning,
      .message = fmt::format("{} {} {}{} at once, and {} has {} free", subject(site, in.footprint),
                             proven ? "asks for" : "may ask for", known ? "" : "up to ",
                             to_string(request.meaningful), device.name,
                             to_string(capacity(device) - device.context.bytes)),
      .label = fmt::format("{}{} bytes", known ? "" : "up to ", request.meaningful.count()),
      .notes = {memory_note(device)},
      .help = "work on it in pieces" + larger_card_advice(in)};
  if (!site.size_text.empty())
    finding.label = fmt::format("`{}` is {}", site.size_text, finding.label);
  if (request.surest.count() > INT64_MAX) {
    finding.help = fmt::format("check how the size is computed: as a signed number it is {}",
                               static_cast<std::int64_t>(request.surest.count()));
  }
  return about_site(site, std::move(finding));
}

void check(const RuleInput& in, Findings& out) {
  const Bytes limit = capacity(in.target.device) - in.target.device.context.bytes;
  // One line that is reached in several ways is one cause.
  std::map<Location, Request> largest;
  for (const Request& request : in.estimate.requests) {
    if (request.meaningful <= limit ||
        (in.footprint.fills_card && survives_refusal(in.footprint, request.site)))
      continue;
    Request& kept = largest[in.footprint.sites.at(request.site).where];
    if (request.meaningful > kept.meaningful) kept = request;
  }
  for (Finding& finding : oversized_opencl_buffers(in)) {
    if (!largest.contains(finding.where)) out.push_back(std::move(finding));
  }
  for (const auto& [where, request] : largest) out.push_back(describe(in, request));
  add_refusals(in, Shortage::LargerThanCard, out);
}

}  // namespace

extern const Rule allocation_too_large{.name = "allocation-too-large",
                                       .doc = doc,
                                       .check = check,
                                       .scope = Rule::Scope::Device,
                                       .needs_only_amounts = true};

}  // namespace vramfit
