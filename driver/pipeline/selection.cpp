#include "driver/pipeline/selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "analyzer/models/models.h"
#include "driver/cli/progress.h"
#include "driver/pipeline/crash_guard.h"
#include "driver/pipeline/measured.h"
#include "driver/pipeline/selection_plan.h"

namespace vramfit {
namespace {

using project::Assembly;
using project::Candidate;
using Results = std::vector<Result>;
using Task = SelectionPlan::Task;

/// How many programs are compiled together for each core, so that all cores have work.
constexpr std::size_t batch_per_core = 8;
constexpr std::size_t most_names = 5;
constexpr std::string_view incomplete_rule = "incomplete-analysis";

/// One for each device, without sources.
std::vector<Job> jobs_of(const AnalysisOptions& options, const Task& task) {
  project::RunSettings general;
  general.machine = options.configuration.machine;
  Job job{{},
          {},
          task.scenario->name,
          layered(layered(options.run, task.scenario->run), general),
          task.scenario->cpu_scenario};
  job.scenario.name = task.candidate->name;
  job.scenario.arguments = job.settings.arguments;
  job.scenario.measured = options.measured;
  if (options.measured && !job.scenario.arguments)
    job.scenario.arguments = arguments_of(*options.measured);
  job.scenario.entry = job.settings.entry;
  job.scenario.explains = options.explains;
  job.scenario.declared = options.configuration.functions;
  job.scenario.settings = job.settings.inputs;
  job.scenario.input_folder = job.settings.read_inputs.value_or("");
  job.scenario.budgets = Budgets().times(std::max(job.settings.effort, 1U));
  job.scenario.cpu_entry = job.settings.cpu_entry;
  job.scenario.gpu_entry = job.settings.gpu_entry;
  std::vector<Job> jobs;
  for (const Target& target : targets_of(job.settings.machine)) {
    job.scenario.target = target;
    jobs.push_back(job);
  }
  return jobs;
}

Job with_cpu_path(const AnalysisOptions& options, Job job) {
  if (job.cpu_scenario.empty()) return job;
  Job cpu = job_of_scenario(options, job.cpu_scenario, job.scenario.target);
  cpu.scenario.name = job.cpu_scenario;
  if (cpu.scenario.cpu_entry.empty()) cpu.scenario.cpu_entry = job.scenario.cpu_entry;
  job.scenario.cpu_path = analyse_cpu_path(load_program(cpu.sources), cpu.scenario);
  return job;
}

CompileRequest sources_of(const Assembly& assembly, const project::Workspace& workspace,
                          const Target& target) {
  CompileRequest sources = workspace.request_for(assembly.members);
  sources.for_windows = target.os == Os::Windows;
  for (const Assembly::Doubt& doubt : assembly.doubts) sources.omissions.push_back(doubt.omission);
  return sources;
}

/// Without what ends with the plan.
CompileRequest lasting(CompileRequest sources, const AnalysisOptions& options) {
  sources.cache_dir = options.sources.cache_dir;
  sources.progress = options.sources.progress;
  return sources;
}

Result failure_of(const Job& job, const Location& where, const std::string& reason) {
  Result result;
  result.name = job.scenario.name;
  result.target = job.scenario.target;
  result.failure = reason;
  for (const auto& [name, usage] : peak_kinds) (result.estimate.*usage).bytes.max.reset();
  result.estimate.total.max.reset();
  result.findings.push_back(
      {.rule = std::string(incomplete_rule),
       .where = where,
       .message = fmt::format("no result for `{}`: {}", result.name, reason)});
  return result;
}

/// Says how the program's files were found, where that bears on the result.
void explain(const Assembly& assembly, Result& result) {
  std::ranges::copy(assembly.assumptions, std::back_inserter(result.footprint.assumptions));
  for (Finding& finding : result.findings) {
    for (const Assembly::Doubt& doubt : assembly.doubts) {
      if (finding.message.ends_with(doubt.omission.what)) finding.help = doubt.help;
    }
  }
  const auto first = std::ranges::find(result.findings, incomplete_rule, &Finding::rule);
  if (first != result.findings.end() && !result.estimate.total.max) {
    std::ranges::copy(assembly.hints, std::back_inserter(first->notes));
  }
}

bool is_same_run(const Result& left, const Result& right) {
  return std::tie(left.name, left.scenario, left.target.device.name) ==
         std::tie(right.name, right.scenario, right.target.device.name);
}

class SelectionRun {
 public:
  SelectionRun(const AnalysisOptions& options, const JobAnalysis& analysis)
      : options_(options),
        analysis_(analysis),
        plan_(options, progress_.watching(options.sources)) {}

