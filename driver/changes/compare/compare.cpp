#include "driver/changes/compare/compare.h"

#include <fmt/format.h>

#include "analyzer/support/lists.h"
#include "driver/changes/compare/program_pairs.h"
#include "report/text/change_rows.h"
#include "rules/support/fingerprint.h"

namespace vramfit::changes {
namespace {

using Limit = Rule::Limit;
using Threshold = project::GrowthThreshold;

constexpr std::size_t most_related = 8;
constexpr Threshold any_growth{.percent = 0, .size = std::nullopt};

/// How much more the site takes, for putting sites in order.
Integer growth_of_site(const SiteChange& change) {
  const auto size = [](const std::optional<ByteBounds>& bytes) {
    return Integer{bytes ? bytes->max.value_or(bytes->min).count() : 0};
  };
  const SiteSummary base = change.base.value_or(SiteSummary());
  const SiteSummary head = change.head.value_or(SiteSummary());
  const Integer held = size(head.at_peak) - size(base.at_peak);
  return held != 0 ? held : size(head.request) - size(base.request);
}

std::vector<SiteChange> changed_sites(const ProgramSummary& base, const ProgramSummary& head) {
  std::multimap<Integer, SiteChange, std::greater<>> changes;
  const auto add = [&](SiteChange change) {
    const Integer growth = growth_of_site(change);
    changes.emplace(std::max(growth, -growth), std::move(change));
  };
  const Counterparts pairs = match_sites(base.sites, head.sites);
  for (std::size_t i = 0; i < head.sites.size(); ++i) {
    const SiteSummary& now = head.sites[i];
    const SiteSummary* old = pairs.base_of(i);
    if (old == nullptr) {
      add({std::nullopt, now});
    } else if (old->at_peak != now.at_peak || old->formula != now.formula ||
               (old->request && now.request && old->request != now.request)) {
      add({*old, now});
    }
  }
  for (const std::size_t i : pairs.single_bases()) add({base.sites[i], std::nullopt});
  return values_in(changes);
}

void mark_findings(ProgramReview& program) {
  Findings gone = mark_new(program.base->findings, program.head->findings);
  // A head that could not be analysed resolves nothing.
  if (program.head->failure.empty()) program.resolved = std::move(gone);
}

bool stops_fitting(const ProgramSummary& base, const ProgramSummary& head) {
  if (base.device != head.device) return false;
  if (head.verdict == Verdict::Exceeds) return base.verdict != Verdict::Exceeds;
  if (base.verdict == Verdict::Fits) return head.verdict != Verdict::Fits;
  return base.defaults && base.defaults->verdict == Verdict::Fits && head.defaults &&
         head.defaults->verdict == Verdict::Exceeds;
}

Limit limit_of(const Finding& finding) { return rule_named(finding.rule).limit; }

/// As `pinned-overcommit` is for the pinned peak.
bool is_limit_of(const Finding& finding, std::size_t peak) {
  constexpr ByPeak<std::optional<Limit>> limits{Limit::Card, Limit::Pinned, Limit::Managed, {}};
  return limit_of(finding) == limits.at(peak);
}

/// What it costs that this peak grew, as the end of a sentence. Empty where the verdict holds, or
/// falls for another reason.
std::string damage(const ProgramSummary& base, const ProgramSummary& head, std::size_t peak) {
  if (!stops_fitting(base, head)) return "";
  const std::string_view kind = peak_kinds.at(peak).first;
  if (kind == "pinned" || kind == "managed") {
    const auto is_new_limit = [&](const Finding& each) {
      return each.is_new == true && is_limit_of(each, peak);
    };
    return std::ranges::any_of(head.findings, is_new_limit) ? ", which is past its limit" : "";
  }
  if (head.verdict != Verdict::Exceeds && base.verdict != Verdict::Fits)
    return fmt::format(", and the default run no longer fits {}", head.device);
  if (head.verdict != Verdict::Exceeds) return ", so it may no longer fit " + head.device;
  if (head.total.min > head.memory.bytes)
    return (base.verdict == Verdict::Fits ? ", which no longer fits " : ", which does not fit ") +
           head.device;
  const bool over_budget = std::ranges::count(head.findings, Limit::Budget, limit_of) != 0;
  return over_budget ? ", which no longer fits the budget" : "";
}

std::optional<Yardstick> regression_of(const ProgramReview& program, std::size_t peak,
                                       const Threshold& threshold) {
  const ProgramSummary& base = *program.base;
  const ProgramSummary& head = *program.head;
  auto growth =
      growth_of(base, head, peak, damage(base, head, peak).empty() ? threshold : any_growth);
  // Code that is not followed removes the bound of every peak. Report that once, for the device.
  const bool follows_device = peak > 0 && growth && growth->kind == Yardstick::Kind::Ignorance &&
                              !head.peaks[0].bytes.max && head.peaks[peak].formula.empty();
  return follows_device ? std::nullopt : growth;
}

std::string regression_fingerprint(const ProgramSummary& head, std::size_t peak) {
  return stable_hash(key_of(peak_regression.name, head.device, peak_kinds.at(peak).first)) + ":1";
}

bool counts_towards(const SiteSummary& site, std::size_t peak) {
  return std::string_view(peak_kinds.at(peak).first).starts_with(site.space);
}

std::vector<Related> causes_of(const ProgramReview& program, const Yardstick& yardstick) {
  std::vector<Related> related;
  for (const Finding& finding : program.head->findings) {
    if (yardstick.kind == Yardstick::Kind::Ignorance && finding.is_new == true &&
        finding.rule == incomplete_analysis.name && !finding.where.file.empty())
      related.push_back({finding.where, finding.message});
  }
  const std::vector<ChangeRow> rows = site_rows(program);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const SiteChange& site = program.sites[i];
    if (!site.head || !counts_towards(*site.head, yardstick.peak) ||
        (growth_of_site(site) < 0 && site.head->at_peak.value_or(ByteBounds()).max))
      continue;
    const ChangeRow& row = rows[i];
    related.push_back({row.where, site.base ? fmt::format("{} goes from {} to {}", row.label,
                                                          row.before, row.after)
                                            : fmt::format("{} is new: {}", row.label, row.after)});
  }
  // A pinned or managed buffer that only lives longer shows in no site's figures.
  const bool explained = !related.empty();
  for (const SiteSummary& site : program.head->sites) {
    if (!explained && counts_towards(site, yardstick.peak))
      related.push_back({site.where, fmt::format("`{}` counts towards it",
                                                 site.name.empty() ? site.call : site.name)});
  }
  related.resize(std::min(related.size(), most_related));
  return related;
}

Finding regression_finding(const ProgramReview& program, const Yardstick& yardstick) {
  const ProgramSummary& base = *program.base;
  const ProgramSummary& head = *program.head;
  Finding finding{.rule = std::string(peak_regression.name),
                  .severity = Severity::Warning,
                  .where = head.home,
                  .message = "this change " + movement_text(yardstick, base, head) +
                             damage(base, head, yardstick.peak),
                  .related = causes_of(program, yardstick),
                  .fingerprint = regression_fingerprint(head, yardstick.peak),
                  .is_new = true};
  if (!finding.related.empty()) finding.where = finding.related.front().where;
  if (!head.peaks.at(yardstick.peak).bytes.exact()) {
    for (const InputSummary& input : head.inputs) finding.names.push_back(input.name);
  }
  for (const InputSummary& input : base.inputs) {
    const Yardstick fit{Yardstick::Kind::LargestFit, 0, {input}};
    if (yardstick.kind != fit.kind && base.device == head.device && measure(fit, base) &&
        measure(fit, head) > measure(fit, base))
      finding.notes.push_back("it " + movement_text(fit, base, head));
  }
  return finding;
}

/// Where a bound falls, the peak itself may still have risen.
std::optional<Yardstick> decrease_of(const ProgramSummary& base, const ProgramSummary& head,
                                     std::size_t peak) {
  const std::optional<Yardstick> moved = growth_of(head, base, peak, any_growth);
  const std::optional<Bytes> most = head.peaks.at(peak).bytes.max;
  const bool is_bound = moved && (moved->kind == Yardstick::Kind::LowerBound ||
                                  moved->kind == Yardstick::Kind::UpperBound);
  return is_bound && !(most && *most < base.peaks.at(peak).bytes.min) ? std::nullopt : moved;
}

std::string summary_of(const ProgramReview& program) {
  const ProgramSummary& base = *program.base;
  const ProgramSummary& head = *program.head;
  std::vector<std::string> parts;
  for (std::size_t peak = 0; peak < peak_kinds.size(); ++peak) {
    std::optional<Yardstick> moved = regression_of(program, peak, any_growth);
    const std::string cost = moved ? damage(base, head, peak) : "";
    if (!moved) moved = decrease_of(base, head, peak);
    const bool repeats = moved && moved->kind == Yardstick::Kind::Ignorance && !parts.empty();
    if (moved && !repeats) parts.push_back(movement_text(*moved, base, head) + cost);
  }
  if (!parts.empty()) {
    const bool fits_now = base.verdict == Verdict::Exceeds && head.verdict == Verdict::Fits;
    return fmt::format("this change {}{}", fmt::join(parts, ", and "),
                       fits_now ? ", which now fits " + head.device : "");
  }
  if (base.verdict != head.verdict) {
    return fmt::format("the verdict goes from `{}` to `{}`", to_string(base.verdict),
                       to_string(head.verdict));
  }
  const PeakSummary& peak = head.peaks[0];
  if (!peak.bytes.max && peak.formula.empty())
    return "the peak has no upper bound on either side";
  if (peak.bytes == base.peaks[0].bytes && peak.formula == base.peaks[0].formula) return "";
  return fmt::format("the peak was {} and is now {}", peak_text(base.peaks[0]), peak_text(peak));
}

void compare_sides(ProgramReview& program, const Threshold& threshold) {
  if (!program.base->failure.empty()) {
    program.summary = "there is nothing to compare with, as the base could not be analysed: " +
                      program.base->failure;
    return;
  }
  if (program.head->failure.empty()) program.sites = changed_sites(*program.base, *program.head);
  mark_findings(program);
  program.summary = summary_of(program);
  Findings& findings = program.head->findings;
  for (std::size_t peak = 0; peak < peak_kinds.size(); ++peak) {
    if (const std::optional<Yardstick> growth = regression_of(program, peak, threshold)) {
      Finding finding = regression_finding(program, *growth);
      findings.insert(std::ranges::find(findings, Severity::Note, &Finding::severity),
                      std::move(finding));
    }
  }
}

}  // namespace

