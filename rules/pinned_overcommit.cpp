#include <fmt/format.h>

#include "analyzer/estimate/verdict.h"
#include "rules/support/phrases.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "Page-locked host memory passes what the host allows, or what is known to have failed.",
    .why =
        "`cudaHostAlloc` and `cudaHostRegister` then fail with \"out of memory\", although the "
        "card is empty and RAM may be too. Windows and WSL stop far below the size of RAM.",
    .example =
        "cudaHostAlloc(&projections, 17ull << 30, 0);\n"
        "cudaHostAlloc(&volume, 33ull << 30, 0);  // 50 GiB, on Windows with 128 GiB\n",
    .fix =
        "Keep the data in ordinary memory and copy it through a small pinned buffer. Splitting a "
        "buffer helps only where the total is within its limit and one buffer is not.",
    .limits =
        "An error means that every successful run pins more than `--host-memory` or "
        "`--pinned-limit`. The limits for Windows and WSL come from users' reports and give "
        "warnings. Without either option, Windows is trusted with 6 GiB, and Linux with as much "
        "as its GPUs have or 16 GiB. Other processes are not counted."};

/// Users report that larger buffers take much longer to pin on Windows.
constexpr Bytes slow_buffer(9'000'000'000);
constexpr const char* use_staging =
    "keep the data in ordinary memory, and copy it through a small pinned buffer";

bool is_ram_assumed(const Target& target) {
  return !target.host_memory && !target.pinned_limit && !target.device.pinned_limit &&
         target.os != Os::Wsl;
}

std::string limit_note(const Target& target, const Figure& limit) {
  const std::string origin(to_string(limit.origin));
  if (is_ram_assumed(target)) {
    return fmt::format("the host's RAM is not given, and {} ({})",
                       target.os == Os::Windows
                           ? "some Windows machines have refused more"
                           : "is taken to be that of its GPUs, or 16 GiB if that is more",
                       origin);
  }
  if (limit.bytes == target.pinned_limit) return "the limit is --pinned-limit (" + origin + ")";
  if (limit.bytes == target.host_memory)
    return "the limit is all of --host-memory (" + origin + ")";
  if (target.device.pinned_limit) return "the limit is the device profile's (" + origin + ")";
  return fmt::format("{} ({}); --pinned-limit gives your own figure",
                     target.os == Os::Wsl
                         ? "WSL has stopped at 0.5 to 1 GB"
                         : "Windows has stopped at a quarter of RAM, however it was split",
                     origin);
}

Finding located(const RuleInput& in, const std::vector<Buffer>& buffers) {
  const Site& largest = in.footprint.sites[buffers.front().site];
  Finding finding{.severity = Severity::Warning, .where = largest.where};
  for (const Buffer& buffer : buffers) {
    const Site& site = in.footprint.sites[buffer.site];
    finding.related.push_back(
        {site.where,
         fmt::format("{} pins {} at once", subject(site, in.footprint), to_string(buffer.bytes))});
  }
  add_path(largest, finding.related);
  return finding;
}

Finding about_total(const RuleInput& in, const std::vector<Buffer>& buffers, const Need& total,
                    const Figure& limit) {
  const bool proven = pinned_surely_fails(in.estimate, in.target);
  const bool assumed = is_ram_assumed(in.target);
  Finding finding = located(in, buffers);
  if (proven) finding.severity = Severity::Error;
  finding.message =
      fmt::format("pinned memory of {} {} the {} that the host {} by {}", total.text,
                  proven ? "exceeds" : "may exceed", to_string(limit.bytes),
                  assumed ? "is taken to allow" : "allows", to_string(total.bytes - limit.bytes));
  finding.notes = {limit_note(in.target, limit)};
  finding.help = assumed ? fmt::format("give --host-memory or --pinned-limit, or {}", use_staging)
                         : fmt::format("{}; smaller buffers would not help", use_staging);
  return finding;
}

Finding about_buffer(const RuleInput& in, const Buffer& buffer,
                     const std::optional<Figure>& limit) {
  const Site& site = in.footprint.sites[buffer.site];
  const bool may_fail = limit && buffer.bytes.min > limit->bytes;
  Finding finding{
      .severity = may_fail ? Severity::Warning : Severity::Note,
      .message = fmt::format(
          "{} pins {} in one buffer, {}", subject(site, in.footprint), to_string(buffer.bytes.min),
          may_fail ? "and Windows may refuse more than " + to_string(limit->bytes)
                   : "which is slow on Windows"),
      .notes = {may_fail
                    ? "one buffer has stopped at 7.1 of 32 GB, at 11 of 128 GB with four GPUs, "
                      "and at 6 with eight (reported)"
                    : "splitting a buffer of 17 GB nearly halved the time (reported)"},
      .help = fmt::format("split it into buffers of at most {}",
                          to_string(may_fail ? std::min(limit->bytes, slow_buffer) : slow_buffer))};
  return about_site(site, std::move(finding));
}

void check(const RuleInput& in, Findings& out) {
  const std::vector<Buffer> buffers = largest_requests(in, Space::Pinned);
  if (buffers.empty()) return;
  if (const std::optional<Figure> limit = pinned_limit(in.target)) {
    const Need total = need_of(in.estimate.pinned.bytes, limit->bytes, in.estimate.open_ended);
    if (total.bytes > limit->bytes) return out.push_back(about_total(in, buffers, total, *limit));
  }
  if (in.target.os != Os::Windows) return;
  const std::optional<Figure> buffer_limit = pinned_block_limit(in.target);
  for (const Buffer& buffer : buffers) {
    if (buffer.bytes.min > slow_buffer || (buffer_limit && buffer.bytes.min > buffer_limit->bytes))
      out.push_back(about_buffer(in, buffer, buffer_limit));
  }
}

}  // namespace

extern const Rule pinned_overcommit{.name = "pinned-overcommit",
                                    .doc = doc,
                                    .check = check,
                                    .scope = Rule::Scope::Program,
                                    .limit = Rule::Limit::Pinned,
                                    .needs_only_amounts = true};

}  // namespace vramfit
