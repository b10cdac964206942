#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/cli/option_set.h"
#include "driver/pipeline/analysis.h"
#include "driver/project/config/configuration.h"

namespace vramfit {

/// What to analyse, and for which targets.
struct AnalysisOptions {
  std::vector<std::string> files;
  /// `files` again, the flags after `--`, and how to compile.
  CompileRequest sources;
  project::RunSettings run;  ///< What the command line says. It wins over the configuration.
  std::optional<std::filesystem::path> configuration_file;
  project::Configuration configuration;  ///< Read by `complete`.
  std::vector<std::string> scenarios;
  std::shared_ptr<const verifier::Recording> measured;
  std::vector<std::string> programs;
  std::optional<std::filesystem::path> database;  ///< From `-p`.
  bool has_dashes = false;                        ///< `--` turns off the search for a database.
  unsigned shard = 1;                             ///< From 1 to `shards`.
  unsigned shards = 1;
  bool no_cache = false;
  /// For `--changed`. Without a database or a scenario's files, programs are sought among these.
  std::optional<std::vector<std::filesystem::path>> tracked_files;
  bool explains = false;  ///< For the full report.
};

void declare_analysis(OptionSet& options, AnalysisOptions& analysis);
/// Reads the configuration, and fills in what the command line left out. Throws `InputError`.
void complete(AnalysisOptions& analysis);

}  // namespace vramfit
