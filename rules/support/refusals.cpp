#include "rules/support/refusals.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/estimate/verdict.h"
#include "rules/support/phrases.h"

namespace vramfit {

void add_refusals(const RuleInput& input, Shortage shortage, Findings& out) {
  const DeviceProfile& device = input.target.device;
  const std::vector<Refusal>& refusals = input.footprint.refusals;
  // Once the card may be full, every later request is in doubt.
  const bool has_sure = std::ranges::any_of(refusals, &Refusal::is_sure);
  std::set<Location> seen;
  for (const Refusal& refusal : refusals) {
    const Site& site = input.footprint.sites.at(refusal.site);
    if ((has_sure && !refusal.is_sure) || !seen.insert(site.where).second) continue;
    const Bytes least(refusal.bytes.low);
    const bool is_too_large = least > capacity(device) - device.context.bytes;
    if (is_too_large != (shortage == Shortage::LargerThanCard)) continue;
    Finding finding{
        .severity = Severity::Warning,
        .where = site.where,
        .message =
            fmt::format("{} {} refused {}{} on {}, and the program goes on without it",
                        subject(site, input.footprint), refusal.is_sure ? "is" : "may be",
                        to_string(least), refusal.bytes.single() ? "" : " or more", device.name),
        .names = names_of(site),
        .label = is_too_large ? "more than the card has" : "more than is left",
        .notes = {memory_note(device), "the peak and the total count only what is granted"},
        .help = "if that is not meant, ask for less"};
    add_path(site, finding.related);
    out.push_back(std::move(finding));
  }
}

bool survives_refusal(const Footprint& footprint, SiteId site) {
  return std::ranges::count(footprint.refusals, site, &Refusal::site) != 0;
}

}  // namespace vramfit