  Results run() && {
    const std::vector<Task>& tasks = plan_.tasks();
    std::optional<CrashGuard> guard;
    if (!plan_.is_plain() && !tasks.empty()) guard.emplace(tasks.size());
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      progress_.at_program(i + 1, tasks.size(), tasks[i].candidate->name);
      if (const auto signal = guard ? guard->crash_in(i) : std::nullopt) {
        add_failure(tasks[i], fmt::format("vramfit crashed on it ({})", *signal));
        continue;
      }
      if (guard) guard->begin(i);
      if (i >= compiled_ && !plan_.is_plain()) compile_ahead(i);
      run_task(tasks[i]);
    }
    progress_.clear();
    if (options_.sources.overlay.empty()) conclude();
    return std::move(results_);
  }

 private:
  void compile_ahead(std::size_t first) {
    const unsigned cores =
        options_.sources.jobs != 0 ? options_.sources.jobs : std::thread::hardware_concurrency();
    compiled_ = std::min(plan_.tasks().size(), first + batch_per_core * std::max(cores, 1U));
    std::map<project::Workspace*, project::UnitIds> units;
    for (const Task& task : std::span(plan_.tasks()).first(compiled_).subspan(first)) {
      if (!plan_.may_matter(task)) continue;
      std::ranges::copy(task.candidate->own,
                        std::back_inserter(units[&plan_.workspace(*task.scenario)]));
    }
    for (const auto& [workspace, ids] : units) fill_cache(workspace->request_for(ids));
  }

  void run_task(const Task& task) {
    if (!plan_.may_matter(task)) return leave_out(*task.candidate);
    if (!plan_.holds_named_file(task)) return;
    project::Workspace& workspace = plan_.workspace(*task.scenario);
    Assembly assembly;
    if (plan_.is_plain() && options_.sources.overlay.empty()) {
      assembly.members = task.candidate->own;
    } else {
      assembly = workspace.assemble(*task.candidate);
    }
    if (!assembly.exists) return;
    if (!task.is_asked_for && assembly.hints.empty() && !workspace.may_use_gpu(assembly.members) &&
        !workspace.may_use_gpu(assembly.doubtful) &&
        (task.candidate->is_library || assembly.doubts.empty())) {
      return leave_out(*task.candidate);
    }
    try {
      if (assembly.members.empty() && !assembly.doubts.empty()) {
        throw InputError("it needs " + assembly.doubts.front().omission.what);
      }
      // A task's jobs differ in their device alone.
      const Target target = jobs_of(options_, task).front().scenario.target;
      analyse_program(task, assembly, sources_of(assembly, workspace, target));
    } catch (const std::exception& error) {
      if (plan_.is_plain() || is_mistake_of_user_) throw;
      add_failure(task, error.what());
    }
  }

  void analyse_program(const Task& task, const Assembly& assembly, const CompileRequest& sources) {
    const Program program = load_program(sources);
    std::vector<Job> jobs = jobs_of(options_, task);
    const bool is_library = task.candidate->is_library;
    if (jobs.front().scenario.entry.empty() && (is_library || !plan_.is_plain()) &&
        !project::defines_main(program)) {
      const bool has_entries = !Executor(program, find_model).library_entries().empty();
      if (!program.omissions().empty() && (!is_library || !has_entries)) {
        throw InputError(fmt::format("it has no {}, perhaps because of {}",
                                     is_library ? "function that allocates" : "`main`",
                                     program.omissions().front().what));
      }
      if (!has_entries && (is_library || !task.candidate->links_are_known)) return;
    }
    for (Job& job : jobs) {
      job.sources = lasting(sources, options_);
      job = with_cpu_path(options_, job);
      for (Result& result : run_job(job, task, program)) {
        explain(assembly, result);
        add(task, std::move(result));
      }
    }
  }

