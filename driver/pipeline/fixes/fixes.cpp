#include "driver/pipeline/fixes/fixes.h"

#include <llvm/IR/Module.h>

#include <algorithm>

#include "analyzer/advice/schedule.h"
#include "driver/pipeline/fixes/drafts.h"
#include "rules/support/fingerprint.h"

namespace vramfit::pipeline {
namespace {

// How often one run may analyse a program again.
constexpr unsigned trials_for_a_check = 3;
constexpr unsigned trials_for_fixing = 200;

Drafts drafts_for(const Remedy& remedy) {
  const std::optional<std::string> content =
      remedy.kind == Remedy::Kind::None || is_fortran(remedy.at.file) ? std::nullopt
                                                                      : read_text(remedy.at.file);
  if (!content) return {};
  const SourceText source(shown(real_path(remedy.at.file)), *content);
  const std::optional<SourceText::Index> at = source.at(remedy.at);
  if (!at) return {};
  if (remedy.kind == Remedy::Kind::Widen) return wider_sizes(source, *at);
  // The analysis knows CUDA's names in any file, and the user's own compiler may not.
  if (!remedy.call.starts_with("cuda") || !source.contains("cuda")) return {};
  // Other objects have parts and handles of their own, which may outlive the pointer.
  const bool is_plain = remedy.call == "cudaFree" || remedy.call == "cudaFreeHost";
  if (!is_plain && remedy.kind != Remedy::Kind::ReplaceCall) return {};
  if (remedy.kind == Remedy::Kind::Release) return scope_releases(source, *at, remedy);
  return remedy.kind == Remedy::Kind::ReplaceCall ? other_releases(source, *at, remedy)
                                                  : member_releases(source, *at, remedy);
}

/// Code that does not compile is dropped, and its findings with it.
std::size_t errors_in(const Program& program) {
  const llvm::Function* dropped = program.host().getFunction(dropped_code_function);
  return program.omissions().size() + (dropped != nullptr ? dropped->getNumUses() : 0);
}

/// All that is wrong with the results of one job.
struct Faults {
  std::multiset<std::string> findings;  ///< By identity.
  std::ptrdiff_t flaws = 0;

  void add(const Finding& finding) {
    // A note on what could be saved is no fault, and true sizes may bring one to light.
    if (finding.severity != Severity::Note || finding.rule == incomplete_analysis.name ||
        rule_named(finding.rule).trials != Rule::Trials::None)
      findings.emplace(identity_of(finding.fingerprint));
  }

  void add(const Result& result) {
    for (const Finding& finding : result.findings) add(finding);
    for (const SuppressedFinding& each : result.suppressed) add(each.finding);
    flaws += std::ranges::count(result.estimate.uncertainties, Uncertainty::Kind::NoSuccess,
                                &Uncertainty::kind);
    // A use after the release has no rule of its own.
    const advice::Schedule schedule(result.footprint);
    flaws += std::ranges::count_if(schedule.allocations(), [&](AllocationId id) {
      const std::optional<UseMark>& last = schedule.uses(id).last;
      return last && !last->is_loop && last->moment != advice::never &&
             last->moment > schedule.life(id).released;
    });
  }
};

struct Candidate {
  Finding* finding = nullptr;
  Drafts drafts;
};

/// The program that some findings come from, and how to get them again.
struct Subject {
  const Job& job;
  std::function<Faults(const Program&)> check;
  Faults faults{};
  std::optional<std::size_t> errors{};
};

class FixSearch {
 public:
  FixSearch(Fixes wanted, Monitor& monitor)
      : wanted_(wanted),
        monitor_(monitor),
        trials_left_(wanted == Fixes::All ? trials_for_fixing : trials_for_a_check) {}

  void run(const std::vector<Finding*>& findings, Subject subject) {
    std::vector<Candidate> candidates;
    for (Finding* finding : findings) {
      if (const auto known = proved_.find(key_of(*finding)); known != proved_.end()) {
        finding->fix = known->second;
      } else if (Drafts drafts = drafts_for(finding->remedy); !drafts.empty()) {
        candidates.push_back({finding, std::move(drafts)});
      }
    }
    Choice all;
    for (const Candidate& each : candidates) all.emplace_back(each.finding, &each.drafts.front());
    if (all.size() > 1 && holds(all, subject)) return accept(all);
    Choice chosen;
    for (const Candidate& candidate : candidates) {
      for (const Fix& draft : candidate.drafts) {
        chosen.emplace_back(candidate.finding, &draft);
        if (holds(chosen, subject)) break;
        chosen.pop_back();
      }
    }
    accept(chosen);
  }

