#include <fmt/format.h>

#include <set>

#include "analyzer/estimate/verdict.h"
#include "rules/support/leak_groups.h"
#include "rules/support/phrases.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "A loop keeps one more block turn after turn, and nothing stops it short of the card.",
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
        "one that keeps a hundred blocks or more and overfills the card. A count that is an input "
        "gives the verdict `depends` instead. Where a turn may keep nothing, the block must go "
        "into a new node with a key that has enough values to fill the card. A loop that "
        "releases through a pointer that is not known is taken to evict."};

constexpr Integer many_blocks = 100;

void report(const RuleInput& in, const Pile& pile, Findings& out) {
  const Site& site = in.footprint.sites[pile.site];
  const std::string extent = pile.open_end ? "without limit"
                                           : fmt::format("to {}{}",
                                                         !pile.bytes.single() ? "as much as "
                                                         : pile.loop          ? "at least "
                                                                              : "",
                                                         to_string(Bytes(pile.bytes.high)));
  Finding finding{.severity = Severity::Warning,
                  .where = site.where,
                  .message = fmt::format("{} grows by {} {}, {}", subject(site), size_of_each(pile),
                                         pile.conditional ? "for each new key" : "a turn", extent),
                  .label = "kept while the loop goes on",
                  .notes = filling_notes(in, pile),
                  .help = "limit how many blocks are kept and release the oldest, or reuse one"};
  if (pile.loop) {
    const Cause& end = in.footprint.causes[pile.open_end.value_or(0)];
    const bool waits = pile.open_end && end.kind != Cause::Kind::Loop;
    finding.related.push_back(
        {in.footprint.sites[*pile.loop].where, waits ? "when this loop ends depends on " + end.what
                                                     : "no turn of this loop releases it"});
  }
  add_path(site, finding.related);
  out.push_back(std::move(finding));
}

void check(const RuleInput& in, Findings& out) {
  const Integer room = Integer{capacity(in.target.device).count()} * in.target.gpus;
  std::set<Location> seen;
  for (const Pile& pile : lost_piles(in)) seen.insert(in.footprint.sites[pile.site].where);
  std::vector<Pile> piles = kept_piles(in);
  std::erase_if(piles, [&](const Pile& pile) {
    // Without an open end, a size that only an input makes large is no growth.
    const Integer most = pile.open_end ? pile.bytes.high : pile.count.high * pile.each.low;
    const bool on_card = pile.space != Space::Pinned && pile.space != Space::Managed;
    return most <= room || pile.count.high < many_blocks || !(pile.open_end || on_card);
  });
  // The turns that were followed one by one are in no loop, but their blocks show at the peak.
  std::vector<Pile> at_peak;
  for (const Buffer& buffer : in.estimate.live) {
    const Integer bytes = buffer.bytes.min.count();
    if (buffer.least_count < many_blocks || bytes <= room || !buffer.bytes.exact()) continue;
    at_peak.push_back({buffer.site, buffer.space, Range::of(buffer.least_count),
                       Range::of(bytes / buffer.least_count), Range::of(bytes)});
  }
  piles.insert(piles.begin(), at_peak.begin(), at_peak.end());
  for (const Pile& pile : piles) {
    if (seen.insert(in.footprint.sites[pile.site].where).second) report(in, pile, out);
  }
}

}  // namespace

extern const Rule unbounded_growth{.name = "unbounded-growth", .doc = doc, .check = check};

}  // namespace vramfit