  /// Among several programs, `--set` is for those that have the input.
  Results run_job(Job& job, const Task& task, const Program& program) {
    const bool is_head = options_.sources.overlay.empty();
    for (;;) {
      try {
        Results results = analysis_(job, program);
        for (const auto& [name, value] : job.scenario.settings) inputs_used_.insert(name);
        return results;
      } catch (const UnknownInput& error) {
        if (plan_.tasks().size() == 1 || !options_.run.inputs.contains(error.name())) {
          is_mistake_of_user_ = is_head;
          if (options_.run.inputs.contains(error.name())) throw;
          throw InputError(fmt::format("{}: {}", task.scenario->origin, error.what()));
        }
        job.scenario.settings.erase(error.name());
      } catch (const InputError&) {
        is_mistake_of_user_ = is_head && plan_.tasks().size() == 1 &&
                              !(job.scenario.entry.empty() && job.scenario.settings.empty());
        throw;
      }
    }
  }

  void add_failure(const Task& task, const std::string& reason) {
    const project::UnitIds& own = task.candidate->own;
    const project::Build& build = plan_.workspace(*task.scenario).build();
    const Location where =
        own.empty() ? Location() : Location{build.units[own.front()].command.file, 1, 1};
    for (const Job& job : jobs_of(options_, task)) add(task, failure_of(job, where, reason));
  }

  void add(const Task& task, Result result) {
    result.scenario = task.scenario->name;
    apply_rule_settings(options_.configuration, result.findings);
    // Entries go by their functions' names, and two programs may have one function or its namesake.
    const auto twin = std::ranges::find_if(
        results_, [&](const Result& other) { return is_same_run(other, result); });
    if (twin != results_.end()) {
      if (twin->estimate.total == result.estimate.total && result.failure.empty() &&
          std::ranges::equal(twin->footprint.sites, result.footprint.sites, {}, &Site::where,
                             &Site::where)) {
        return;
      }
      result.name = task.candidate->name + "/" + result.name;
    }
    results_.push_back(std::move(result));
  }

  void leave_out(const Candidate& candidate) {
    if (!candidate.is_library) without_gpu_.push_back(candidate.name);
  }

  void conclude() const {
    for (const auto& [name, value] : options_.run.inputs) {
      if (inputs_used_.empty() && results_.empty()) break;
      if (inputs_used_.contains(name) || options_.shards > 1) continue;
      throw InputError(fmt::format("--set: no program has an input named '{}'", name));
    }
    for (const std::string& note : plan_.notes()) print_note(note);
    if (!without_gpu_.empty()) {
      const auto shown = std::span(without_gpu_).first(std::min(without_gpu_.size(), most_names));
      const std::size_t more = without_gpu_.size() - shown.size();
      print_note(fmt::format("left out, since no GPU API is named in them: {}{}",
                             fmt::join(shown, ", "),
                             more > 0 ? fmt::format(" and {} more", more) : ""));
    } else if (results_.empty() && plan_.notes().empty()) {
      print_note("no program is selected");
    }
  }

  const AnalysisOptions& options_;
  const JobAnalysis& analysis_;
  Progress progress_;
  SelectionPlan plan_;
  std::size_t compiled_ = 0;  ///< The tasks before it are compiled ahead.
  Results results_;
  std::vector<std::string> without_gpu_;
  std::set<std::string> inputs_used_;
  bool is_mistake_of_user_ = false;  ///< Then it ends the run, and is no program's failure.
};

}  // namespace

Results analyse_selection(const AnalysisOptions& options) {
  return analyse_selection(options, [](const Job& job, const Program& program) {
    return analyse_fully(program, job.scenario);
  });
}

Results analyse_selection(const AnalysisOptions& options, const JobAnalysis& analysis) {
  return SelectionRun(options, analysis).run();
}

Job job_of_scenario(const AnalysisOptions& options, const std::string& name, const Target& target) {
  const project::NamedScenario& scenario = scenario_named(options.configuration, name);
  AnalysisOptions only = options;
  only.scenarios = {name};
  only.programs.clear();
  only.shard = only.shards = 1;
  if (!scenario.files.empty() || database_for(options)) only.files.clear();
  SelectionPlan plan(only, only.sources);
  const Task& task = plan.tasks().at(0);
  project::Workspace& workspace = plan.workspace(*task.scenario);
  Job job = jobs_of(only, task).front();
  job.scenario.target = target;
  job.sources =
      lasting(sources_of(workspace.assemble(*task.candidate), workspace, target), options);
  return job;
}

}  // namespace vramfit
