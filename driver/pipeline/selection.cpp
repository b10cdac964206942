#include "driver/pipeline/selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "analyzer/frontend/cache/file_view.h"
#include "analyzer/models/models.h"
#include "driver/pipeline/commit/unseen_code.h"
#include "driver/pipeline/measured.h"
#include "driver/pipeline/memos.h"
#include "driver/pipeline/routes.h"
#include "driver/pipeline/selection_plan.h"
#include "rules/support/fingerprint.h"

namespace vramfit::pipeline {
namespace {

using project::Assembly;
using project::Candidate;
using Results = std::vector<Result>;
using Task = SelectionPlan::Task;

/// How many programs are compiled together for each core, so that all cores have work.
constexpr std::size_t batch_per_core = 8;
constexpr std::size_t most_names = 5;

/// One for each device, without sources.
std::vector<Job> jobs_of(const Request& request, const Task& task) {
  project::RunSettings general;
  general.machine = request.configuration.machine;
  Job job;
  job.request = &request;
  job.name = task.candidate->name;
  if (!task.candidate->may_have_plugins) job.file = task.candidate->file;
  job.scenario = task.scenario->name;
  job.run = layered(layered(request.run, task.scenario->run), general);
  if (request.measured && !job.run.arguments) job.run.arguments = arguments_of(*request.measured);
  if (!request.sources.overlay.empty()) job.run.stats = false;
  std::vector<Job> jobs;
  for (const Target& target : targets_of(job.run.machine)) {
    job.target = target;
    jobs.push_back(job);
  }
  return jobs;
}

std::optional<unsigned> capability_of(const Target& target) {
  const auto& properties = target.device.properties;
  const auto major = properties.find("major");
  const auto minor = properties.find("minor");
  if (major == properties.end() || minor == properties.end()) return std::nullopt;
  return static_cast<unsigned>(10 * major->second + minor->second);
}

CompileRequest sources_of(const Assembly& assembly, const project::Workspace& workspace, Job job) {
  CompileRequest& sources = job.sources = workspace.request_for(assembly.members);
  aim_sources(job);
  for (const Assembly::Doubt& doubt : assembly.doubts) sources.omissions.push_back(doubt.omission);
  return sources;
}

/// The CPU path of `gpu` from the scenario `name`, whether or not the request selects that.
std::shared_ptr<const advice::CpuPath> cpu_path_from(const std::string& name, const Job& gpu,
                                                     Monitor& monitor) {
  monitor.enter(Phase::Find);
  Request only = *gpu.request;
  only.selection.scenarios = {name};
  only.selection.programs.clear();
  only.selection.shard = only.selection.shards = 1;
  if (!scenario_named(only.configuration, name).files.empty() || database_for(*gpu.request))
    only.sources.files.clear();
  SelectionPlan plan(only, monitor.watching(only.sources));
  const Task& task = plan.tasks().at(0);
  project::Workspace& workspace = plan.workspace(*task.scenario);
  Job cpu = jobs_of(only, task).front();
  cpu.name = name;
  cpu.target = gpu.target;
  if (cpu.run.cpu_entry.empty()) cpu.run.cpu_entry = gpu.run.cpu_entry;
  const Program program =
      load_program(sources_of(workspace.assemble(*task.candidate), workspace, cpu), monitor);
  monitor.enter(Phase::Compare);
  return analyse_cpu_path(program, cpu);
}

Result failure_of(const Job& job, const Location& where, const std::string& reason) {
  Result result = without_bounds(job);
  result.failure = reason;
  result.findings = {
      not_analysed_finding(where, fmt::format("no result for `{}`: {}", result.name, reason))};
  result.findings[0].names = {result.name};
  return result;
}

/// Says how the program's files were found, where that bears on the result.
void add_assembly_notes(const Assembly& assembly, Result& result) {
  std::ranges::copy(assembly.assumptions, std::back_inserter(result.footprint.assumptions));
  for (Finding& finding : result.findings) {
    for (const Assembly::Doubt& doubt : assembly.doubts) {
      if (finding.rule == incomplete_analysis.name && finding.where == doubt.omission.where)
        finding.help = doubt.help;
    }
  }
  const auto first = std::ranges::find(result.findings, incomplete_analysis.name, &Finding::rule);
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
  SelectionRun(const Request& request, Monitor& monitor)
      : request_(request), monitor_(monitor), plan_(request, monitor.watching(request.sources)) {}

  Analysed run() && {
    const std::vector<Task>& tasks = plan_.tasks();
    std::unique_ptr<CrashGuard> guard;
    if (request_.guard_crashes && !plan_.is_plain() && !tasks.empty())
      guard = request_.guard_crashes(tasks.size());
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      monitor_.at_program(i + 1, tasks.size(), tasks[i].candidate->name);
      if (const auto signal = guard ? guard->crash_in(i) : std::nullopt) {
        add_failure(tasks[i], fmt::format("vramfit crashed on it ({})", *signal));
        continue;
      }
      if (guard) guard->begin(i);
      if (i >= compiled_ && !plan_.is_plain() && !request_.only_selects) compile_ahead(i);
      run_task(tasks[i]);
    }
    monitor_.end_progress();
    if (request_.sources.overlay.empty()) conclude();
    return std::move(out_);
  }