  void add_wanted(Findings& findings, std::vector<Finding*>& wanted) const {
    for (Finding& each : findings) {
      const bool is_pressing = each.severity != Severity::Note && each.is_new != false;
      if (each.remedy.kind != Remedy::Kind::None && !each.fingerprint.empty() &&
          (wanted_ == Fixes::All || (wanted_ == Fixes::Cheap && is_pressing)))
        wanted.push_back(&each);
    }
  }

 private:
  using Choice = std::vector<std::pair<Finding*, const Fix*>>;
  using Key = std::tuple<std::string, Location, std::string>;

  static Key key_of(const Finding& finding) {
    return {finding.rule, finding.remedy.at, finding.remedy.buffer};
  }

  void accept(const Choice& choice) {
    for (const auto& [finding, fix] : choice) {
      finding->fix = *fix;
      std::ranges::sort(finding->fix.edits);
      proved_[key_of(*finding)] = finding->fix;
    }
  }

  bool holds(const Choice& choice, Subject& subject) {
    Faults allowed = subject.faults;
    std::vector<TextEdit> edits;
    for (const auto& [finding, fix] : choice) {
      const auto own = allowed.findings.find(std::string(identity_of(finding->fingerprint)));
      if (own == allowed.findings.end() || !merge_edits(*fix, edits)) return false;
      allowed.findings.erase(own);
    }
    if (trials_left_ == 0) return false;
    --trials_left_;
    try {
      CompileRequest sources = subject.job.sources;
      // A cached result must depend on the files as they are.
      sources.on_read = nullptr;
      if (!subject.errors) subject.errors = errors_in(load_program(sources, monitor_));
      for (auto& [path, content] : edited_files(edits)) sources.overlay[path] = content;
      const Program program = load_program(sources, monitor_);
      if (errors_in(program) > *subject.errors) return false;
      const Faults after = subject.check(program);
      return after.flaws <= allowed.flaws &&
             std::ranges::includes(allowed.findings, after.findings);
    } catch (const InputError&) {
      return false;
    }
  }

  Fixes wanted_;
  Monitor& monitor_;
  unsigned trials_left_;
  /// Scenarios and devices share their sources, and so their fixes.
  std::map<Key, Fix> proved_;
};

Faults faults_of(const Program& program, Job job, Monitor& monitor) {
  Request plain = *job.request;
  plain.explains = false;
  job.request = &plain;
  job.run.stats = false;
  Faults faults;
  for (Result& result : analyse_job(program, job, monitor)) {
    apply_rule_settings(plain.configuration, result.findings);
    add_fingerprints(result.footprint, result.target, result.findings);
    faults.add(result);
  }
  return faults;
}

Faults faults_among(const Findings& findings) {
  Faults faults;
  for (const Finding& finding : findings) faults.add(finding);
  return faults;
}

}  // namespace

void add_fixes(std::span<Result> results, std::span<const std::optional<ResultOrigin>> origins,
               const Request& request, Monitor& monitor) {
  const auto is_same_job = [&](std::size_t one, std::size_t other) {
    const auto key = [&](std::size_t i) {
      const Job& job = origins[i]->job;
      return std::tie(job.name, job.scenario, job.target.device.name);
    };
    return origins[one] && origins[other] && key(one) == key(other);
  };
  FixSearch search(request.fixes, monitor);
  for (std::size_t first = 0, end = 0; first < results.size(); first = end) {
    for (end = first + 1; end < results.size() && is_same_job(first, end);) ++end;
    const std::span<Result> own = results.subspan(first, end - first);
    std::vector<Finding*> wanted;
    for (Result& result : own) search.add_wanted(result.findings, wanted);
    if (wanted.empty() || !origins[first]) continue;
    const Job& job = origins[first]->job;
    Subject subject{job, [&](const Program& program) { return faults_of(program, job, monitor); }};
    for (const Result& result : own) subject.faults.add(result);
    search.run(wanted, std::move(subject));
  }
  monitor.enter(Phase::Review);
}

void add_fixes(Findings& findings, const Job& job,
               const std::function<Findings(const Program&)>& check, Monitor& monitor) {
  FixSearch search(job.request->fixes, monitor);
  std::vector<Finding*> wanted;
  search.add_wanted(findings, wanted);
  search.run(wanted, {job, [&](const Program& program) { return faults_among(check(program)); },
                      faults_among(findings)});
}

}  // namespace vramfit::pipeline
