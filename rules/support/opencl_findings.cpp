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
      .message = fmt::format("{} asks for {}{} at once, and OpenCL allows one buffer {}{} on {}",
                             subject(site, in.footprint), bound, to_string(bytes),
                             is_near ? "only about " : "", to_string(limit.bytes), device.name),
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
  return about_site(site, std::move(finding));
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

}  // namespace vramfit