Findings mark_new(const Findings& base, Findings& head) {
  const Counterparts pairs = match_findings(base, head);
  for (std::size_t i = 0; i < head.size(); ++i) {
    const Finding* old = pairs.base_of(i);
    // Code that the change touches and nobody has seen is news each time.
    head[i].is_new =
        old == nullptr || head[i].severity < old->severity || head[i].rule == not_analysed.name;
  }
  Findings gone;
  for (const std::size_t i : pairs.single_bases()) {
    if (base[i].severity != Severity::Note) gone.push_back(base[i]);
  }
  return gone;
}

std::vector<ProgramReview> compare(const std::vector<ProgramSummary>& base,
                                   const std::vector<ProgramSummary>& head,
                                   const Threshold& threshold) {
  std::vector<ProgramReview> programs;
  const Counterparts pairs = match_programs(base, head);
  for (std::size_t i = 0; i < head.size(); ++i) {
    ProgramReview& program = programs.emplace_back(ProgramReview{.head = head[i]});
    if (const ProgramSummary* old = pairs.base_of(i)) {
      program.base = *old;
      compare_sides(program, threshold);
      continue;
    }
    program.summary = "the program is new, and its peak is " + peak_text(head[i].peaks[0]);
    for (Finding& finding : program.head->findings) finding.is_new = true;
  }
  for (const std::size_t i : pairs.single_bases()) {
    programs.push_back(
        {.base = base[i],
         .summary = "the program is gone, and its peak was " + peak_text(base[i].peaks[0])});
  }
  return programs;
}

std::optional<Yardstick> yardstick_for(const Finding& finding, const ProgramReview& program,
                                       const Threshold& threshold) {
  if (limit_of(finding) == Limit::Card || limit_of(finding) == Limit::Budget) {
    Yardstick total{Yardstick::Kind::Total};
    const std::optional<double> before = measure(total, *program.base);
    if (before && measure(total, *program.head) > before) return total;
  }
  for (std::size_t peak = 0; peak < peak_kinds.size(); ++peak) {
    if (finding.fingerprint == regression_fingerprint(*program.head, peak))
      return regression_of(program, peak, threshold);
    if (is_limit_of(finding, peak))
      return growth_of(*program.base, *program.head, peak, any_growth);
  }
  return std::nullopt;
}

}  // namespace vramfit::changes
