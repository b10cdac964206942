#include "driver/pipeline/commit/function_check.h"

#include "analyzer/models/models.h"
#include "analyzer/program/steering.h"
#include "driver/changes/blame/size_cause.h"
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
std::string stem_of(const std::string& name) { return name.substr(0, name.find('(')); }
std::string stem_of(const LibraryFunction& function) { return stem_of(function.name); }

/// Its parent's survey shows it, with the values that it captures.
bool is_local(const LibraryFunction& function) {
  return function.name.find(")::") != std::string::npos;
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
            return check.surveyed.contains(stem_of(each)) && !is_local(each) &&
                   ++instances[each.where] <= most_instances;
          }};
  ExecutionRequest request = plain_route(job, "").request;
  request.budgets.steps /= check.budget_divisor;
  FaultSearch found = search_for_faults(program, std::move(request), scope);
  if (job.run.stats)
    context.monitor.add({job.name, job.scenario, job.target.device.name, to_string(found.stats)});
  context.monitor.enter(Phase::Rules);
  SeenFaults seen;
  const auto add = [&](const std::string& function, Findings more) {
    if (!more.empty()) check.faulty.insert(stem_of(function));
    for (const Finding& each : more) check.faulty.insert(stem_of(each.function));
    seen.drop_repeats(more);
    std::ranges::move(more, std::back_inserter(check.faults));
  };
  for (const Trial& trial : found.trials)
    add(trial.entry, check_trial(trial.footprint, job.target));
  for (const SizeSurvey& survey : found.surveys) {
    if (!check.searched.contains(stem_of(survey.function))) continue;
    for (const Target& target : targets_of(job.run.machine))
      add(survey.function.name, limits_passed(survey, target, !job.sources.is_host_only));
  }
  add_fingerprints({}, job.target, check.faults);
  check.surveys = std::move(found.surveys);
  check.omissions.assign(program.omissions().begin(), program.omissions().end());
  check.statics.assign(program.statics().begin(), program.statics().end());
}

/// Whether a size was given up as too large a formula.
bool has_lost_formula(const SizeSurvey& survey) {
  const auto is_lost = [&](const Expr& size) {
    return std::ranges::any_of(symbols_of(size), [&](const Expr& each) {
      return each.symbol().kind != Symbol::Kind::Input &&
             survey.footprint.causes[each.symbol().cause].kind == Cause::Kind::Approximation;
    });
  };
  return std::ranges::any_of(survey.footprint.allocations, is_lost, &Allocation::bytes) ||
         std::ranges::any_of(survey.unseen, [&](const UnseenCall& call) {
           return std::ranges::any_of(call.numbers, is_lost, &UnseenCall::Number::value);
         });
}

/// The statements of a function that may allocate, and whose sizes the change may have altered.
std::vector<project::Lines> changed_requests(const ChangeContext& context,
                                             changes::SizeCauses& causes,
                                             const changes::Reached& function) {
  project::SourceMap& map = context.repository.map();
  const project::Listing& listing = map.listing(function.file);
  std::vector<project::Lines> statements = changes::allocating_statements(listing);
  const auto allocates = [&](const project::Word& word) { return map.may_allocate(word.text, 2); };
  for (const auto& [file, line] : context.reach.lines()) {
    if (file == function.file && std::ranges::any_of(listing.code_in({line, line}), allocates))
      statements.push_back({line, line});
  }
  std::erase_if(statements, [&](project::Lines lines) {
    return !function.definition->lines.contains(lines.last) ||
           causes.behind(function.file, lines) == nullptr;
  });
  return statements;
}

/// Notes the functions whose surveys do not show the sizes that the change is about.
void find_hidden_sizes(const ChangeContext& context, FunctionCheck& check) {
  project::SourceMap& map = context.repository.map();
  std::set<std::pair<project::FileId, unsigned>> seen;
  for (const SizeSurvey& survey : check.surveys) {
    const auto add = [&](SiteId site) {
      for (const Frame& frame : survey.footprint.sites[site].path)
        seen.emplace(line_of(map, frame.where).file, frame.where.line);
    };
    std::ranges::for_each(survey.footprint.allocations, add, &Allocation::site);
    std::ranges::for_each(survey.unseen, add, &UnseenCall::site);
  }
  changes::SizeCauses causes(map, context.base->edits(), context.reach);
  for (const SizeSurvey& survey : check.surveys) {
    const changes::Reached* function = context.reach.at(line_of(map, survey.function.where));
    if (function == nullptr) continue;
    for (const auto [first, last] : changed_requests(context, causes, *function)) {
      if (has_lost_formula(survey)) check.resurveyed.insert(stem_of(survey.function));
      if (seen.lower_bound({function->file, first}) != seen.upper_bound({function->file, last}))
        continue;
      check.resurveyed.insert(stem_of(survey.function));
      check.hidden_lines.emplace(function->file, last);
    }
  }
}

