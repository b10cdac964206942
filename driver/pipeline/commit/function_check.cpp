#include "driver/pipeline/commit/function_check.h"

#include "analyzer/models/models.h"
#include "driver/pipeline/fixes/fixes.h"
#include "driver/pipeline/library.h"
#include "driver/pipeline/routes.h"
#include "rules/support/fingerprint.h"

namespace vramfit::pipeline {
namespace {

constexpr std::size_t most_checked_functions = 48;
constexpr std::size_t most_callers = 8;
constexpr std::size_t most_instances = 2;

/// It outlasts a change of the parameters.
std::string stem_of(const LibraryFunction& function) {
  return function.name.substr(0, function.name.find('('));
}

/// What a function passes whatever its caller holds.
Findings limits_passed(const SizeSurvey& survey, const Target& target, bool has_kernels) {
  const Footprint& footprint = survey.footprint;
  Findings findings = check_rules({footprint, estimate(footprint, target), target});
  std::erase_if(findings, [&](const Finding& each) {
    const Rule& rule = rule_named(each.rule);
    const bool is_of_kernel =
        has_kernels && rule.scope == Rule::Scope::Device && !rule.needs_only_amounts;
    return rule.trials != Rule::Trials::None || each.where.file.empty() ||
           each.severity > (is_of_kernel ? Severity::Warning : Severity::Error);
  });
  for (Finding& finding : findings) finding.about_peak = false;
  note_functions(footprint, findings);
  return findings;
}

void run_trials(const ChangeContext& context, const Program& program, const Job& job,
                FunctionCheck& check) {
  context.monitor.enter(Phase::Execute);
  declare_functions(program, context.request.configuration.functions);
  std::map<Location, std::size_t> instances;
  const SearchScope scope{
      .includes =
          [&](const LibraryFunction& each) { return check.searched.contains(stem_of(each)); },
      .has_lifecycles = !check.searched.empty(),
      .surveys =
          [&](const LibraryFunction& each) {
            return check.surveyed.contains(stem_of(each)) &&
                   ++instances[each.where] <= most_instances;
          }};
  FaultSearch found = search_for_faults(program, plain_route(job, "").request, scope);
  if (job.run.stats)
    context.monitor.add({job.name, job.scenario, job.target.device.name, to_string(found.stats)});
  context.monitor.enter(Phase::Rules);
  SeenFaults seen;
  const auto add = [&](Findings more) {
    seen.drop_repeats(more);
    std::ranges::move(more, std::back_inserter(check.faults));
  };
  for (const Trial& trial : found.trials) add(check_trial(trial.footprint, job.target));
  for (const SizeSurvey& survey : found.surveys) {
    if (!check.searched.contains(stem_of(survey.function))) continue;
    for (const Target& target : targets_of(job.run.machine))
      add(limits_passed(survey, target, !job.sources.is_host_only));
  }
  add_fingerprints({}, job.target, check.faults);
  check.surveys = std::move(found.surveys);
  check.statics.assign(program.statics().begin(), program.statics().end());
}

}  // namespace

project::FileLine line_of(project::SourceMap& map, const Location& where) {
  return {map.id_of_spelling(where.file), where.line};
}

FunctionCheck check_functions(const ChangeContext& context, const Job& job, FaultScope faults) {
  const Program program = load_program(job.sources, context.monitor);
  FunctionCheck check;
  check.omissions.assign(program.omissions().begin(), program.omissions().end());
  std::multimap<unsigned, std::string> reached;
  for (const LibraryFunction& function : Executor(program, find_model).functions()) {
    check.functions.push_back(function.where);
    if (faults.is_wanted && faults.takes_whole_file && function.signature.is_in_main_file)
      check.searched.insert(stem_of(function));
    const changes::Reached* found =
        context.reach.at(line_of(context.repository.map(), function.where));
    if (found != nullptr && (function.calls_unseen_code || function.uses_gpu))
      reached.emplace(2 * found->calls + (function.takes_gpu_memory ? 0 : 1), stem_of(function));
  }
  std::size_t callers = 0;
  for (const auto& [rank, name] : reached) {
    const bool is_caller = rank >= 2;
    if (check.surveyed.size() == most_checked_functions || callers == most_callers) break;
    if (check.surveyed.insert(name).second && is_caller) ++callers;
    if (faults.is_wanted && (!is_caller || !job.sources.is_host_only)) check.searched.insert(name);
  }
  run_trials(context, program, job, check);
  return check;
}

void find_fixes(const ChangeContext& context, Job job, const FunctionCheck& head, Findings& faults) {
  job.run.stats = false;
  const auto check_again = [&](const Program& program) {
    FunctionCheck check;
    check.surveyed = head.surveyed;
    check.searched = head.searched;
    run_trials(context, program, job, check);
    return check.faults;
  };
  add_fixes(faults, job, check_again, context.monitor);
}

FunctionCheck check_base_functions(const ChangeContext& context, Job job,
                                   const FunctionCheck& head) {
  job.sources.overlay = context.base->overlay();
  job.run.stats = false;
  for (SourceCommand& command : job.sources.commands) {
    const FilePath file = real_path(command.directory / command.file);
    if (const FilePath former = context.base->edits().former_path(file); former != file)
      command.file = former;
  }
  std::erase_if(job.sources.commands, [](const SourceCommand& each) { return each.file.empty(); });
  FunctionCheck check;
  check.surveyed = head.surveyed;
  // Old faults only matter to tell which of the head's are new.
  if (!head.faults.empty()) check.searched = head.searched;
  if (job.sources.commands.empty()) return check;
  run_trials(context, load_program(job.sources, context.monitor), job, check);
  for (Finding& fault : check.faults) fault.where = context.base->edits().followed(fault.where);
  return check;
}

}  // namespace vramfit::pipeline
