#include <fmt/format.h>

#include <set>

#include "analyzer/estimate/verdict.h"
#include "rules/support/leak_groups.h"
#include "rules/support/phrases.h"
#include "rules/support/refusals.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "A loop keeps one more buffer per iteration, until the card is full.",
    .why =
        "The program still has its pointers and may free them all at the end, so a leak checker "
        "sees nothing. Memory use depends on how long it runs, and not on the size of the problem.",
    .example =
        "while (next_request(&w, &h)) {\n"
        "  float*& crop = cache[{w, h}];\n"
        "  if (!crop) cudaMalloc(&crop, w * h * sizeof(float));  // one for each shape\n"
        "}\n",
    .fix =
        "Limit the container and release what it evicts, reuse one buffer of the largest size, or "
        "move results to the host as they come.",
    .limits =
        "It fires for a loop that the clock, a stream, the GPU or nothing ends, and for a counted "
        "one that keeps a hundred buffers or more and overfills the card. A count that is an input "
        "gives the verdict `depends` instead. Where an iteration may keep nothing, the buffer must "
        "go "
        "into a new node with a key that has enough values to fill the card. A loop that "
        "releases through a pointer that is not known is taken to evict. One that goes on "
        "until a request is refused, and survives that, fills the card on purpose."};

constexpr Integer many_buffers = 100;

void report(const RuleInput& in, const LeakGroup& group, Findings& out) {
  const Site& site = in.footprint.sites[group.site];
  const std::string extent = group.open_end ? "without limit"
                                            : fmt::format("to {}{}",
                                                          !group.bytes.single() ? "as much as "
                                                          : group.loop          ? "at least "
                                                                                : "",
                                                          to_string(Bytes(group.bytes.high)));
  Finding finding{.severity = Severity::Warning,
                  .where = site.where,
                  .message = fmt::format(
                      "{} grows by {} {}, {}", subject(group, in.footprint), size_of_each(group),
                      group.conditional ? "for each new key" : "per iteration", extent),
                  .names = names_of(site),
                  .label = "kept while the loop goes on",
                  .notes = filling_notes(in, group),
                  .help = "limit how many buffers are kept and release the oldest, or reuse one"};
  if (group.loop) {
    const Cause& end = in.footprint.causes[group.open_end.value_or(0)];
    const bool waits = group.open_end && end.kind != Cause::Kind::Loop;
    finding.related.push_back(
        {in.footprint.sites[*group.loop].where, waits ? "when this loop ends depends on " + end.what
                                                      : "no iteration of this loop releases it"});
  }
  add_path(site, finding.related);
  out.push_back(std::move(finding));
}

void check(const RuleInput& in, Findings& out) {
  const Integer room = Integer{capacity(in.target.device).count()} * in.target.gpus;
  std::set<Location> seen;
  for (const LeakGroup& group : lost_groups(in)) seen.insert(in.footprint.sites[group.site].where);
  std::vector<LeakGroup> groups = kept_groups(in);
  std::erase_if(groups, [&](const LeakGroup& group) {
    // Without an open end, a size that only an input makes large is no growth.
    const Integer most = group.open_end ? group.bytes.high : group.count.high * group.each.low;
    const bool on_card = group.space != Space::Pinned && group.space != Space::Managed;
    return most <= room || group.count.high < many_buffers || !(group.open_end || on_card);
  });
  // Iterations that ran concretely are in no `Loop`, but their buffers show at the peak.
  std::vector<LeakGroup> at_peak;
  for (const Buffer& buffer : in.estimate.live) {
    const Integer bytes = buffer.bytes.min.count();
    if (buffer.least_count < many_buffers || bytes <= room || !buffer.bytes.exact()) continue;
    at_peak.push_back({buffer.site, buffer.space, Range::of(buffer.least_count),
                       Range::of(bytes / buffer.least_count), Range::of(bytes)});
  }
  groups.insert(groups.begin(), at_peak.begin(), at_peak.end());
  for (const LeakGroup& group : groups) {
    if (survives_refusal(in.footprint, group.site)) continue;
    if (seen.insert(in.footprint.sites[group.site].where).second) report(in, group, out);
  }
}

}  // namespace

extern const Rule unbounded_growth{.name = "unbounded-growth", .doc = doc, .check = check};

}  // namespace vramfit
