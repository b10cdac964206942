#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <set>

#include "analyzer/support/lists.h"
#include "rules/rule.h"
#include "rules/support/doubts.h"
#include "rules/support/fingerprint.h"

namespace vramfit {

extern const Rule address_space_limit;
extern const Rule allocation_too_large;
extern const Rule constant_memory_limit;
extern const Rule cpu_bloat;
extern const Rule device_overcommit;
extern const Rule heap_exhaustion;
extern const Rule heap_limit_clamped;
extern const Rule heap_limit_too_late;
extern const Rule heap_pointer_on_host;
extern const Rule host_overcommit;
extern const Rule idle_at_peak;
extern const Rule latent_overflow;
extern const Rule leak;
extern const Rule local_memory_reservation;
extern const Rule managed_oversubscription;
extern const Rule mismatched_free;
extern const Rule over_budget;
extern const Rule pinned_overcommit;
extern const Rule rounding_waste;
extern const Rule shared_memory_limit;
extern const Rule size_mismatch;
extern const Rule size_overflow;
extern const Rule size_uninitialized;
extern const Rule stack_overflow;
extern const Rule unbounded_growth;
extern const Rule unused_allocation;

std::string_view to_string(Severity severity) {
  return std::array{"error", "warning", "note"}.at(static_cast<unsigned>(severity));
}

std::span<const Rule* const> all_rules() {
  static constexpr std::array rules{&size_overflow,         &latent_overflow,
                                    &size_uninitialized,    &size_mismatch,
                                    &mismatched_free,       &leak,
                                    &unbounded_growth,      &local_memory_reservation,
                                    &stack_overflow,        &heap_limit_too_late,
                                    &heap_limit_clamped,    &heap_exhaustion,
                                    &heap_pointer_on_host,  &shared_memory_limit,
                                    &constant_memory_limit, &allocation_too_large,
                                    &address_space_limit,   &device_overcommit,
                                    &over_budget,           &peak_regression,
                                    &allocation_growth,     &pinned_overcommit,
                                    &host_overcommit,       &managed_oversubscription,
                                    &rounding_waste,        &cpu_bloat,
                                    &unused_allocation,     &idle_at_peak,
                                    &not_analysed,          &incomplete_analysis};
  return rules;
}

const Rule& rule_named(std::string_view name) {
  static constexpr Rule unknown{};
  const std::span rules = all_rules();
  const auto found = std::ranges::find(rules, name, &Rule::name);
  return found == rules.end() ? unknown : **found;
}

namespace {

/// An error is certain, so none stands on a path that only lost knowledge opens.
void lower_doubtful_errors(const Footprint& footprint, std::span<Finding> findings) {
  if (std::ranges::count(findings, Severity::Error, &Finding::severity) == 0) return;
  const std::map<Location, CauseId> doubts = doubtful_requests(footprint);
  for (Finding& finding : findings) {
    auto doubt = doubts.find(finding.where);
    if (doubt == doubts.end() && !finding.related.empty())
      doubt = doubts.find(finding.related.front().where);
    if (finding.severity != Severity::Error || doubt == doubts.end()) continue;
    finding.severity = Severity::Warning;
    finding.notes.push_back("whether a run gets there depends on " +
                            footprint.causes[doubt->second].what);
  }
}

Findings check_each(const RuleInput& input, const std::function<bool(const Rule&)>& applies) {
  Findings findings;
  for (const Rule* rule : all_rules()) {
    if (!applies(*rule)) continue;
    const std::size_t first = findings.size();
    rule->check(input, findings);
    for (Finding& finding : std::span(findings).subspan(first)) finding.rule = rule->name;
    // What is proven of a peak holds for every run.
    if (rule->scope != Rule::Scope::Program && !input.footprint.library)
      lower_doubtful_errors(input.footprint, std::span(findings).subspan(first));
  }
  sort_by_severity(findings);
  return findings;
}

}  // namespace

Findings check_rules(const RuleInput& input) {
  return check_each(input, [](const Rule&) { return true; });
}

Findings check_trial(const Footprint& footprint, const Target& target) {
  const bool is_alone = !footprint.library || footprint.library->count == 1;
  const Estimate none;
  Findings findings = check_each({footprint, none, target}, [&](const Rule& rule) {
    return rule.trials == Rule::Trials::All ||
           (is_alone && rule.trials == Rule::Trials::SingleCalls);
  });
  for (Finding& finding : findings) {
    if (!is_alone) finding.severity = std::max(finding.severity, Severity::Warning);
  }
  note_functions(footprint, findings);
  return findings;
}

void fold_topics(std::span<Findings* const> lists) {
  std::map<std::string, Finding*> firsts;
  std::set<std::pair<std::string, std::vector<std::string>>> shown;
  for (Findings* list : lists) {
    for (Finding& finding : *list) {
      if (finding.topic.empty()) continue;
      const auto [first, is_new] = firsts.try_emplace(finding.topic, &finding);
      if (is_new) {
        shown.emplace(finding.topic, finding.names);
        continue;
      }
      Finding& kept = *first->second;
      if (finding.where.file.empty()) {
        kept.notes.push_back(finding.message);
      } else if (shown.emplace(finding.topic, finding.names).second) {
        kept.related.push_back({finding.where, finding.message});
      }
      finding.message.clear();
    }
  }
  for (Findings* list : lists)
    std::erase_if(*list, [](const Finding& each) { return each.message.empty(); });
}

void sort_by_severity(Findings& findings) {
  sort_stably(findings, std::less(), &Finding::severity);
}

}  // namespace vramfit
