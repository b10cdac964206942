#include "rules/support/breaches.h"

#include <fmt/format.h>

#include <algorithm>

#include "rules/support/phrases.h"

namespace vramfit {

std::vector<Breach> likely_breaches(const RuleInput& input,
                                    std::initializer_list<LimitCheck::Kind> kinds) {
  std::vector<Breach> breaches = input.estimate.breaches;
  std::erase_if(breaches, [&](const Breach& breach) {
    return breach.degree == Breach::Degree::Possible ||
           std::ranges::count(kinds, breach.check.kind) == 0;
  });
  return breaches;
}

Finding finding_for(const RuleInput& input, const Breach& breach, std::string_view origin,
                    std::string_view earlier) {
  const LimitCheck& check = breach.check;
  const Site& site = input.footprint.sites.at(check.site);
  Finding finding{
      .severity = breach.degree == Breach::Degree::Certain ? Severity::Error : Severity::Warning,
      .where = site.where};
  if (check.origin.line != 0) finding.related.push_back({check.origin, std::string(origin)});
  if (check.earlier != 0) {
    finding.related.push_back(
        {input.footprint.sites.at(check.earlier).where, std::string(earlier)});
  }
  add_path(site, finding.related);
  return finding;
}

Bytes lowest_bytes(const Expr& amount) { return Bytes(amount.range().low); }

std::string in_exact_bytes(Bytes bytes) {
  const std::string exact = fmt::format("{} bytes", bytes.count());
  return bytes < Bytes(kib) ? exact : fmt::format("{} ({})", exact, to_string(bytes));
}

}  // namespace vramfit
