#include <fmt/format.h>

#include <set>

#include "analyzer/advice/arenas.h"
#include "rules/support/leak_groups.h"
#include "rules/support/phrases.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "A buffer is released twice, by another family's call, or through the wrong pointer.",
    .why =
        "A CUDA call then fails with `cudaErrorInvalidValue` and the buffer stays, or it releases "
        "a newer buffer at the same address. `free` and `delete` corrupt the host's heap.",
    .example =
        "cudaMallocHost(&staging, bytes);\n"
        "cudaFree(staging);  // needs cudaFreeHost\n",
    .fix =
        "Pair `cudaMalloc` and `cudaMallocManaged` with `cudaFree`, `cudaMallocHost` and "
        "`cudaHostAlloc` with `cudaFreeHost`, and `malloc` with `free`. Give each buffer one "
        "owner: a class that frees in its destructor must not be copied.",
    .limits =
        "A warning means that the fault lies on only some of the paths to the call. Pointers "
        "that the analysis lost sight of, library handles, and faults that concern only the "
        "host's own heap are not checked."};

std::string bytes_of(const Allocation& request) {
  const auto bytes = request.bytes.constant();
  return bytes ? fmt::format(" ({})", to_string(Bytes(*bytes))) : "";
}

Finding describe(const RuleInput& in, const FailedRelease& failed) {
  const Allocation& request = in.footprint.allocations[failed.release.id];
  const Site& taken = in.footprint.sites[request.site];
  const Site& site = in.footprint.sites[failed.release.site];
  const std::string buffer = subject(taken, in.footprint) + bytes_of(request);
  Finding finding{.severity = failed.certain ? Severity::Error : Severity::Warning,
                  .where = site.where,
                  .names = names_of(taken)};
  if (failed.earlier) {
    finding.message = fmt::format("{} {} released twice", buffer, failed.certain ? "is" : "may be");
    finding.help = "give the buffer one owner, or set the pointer to null after the first release";
    finding.related.push_back({in.footprint.sites[*failed.earlier].where, "first released here"});
  } else {
    const std::string_view used = release_call(failed.release.family);
    finding.message = fmt::format("{} comes from `{}` and is released by {}", buffer, taken.call,
                                  release_text(used));
    finding.names.push_back(taken.call);
    if (!used.empty()) finding.names.emplace_back(used);
    const std::string_view right = release_call(request.family, request.api, taken);
    finding.help = fmt::format("release it with {}", release_text(right));
    finding.remedy = {Remedy::Kind::ReplaceCall, site.where, std::string(right),
                      advice::last_member(taken.title())};
  }
  finding.related.push_back({taken.where, "allocated here"});
  add_path(site, finding.related);
  return finding;
}

Finding describe(const RuleInput& in, const StrayRelease& stray) {
  const Site& site = in.footprint.sites[stray.site];
  Finding finding{.severity = stray.certain ? Severity::Error : Severity::Warning,
                  .where = site.where,
                  .names = {site.call}};
  const std::string given =
      fmt::format("`{}` {} given", site.call, stray.certain ? "is" : "may be");
  if (stray.allocation) {
    const Allocation& request = in.footprint.allocations[*stray.allocation];
    const Site& taken = in.footprint.sites[request.site];
    finding.message = fmt::format("{} a pointer {} bytes into {}{}", given, to_string(stray.offset),
                                  subject(taken, in.footprint), bytes_of(request));
    for (std::string& name : names_of(taken)) finding.names.push_back(std::move(name));
    finding.help = "release the buffer once, through the pointer that its allocation gave";
    finding.related.push_back({taken.where, "allocated here"});
  } else {
    finding.message = fmt::format("{} memory that {} did not allocate", given,
                                  in.estimate.opencl ? "OpenCL" : "CUDA");
    finding.help = "use `free` after `malloc`, `delete` after `new`, and nothing for a variable";
  }
  add_path(site, finding.related);
  return finding;
}

void check(const RuleInput& in, Findings& out) {
  std::set<Location> seen;
  const auto is_new = [&](SiteId site) {
    return seen.insert(in.footprint.sites[site].where).second;
  };
  for (const FailedRelease& failed : in.lifetimes.failed_releases) {
    const Family family = in.footprint.allocations[failed.release.id].family;
    const bool is_handle = family == Family::Handle || is_driver_object(family);
    if (!is_handle && is_new(failed.release.site)) out.push_back(describe(in, failed));
  }
  for (const StrayRelease& stray : in.footprint.stray_releases) {
    if (is_new(stray.site)) out.push_back(describe(in, stray));
  }
}

}  // namespace

extern const Rule mismatched_free{
    .name = "mismatched-free", .doc = doc, .check = check, .trials = Rule::Trials::All};

}  // namespace vramfit