 private:
  void compile_ahead(std::size_t first) {
    const unsigned cores =
        request_.sources.jobs != 0 ? request_.sources.jobs : std::thread::hardware_concurrency();
    monitor_.enter(Phase::Compile);
    compiled_ = std::min(plan_.tasks().size(), first + batch_per_core * std::max(cores, 1U));
    std::map<std::pair<project::Workspace*, std::optional<unsigned>>, project::UnitIds> units;
    for (const Task& task : std::span(plan_.tasks()).first(compiled_).subspan(first)) {
      if (!plan_.may_matter(task)) continue;
      const auto capability = capability_of(jobs_of(request_, task).front().target);
      std::ranges::copy(task.candidate->own,
                        std::back_inserter(units[{&plan_.workspace(*task.scenario), capability}]));
    }
    for (const auto& [key, ids] : units) {
      CompileRequest sources = key.first->request_for(ids);
      sources.capability = key.second;
      fill_cache(sources);
    }
  }

  void run_task(const Task& task) {
    monitor_.enter(Phase::Find);
    if (!plan_.may_matter(task)) return leave_out(*task.candidate);
    if (!plan_.holds_named_file(task)) return;
    project::Workspace& workspace = plan_.workspace(*task.scenario);
    Assembly assembly;
    if (plan_.is_plain() && request_.sources.overlay.empty()) {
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
      analyse_program(task, assembly, workspace);
    } catch (const std::exception& error) {
      if (plan_.is_plain() || is_mistake_of_user_) throw;
      add_failure(task, error.what());
    }
  }