/// `now` gives the place in the work tree of one in the program.
void survey_again(const ChangeContext& context, Program program, const Job& job,
                  const std::function<Location(const Location&)>& now, FunctionCheck& check) {
  if (check.resurveyed.empty()) return;
  std::map<std::pair<std::string, unsigned>, bool> known;
  steer_to(program, [&](const Location& where) {
    const auto [entry, is_new] = known.try_emplace({where.file, where.line}, false);
    if (is_new && !where.file.empty()) {
      const project::FileLine place = line_of(context.repository.map(), now(where));
      entry->second = check.hidden_lines.contains({place.file, place.line});
    }
    return entry->second;
  });
  assume_positive_quotients(program);
  FunctionCheck again;
  again.surveyed = check.resurveyed;
  again.budget_divisor = check.budget_divisor;
  run_trials(context, program, job, again);
  for (SizeSurvey& survey : again.surveys) {
    // The sides are paired by name.
    survey.function.name.insert(0, "again ");
    check.surveys.push_back(std::move(survey));
  }
}

}  // namespace

project::FileLine line_of(project::SourceMap& map, const Location& where) {
  return {map.id_of_spelling(where.file), where.line};
}

FunctionCheck check_functions(const ChangeContext& context, const Job& job, CheckScope scope) {
  Program program = load_program(job.sources, context.monitor);
  FunctionCheck check;
  check.budget_divisor = scope.budget_divisor;
  std::multimap<unsigned, std::string> reached;
  for (const LibraryFunction& function : Executor(program, find_model).functions()) {
    check.functions.push_back(function.where);
    const Location home{real_path(function.where.file), function.where.line};
    if (scope.done != nullptr && !scope.done->emplace(home, function.name).second) continue;
    if (scope.wants_faults && scope.takes_whole_file && function.signature.is_in_main_file)
      check.searched.insert(stem_of(function));
    const changes::Reached* found =
        context.reach.at(line_of(context.repository.map(), function.where));
    if (found != nullptr && (function.calls_unseen_code || function.uses_gpu ||
                             context.repository.map().may_allocate(*found->definition)))
      reached.emplace(2 * found->calls + (function.takes_gpu_memory ? 0 : 1), stem_of(function));
  }
  std::size_t callers = 0;
  for (const auto& [rank, name] : reached) {
    const bool is_caller = rank >= 2;
    if (check.surveyed.size() == most_checked_functions || callers == most_callers) break;
    if (check.surveyed.insert(name).second && is_caller) ++callers;
    if (scope.wants_faults && (!is_caller || !job.sources.is_host_only))
      check.searched.insert(name);
  }
  run_trials(context, program, job, check);
  if (context.base != nullptr) find_hidden_sizes(context, check);
  survey_again(context, std::move(program), job, std::identity(), check);
  return check;
}

void find_fixes(const ChangeContext& context, Job job, const FunctionCheck& head,
                Findings& faults) {
  job.run.stats = false;
  const auto check_again = [&](const Program& program) {
    FunctionCheck check;
    check.surveyed = head.surveyed;
    check.searched = head.searched;
    check.budget_divisor = head.budget_divisor;
    run_trials(context, program, job, check);
    return check.faults;
  };
  add_fixes(faults, job, check_again, context.monitor);
}

CompileRequest at_base(const BaseComparison& base, CompileRequest sources) {
  sources.overlay = base.overlay();
  for (SourceCommand& command : sources.commands) {
    const FilePath file = real_path(command.directory / command.file);
    if (const FilePath former = base.edits().former_path(file); former != file)
      command.file = former;
  }
  std::erase_if(sources.commands, [](const SourceCommand& each) { return each.file.empty(); });
  return sources;
}

FunctionCheck check_base_functions(const ChangeContext& context, Job job,
                                   const FunctionCheck& head) {
  job.sources = at_base(*context.base, std::move(job.sources));
  job.run.stats = false;
  FunctionCheck check;
  check.surveyed = head.surveyed;
  check.budget_divisor = head.budget_divisor;
  check.resurveyed = head.resurveyed;
  check.hidden_lines = head.hidden_lines;
  // Old faults only matter to tell which of the head's are new.
  const auto is_faulty = [&](const std::string& name) { return head.faulty.contains(name); };
  std::ranges::copy_if(head.searched, std::inserter(check.searched, check.searched.end()),
                       is_faulty);
  if (check.searched.empty() && !head.faults.empty()) check.searched = head.searched;
  if (job.sources.commands.empty()) return check;
  Program program = load_program(job.sources, context.monitor);
  run_trials(context, program, job, check);
  const auto now = [&](const Location& old) { return context.base->edits().followed(old); };
  survey_again(context, std::move(program), job, now, check);
  for (Finding& fault : check.faults) fault.where = now(fault.where);
  return check;
}

}  // namespace vramfit::pipeline
