#include "driver/selection.h"

#include <algorithm>

#include "analyzer/footprint/input_error.h"
#include "driver/measured.h"

namespace vramfit {
namespace {

/// After the first file; a file called `main` says less than its folder does.
std::string program_name(const std::filesystem::path& file) {
  const auto folder = std::filesystem::absolute(file).lexically_normal().parent_path().filename();
  return file.stem() == "main" && !folder.empty() ? folder.string() : file.stem().string();
}

std::vector<Job> jobs_of(const AnalysisOptions& options, const project::NamedScenario& named) {
  Job job{options.sources, {}, named.name, layered(options.run, named.run), named.cpu_scenario};
  project::RunSettings general;
  general.machine = options.configuration.machine;
  job.settings = layered(job.settings, general);
  if (!named.files.empty()) job.sources.files = named.files;
  if (job.sources.files.empty()) throw InputError("no source files: try `vramfit check FILE...`");
  job.sources.flags.insert(job.sources.flags.begin(), named.flags.begin(), named.flags.end());
  job.scenario.name = program_name(job.sources.files.front());
  job.scenario.arguments = job.settings.arguments;
  job.scenario.measured = options.measured;
  if (options.measured && !job.scenario.arguments)
    job.scenario.arguments = arguments_of(*options.measured);
  job.scenario.entry = job.settings.entry;
  job.scenario.cpu_entry = job.settings.cpu_entry;
  job.scenario.gpu_entry = job.settings.gpu_entry;
  job.scenario.explains = options.explains;
  job.scenario.settings = job.settings.inputs;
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

}  // namespace

std::vector<Result> analyse_selection(const AnalysisOptions& options) {
  return analyse_selection(options, [](const Job& job, const Program& program) {
    return analyse_fully(program, job.scenario);
  });
}

std::vector<Result> analyse_selection(const AnalysisOptions& options, const JobAnalysis& analysis) {
  std::vector<project::NamedScenario> scenarios(options.scenarios.empty() ? 1 : 0);
  for (const std::string& name : options.scenarios) {
    scenarios.push_back(scenario_named(options.configuration, name));
  }
  std::vector<Result> results;
  for (const project::NamedScenario& named : scenarios) {
    const std::vector<Job> jobs = jobs_of(options, named);
    const Program program = load_program(jobs.front().sources);
    for (const Job& job : jobs) {
      for (Result& result : analysis(with_cpu_path(options, job), program)) {
        result.scenario = job.scenario_name;
        apply_rule_settings(options.configuration, result.findings);
        results.push_back(std::move(result));
      }
    }
  }
  return results;
}

Job job_of_scenario(const AnalysisOptions& options, const std::string& name, const Target& target) {
  Job job = jobs_of(options, scenario_named(options.configuration, name)).front();
  job.scenario.target = target;
  return job;
}

}  // namespace vramfit