  void analyse_program(const Task& task, const Assembly& assembly,
                       const project::Workspace& workspace) {
    std::vector<Job> jobs = jobs_of(request_, task);
    CompileRequest sources = sources_of(assembly, workspace, jobs.front());
    note_selected(task, assembly, jobs.front(), sources);
    if (request_.only_selects) return;
    const std::size_t first = out_.results.size();
    // Only a comparison reads summaries, and one with a CPU path has more sources.
    std::optional<ProgramMemo> memo;
    if (request_.base && task.scenario->cpu_scenario.empty() && !task.candidate->is_library)
      memo.emplace(jobs.front(), sources);
    if (const auto known =
            memo && !request_.sources.overlay.empty() ? memo->find() : std::nullopt) {
      std::ranges::copy(*known, std::back_inserter(out_.recalled));
      return;
    }
    Program program = load_program(sources, monitor_);
    const bool is_library = task.candidate->is_library || project::is_extension(program);
    if (jobs.front().run.entry.empty() && (is_library || !plan_.is_plain()) &&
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
      // A task's jobs differ in their device alone. The cache has the files that do not ask for it.
      if (const auto capability = capability_of(job.target); capability != sources.capability) {
        sources.capability = capability;
        program = load_program(sources, monitor_);
      }
      job.sources = sources;
      // A job outlives the plan, and so the plan's scratch cache.
      job.sources.cache_dir = request_.sources.cache_dir;
      if (!task.scenario->cpu_scenario.empty())
        job.cpu_path = cpu_path_from(task.scenario->cpu_scenario, job, monitor_);
      Results results = run_job(job, task, program);
      add_unseen_files(job, program, results);
      for (Result& result : results) {
        add_assembly_notes(assembly, result);
        std::optional<ResultOrigin> origin;
        // Only the work tree's results are analysed again, and a job holds a copy of the overlay.
        if (request_.sources.overlay.empty()) origin = {job, result.name};
        add(task, std::move(result), std::move(origin));
      }
    }
    if (memo) memo->store(std::span(out_.results).subspan(first));
  }

  void note_selected(const Task& task, const Assembly& assembly, const Job& job,
                     const CompileRequest& sources) {
    const Candidate& candidate = *task.candidate;
    note_selected(std::vector{job.name, job.file, job.scenario,
                              fmt::format("{} {} {}", candidate.is_library,
                                          candidate.links_are_known, plan_.is_plain())});
    for (const auto& words : {words_for(sources), assembly.assumptions, assembly.hints})
      note_selected(words);
  }
  void note_selected(const std::vector<std::string>& words) {
    out_.selected = digest(fmt::format("{} {} {}", out_.selected, words.size(),
                                       fmt::join(words, std::string_view("\0", 1))));
  }

  /// Says which named files have GPU code that the results know nothing of.
  void add_unseen_files(const Job& job, const Program& program, Results& results) {
    if (!request_.sources.overlay.empty()) return;
    for (const SourceCommand& command : job.sources.commands) {
      const FilePath file = real_path(command.directory / command.file);
      if (std::ranges::count(request_.sources.files, file, real_path) == 0) continue;
      const auto guessed = request_.selection.units.find(file);
      if (guessed != request_.selection.units.end() && !guessed->second.switches.empty() &&
          guessed->second.flags == command.flags)
        switch_notes_.insert(switch_note(shown(file), guessed->second.switches));
      // With a base, the check of the change does better: it switches the code on.
      std::optional<Finding> unseen =
          request_.base ? std::nullopt : unseen_file(command, job.sources, program);
      if (!unseen) continue;
      if (results.empty()) results.emplace_back(without_bounds(job)).is_file_check = true;
      results.front().findings.push_back(*std::move(unseen));
    }
  }

  /// Among several programs, `--set` is for those that have the input.
  Results run_job(Job& job, const Task& task, const Program& program) {
    const bool is_head = request_.sources.overlay.empty();
    for (;;) {
      try {
        Results results = analyse_job(program, job, monitor_);
        for (const auto& [name, value] : job.run.inputs) inputs_used_.insert(name);
        return results;
      } catch (const UnknownInput& error) {
        if (plan_.tasks().size() == 1 || !request_.run.inputs.contains(error.name())) {
          is_mistake_of_user_ = is_head;
          if (request_.run.inputs.contains(error.name())) throw;
          throw InputError(fmt::format("{}: {}", task.scenario->origin, error.what()));
        }
        job.run.inputs.erase(error.name());
      } catch (const InputError&) {
        is_mistake_of_user_ = is_head && plan_.tasks().size() == 1 &&
                              !(job.run.entry.empty() && job.run.inputs.empty());
        throw;
      }
    }
  }

  void add_failure(const Task& task, const std::string& reason) {
    note_selected({task.candidate->name, reason});
    const project::UnitIds& own = task.candidate->own;
    const project::Build& build = plan_.workspace(*task.scenario).build();
    const Location where =
        own.empty() ? Location() : Location{build.units[own.front()].command.file, 1, 1};
    for (const Job& job : jobs_of(request_, task)) add(task, failure_of(job, where, reason));
  }

