#include "driver/pipeline/memos.h"

#include "driver/pipeline/repository.h"
#include "driver/pipeline/selection_plan.h"
#include "report/result/stored_results.h"

namespace vramfit::pipeline {
namespace {

std::optional<std::vector<std::string>> settings_of(const Request& request,
                                                    const project::RunSettings& run) {
  if (request.settings.empty() || !request.sources.cache_dir || run.read_inputs || run.stats ||
      request.measured)
    return std::nullopt;
  const project::Configuration& configuration = request.configuration;
  std::vector<std::string> key = request.settings;
  key.insert(key.end(), {configuration.file, std::to_string(request.budgets.steps)});
  std::ranges::copy(configuration.machine.device_names, std::back_inserter(key));
  for (const project::NamedScenario& scenario : configuration.scenarios)
    std::ranges::copy(scenario.run.machine.device_names, std::back_inserter(key));
  return key;
}

}  // namespace

std::shared_ptr<const FileStates> note_reads(CompileRequest& sources) {
  auto read = std::make_shared<FileStates>();
  sources.on_read = [read, outer = sources.on_read](const FileStates& more) {
    read->insert(more.begin(), more.end());
    if (outer) outer(more);
  };
  return read;
}

std::optional<std::vector<std::string>> key_of_run(const Request& request) {
  const project::Configuration& configuration = request.configuration;
  const std::vector<FilePath>& files = request.sources.files;
  const auto is_plain = [&](const FilePath& file) {
    return is_source(file) && is_file(file) &&
           project::find_configuration(real_path(file).parent_path()).value_or("") ==
               configuration.file;
  };
  if (files.empty() || request.base || request.selection.is_change || request.verifier ||
      request.baseline || configuration.baseline || !configuration.scenarios.empty() ||
      !std::ranges::all_of(files, is_plain) || database_for(request) ||
      (request.selection.searches_project && need_repository(files)))
    return std::nullopt;
  return settings_of(request, request.run);
}

ProgramMemo::ProgramMemo(const Job& job, CompileRequest& sources) {
  std::optional<std::vector<std::string>> key = settings_of(*job.request, job.run);
  if (!key) return;
  key->insert(key->end(), {"summaries", job.name, job.scenario});
  memo_.emplace(sources, *std::move(key));
  read_ = note_reads(sources);
}

std::optional<std::vector<ProgramSummary>> ProgramMemo::find() const {
  const std::optional<std::string> text = memo_ ? memo_->find() : std::nullopt;
  if (!text) return std::nullopt;
  const std::vector<StoredResult> programs = parse_document(*text).programs;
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
    memo_->store(*read_, text);
}

}  // namespace vramfit::pipeline
