#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/pipeline/analysis.h"
#include "report/result/summary.h"

namespace vramfit::pipeline {

/// How to get a result again.
struct ResultOrigin {
  Job job;           ///< It refers to the request.
  std::string name;  ///< As `analyse_job` gives it, without the prefix that tells namesakes apart.
};

struct Analysed {
  std::vector<Result> results;
  /// One for each result. Empty for a failure, and under an overlay.
  std::vector<std::optional<ResultOrigin>> origins;
  std::vector<ProgramSummary> recalled;  ///< Under an overlay, in place of results.
  std::vector<std::string> notes;
  std::string selected;                        ///< See `Outcome`.
  std::map<FilePath, SourceCommand> commands;  ///< Of all the project's files, by real path.
  std::optional<FilePath> cuda_path;
};

/// Makes the job's sources those that its target's system and GPU would get.
void aim_sources(Job& job);
/// A result that claims nothing.
Result without_bounds(const Job& job);
std::string switch_note(const std::string& file, std::span<const std::string> switches);

/// Analyses all that the request selects. Findings get their configured severities and their
/// fingerprints. With `request.sources.overlay`, the programs that the disk's files select are
/// analysed as the overlay has them: it may change, add and hide files. Throws `InputError`.
Analysed analyse_selection(const Request& request, Monitor& monitor);

}  // namespace vramfit::pipeline
