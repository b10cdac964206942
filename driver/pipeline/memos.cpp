#include "driver/pipeline/memos.h"

#include "driver/pipeline/repository.h"
#include "driver/pipeline/selection_plan.h"
#include "report/result/stored_results.h"

namespace vramfit::pipeline {
namespace {

std::optional<std::vector<std::string>> settings_of(const Request& request,
                                                    const project::RunSettings& run) {
  if (request.settings.empty() || !request.sources.cache_dir || run.stats || request.measured)
    return std::nullopt;
  const project::Configuration& configuration = request.configuration;
  std::vector<std::string> key = request.settings;
  key.insert(key.end(), {configuration.file, std::to_string(request.budgets.steps)});
  std::ranges::copy(configuration.machine.device_names, std::back_inserter(key));
  for (const project::NamedScenario& scenario : configuration.scenarios)
    std::ranges::copy(scenario.run.machine.device_names, std::back_inserter(key));
  return key;
}

bool depends_on_files_alone(const Request& request) {
  const project::Configuration& configuration = request.configuration;
  const auto is_ordinary = [](const project::NamedScenario& scenario) {
    return !scenario.run.stats && scenario.cpu_scenario.empty();
  };
  const auto has_configuration = [&](const FilePath& file) {
    return project::find_configuration(real_path(file).parent_path()).value_or("") ==
           configuration.file;
  };
  return !request.base && !request.selection.is_change && !request.verifier &&
         !request.updates_baseline && std::ranges::all_of(configuration.scenarios, is_ordinary) &&
         std::ranges::all_of(request.sources.files, has_configuration);
}

/// Whether the named files are the one program, with no flags but those given.
bool is_one_program(const Request& request) {
  const std::vector<FilePath>& files = request.sources.files;
  const auto is_plain = [](const FilePath& file) { return is_source(file) && is_file(file); };
  return !files.empty() && request.configuration.scenarios.empty() &&
         std::ranges::all_of(files, is_plain) && !database_for(request) &&
         !(request.selection.searches_project && need_repository(files));
}

/// As `Outcome::selected`, and empty for one program. A build's files, and any of its sources, may
/// change which programs there are.
std::string programs_of(const Request& request) {
  if (is_one_program(request)) return "";
  Request selecting = request;
  selecting.only_selects = true;
  selecting.sources.on_read = nullptr;
  return run(selecting).selected;
}

/// The parts of a stored run. The rest are its notes.
enum Part : std::uint8_t { Output, Status, Programs, FirstNote };

}  // namespace

RunMemo::RunMemo(Request& request, std::string form) : request_(request) {
  std::optional<std::vector<std::string>> key =
      depends_on_files_alone(request) ? settings_of(request, request.run) : std::nullopt;
  if (!key) return;
  key->insert(key->end(), {std::move(form), request.configuration.baseline.value_or("")});
  memo_.emplace(request.sources, *std::move(key));
  read_ = note_reads(request.sources);
}

std::optional<KeptRun> RunMemo::find() const {
  const std::optional<std::vector<std::string>> parts = memo_ ? memo_->find() : std::nullopt;
  if (!parts || programs_of(request_) != parts->at(Programs)) return std::nullopt;
  return KeptRun{
      parts->at(Output), {parts->begin() + FirstNote, parts->end()}, parts->at(Status) == "passes"};
}

void RunMemo::store(const Outcome& outcome, std::string output) const {
  const auto has_failed = [](const Result& result) { return !result.failure.empty(); };
  if (!memo_ || outcome.results.empty() || std::ranges::any_of(outcome.results, has_failed)) return;
  std::vector<std::string> parts{std::move(output), outcome.passes ? "passes" : "fails",
                                 is_one_program(request_) ? "" : outcome.selected};
  parts.insert(parts.end(), outcome.notes.begin(), outcome.notes.end());
  memo_->store(*read_, parts);
}

ProgramMemo::ProgramMemo(const Job& job, CompileRequest& sources) {
  std::optional<std::vector<std::string>> key = settings_of(*job.request, job.run);
  // Under an overlay, an input file is not the one on the disk.
  if (!key || job.run.read_inputs) return;
  key->insert(key->end(), {"summaries", job.name, job.scenario});
  memo_.emplace(sources, *std::move(key));
  read_ = note_reads(sources);
}

std::optional<std::vector<ProgramSummary>> ProgramMemo::find() const {
  const auto parts = memo_ ? memo_->find() : std::nullopt;
  if (!parts) return std::nullopt;
  const std::vector<StoredResult> programs = parse_document(parts->front()).programs;
  return std::vector<ProgramSummary>(programs.begin(), programs.end());
}

void ProgramMemo::store(std::span<const Result> results) const {
  if (!memo_) return;
  const std::string text = to_json(document_of(results));
  // A comparison must not depend on what is cached, and not every formula is read back as it was.
  const auto is_kept = [](const Result& result, const StoredResult& read) {
    return std::ranges::equal(summary_of(result).peaks, read.peaks, {}, &PeakSummary::formula,
                              &PeakSummary::formula);
  };
  if (std::ranges::equal(results, parse_document(text).programs, is_kept))
    memo_->store(*read_, {text});
}

}  // namespace vramfit::pipeline