  void add(const Task& task, Result result, std::optional<ResultOrigin> origin = {}) {
    result.scenario = task.scenario->name;
    apply_rule_settings(request_.configuration, result.findings);
    // Entries go by their functions' names, and two programs may have one function or its namesake.
    const auto twin = std::ranges::find_if(
        out_.results, [&](const Result& other) { return is_same_run(other, result); });
    if (twin != out_.results.end()) {
      if (twin->estimate.total == result.estimate.total && result.failure.empty() &&
          std::ranges::equal(twin->footprint.sites, result.footprint.sites, {}, &Site::where,
                             &Site::where)) {
        return;
      }
      result.name = task.candidate->name + "/" + result.name;
    }
    add_fingerprints(result.footprint, result.target, result.findings);
    if (request_.on_result && request_.sources.overlay.empty()) request_.on_result(result);
    out_.results.push_back(std::move(result));
    out_.origins.push_back(std::move(origin));
  }

  void leave_out(const Candidate& candidate) {
    if (!candidate.is_library) without_gpu_.push_back(candidate.name);
  }

  void conclude() {
    for (const auto& [name, value] : request_.run.inputs) {
      if (inputs_used_.empty() && out_.results.empty()) break;
      if (inputs_used_.contains(name) || request_.selection.shards > 1) continue;
      throw InputError(fmt::format("--set: no program has an input named '{}'", name));
    }
    for (const project::Unit& unit : plan_.build().units)
      out_.commands.emplace(unit.file, unit.command);
    out_.cuda_path = plan_.cuda_path();
    std::vector<std::string>& notes = out_.notes = plan_.notes();
    note_selected(notes);
    note_selected(without_gpu_);
    notes.insert(notes.end(), switch_notes_.begin(), switch_notes_.end());
    if (request_.selection.skips_unlisted) return;
    if (!without_gpu_.empty()) {
      const auto shown = std::span(without_gpu_).first(std::min(without_gpu_.size(), most_names));
      const std::size_t more = without_gpu_.size() - shown.size();
      notes.push_back(fmt::format("left out, since no GPU API is named in them: {}{}",
                                  fmt::join(shown, ", "),
                                  more > 0 ? fmt::format(" and {} more", more) : ""));
    } else if (out_.results.empty() && notes.empty()) {
      notes.emplace_back("no program is selected");
    }
  }

  const Request& request_;
  Monitor& monitor_;
  SelectionPlan plan_;
  std::size_t compiled_ = 0;  ///< The tasks before it are compiled ahead.
  Analysed out_;
  std::vector<std::string> without_gpu_;
  std::set<std::string> inputs_used_;
  std::set<std::string> switch_notes_;
  bool is_mistake_of_user_ = false;  ///< Such an error ends the run, not just one program.
};

}  // namespace

void aim_sources(Job& job) {
  job.sources.for_windows = job.target.os == Os::Windows;
  job.sources.capability = capability_of(job.target);
  // The plan's own path may come from a database.
  job.sources.trusted_cuda_path = job.request->sources.cuda_path;
}

Result without_bounds(const Job& job) {
  Result result;
  result.name = job.name;
  result.target = job.target;
  for (const auto& [name, usage] : peak_kinds) (result.estimate.*usage).bytes.max.reset();
  result.estimate.total.max.reset();
  return result;
}

std::string switch_note(const std::string& file, std::span<const std::string> switches) {
  return fmt::format("{} was analysed with `{}`, since code in it is otherwise switched off", file,
                     fmt::join(switches, " "));
}

Analysed analyse_selection(const Request& request, Monitor& monitor) {
  monitor.enter(Phase::Find);
  return SelectionRun(request, monitor).run();
}

}  // namespace vramfit::pipeline
