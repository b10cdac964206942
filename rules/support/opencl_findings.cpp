#include "rules/support/opencl_findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "rules/support/breaches.h"
#include "rules/support/phrases.h"

namespace vramfit {
namespace {

/// The site of the request that follows the check, which knows the buffer's name.
const Site& creation_of(const RuleInput& in, const LimitCheck& check) {
  const Site& checked = in.footprint.sites.at(check.site);
  for (const Allocation& request : in.footprint.allocations) {
    const Site& site = in.footprint.sites[request.site];
    if (std::ranges::equal(site.path, checked.path, {}, &Frame::where, &Frame::where)) return site;
  }
  return checked;
}

std::string limit_note(const DeviceProfile& device) {
  const Figure& limit = device.opencl.largest_buffer;
  std::string note = fmt::format(
      "the limit is `CL_DEVICE_MAX_MEM_ALLOC_SIZE` ({}), and holds however much of the card's {} "
      "is free",
      to_string(limit.origin), to_string(device.memory.bytes));
  if (limit.low != limit.high)
    note += fmt::format("; cards of this model allow {}", to_string({limit.low, limit.high}));
  return note;
}

Finding about_buffer(const RuleInput& in, const Breach& breach) {
  const DeviceProfile& device = in.target.device;
  const Figure& limit = device.opencl.largest_buffer;
  const Site& site = creation_of(in, breach.check);
  const Range range = breach.check.each.range();
  const Bytes bytes(range.low);
  const bool is_near = breach.degree == Breach::Degree::Possible;
  const bool proven = breach.degree == Breach::Degree::Certain;
  const char* bound = range.single() ? "" : "at least ";
  Finding finding{
      .severity = proven    ? Severity::Error
                  : is_near ? Severity::Note
                            : Severity::Warning,
      .where = site.where,
      .message = fmt::format("{} asks for {}{} at once, and OpenCL allows one buffer {}{} on {}",
                             subject(site), bound, to_string(bytes), is_near ? "only about " : "",
                             to_string(limit.bytes), device.name),
      .names = names_of(site),
      .label = fmt::format("{}{} bytes", bound, bytes.count()),
      .notes = {limit_note(device),
                "by the standard a larger request fails with `CL_INVALID_BUFFER_SIZE`; NVIDIA's "
                "driver granted larger ones on an H100 (measured), and others do not"},
      .help = fmt::format(
          "split it into {} buffers or more, sized by what `clGetDeviceInfo` reports{}",
          to_string(ceil_div(range.low, std::max<Integer>(limit.low.count(), 1)).number()),
          larger_card_advice(in))};
  if (!site.size_text.empty())
    finding.label = fmt::format("`{}` is {}", site.size_text, finding.label);
  if (range.low > INT64_MAX) finding.help = "check how the size is computed: it is negative";
  add_path(site, finding.related);
  return finding;
}

}  // namespace

Findings oversized_opencl_buffers(const RuleInput& in) {
  Findings findings;
  const Bytes surely_allowed = in.target.device.opencl.largest_buffer.low;
  for (const Breach& breach : in.estimate.breaches) {
    if (breach.check.kind == LimitCheck::Kind::OpenClBuffer &&
        lowest_bytes(breach.check.each) > surely_allowed)
      findings.push_back(about_buffer(in, breach));
  }
  return findings;
}

Findings oversized_opencl_groups(const RuleInput& in) {
  Findings findings;
  for (const Breach& breach : likely_breaches(in, {LimitCheck::Kind::OpenClLocal})) {
    const LimitCheck& check = breach.check;
    Finding finding = finding_for(in, breach, "", "");
    finding.message = fmt::format("{} needs {} of local memory per work-group, and may have {}",
                                  check.kernel.empty() ? "a kernel" : "`" + check.kernel + "`",
                                  in_exact_bytes(lowest_bytes(check.least)),
                                  in_exact_bytes(Bytes(check.limit.range().high)));
    if (!check.kernel.empty()) finding.names = {check.kernel};
    finding.label = "the sum of its `__local` arguments";
    finding.notes = {fmt::format("the limit is `CL_DEVICE_LOCAL_MEM_SIZE` of {} (documented)",
                                 in.target.device.name)};
    finding.help = "use smaller tiles or work-groups";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace vramfit
