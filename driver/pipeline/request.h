#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/exec/execute.h"
#include "analyzer/frontend/compile.h"
#include "analyzer/support/paths.h"
#include "driver/pipeline/crash_guard.h"
#include "driver/project/config/configuration.h"

namespace vramfit {
struct Result;
}

namespace vramfit::verifier {
struct Recording;
}

namespace vramfit::pipeline {

/// How a file is compiled that no database and no scenario lists.
struct GuessedCommand {
  std::vector<std::string> flags{};
  std::vector<std::string> switches{};  ///< Those of them that turn on code behind an `#if`.
};

/// Which programs of a project are analysed. An empty list restricts nothing.
struct Selection {
  /// Looks for a compile database, and for scenarios that hold the named files.
  bool searches_project = false;
  std::optional<FilePath> database;  ///< The file or its folder.
  /// The named files are those of a commit. With a base and no file, all that differ are.
  bool is_change = false;
  bool whole_programs = false;  ///< Of such a change, however many files they have.
  /// With a base, also those that the change does not reach.
  bool keeps_unchanged = false;
  std::vector<std::string> programs;
  std::vector<std::string> scenarios;
  unsigned shard = 1;  ///< From 1 to `shards`.
  unsigned shards = 1;

  // The pipeline fills in the rest.
  /// By real path. For a change, programs are sought among these.
  std::map<FilePath, GuessedCommand> units;
  bool is_confined = false;     ///< To `units`, but for the programs that are asked for.
  bool skips_unlisted = false;  ///< A named file that is in no program is not analysed alone.
};

/// What fails a run. What is empty is left to the configuration.
struct Policy {
  std::optional<std::optional<Severity>> fail_on;  ///< The inner one is empty for `never`.
  bool strict = false;
  bool all_findings = false;  ///< With a base, also those that it has too.
  std::optional<project::GrowthThreshold> threshold;
};

/// Which findings get a fix. Each try analyses the program again.
enum class Fixes : std::uint8_t { None, Cheap, All };

/// Takes one line that says how far a run is. An empty one withdraws the last.
using ProgressCallback = std::function<void(const std::string&)>;

/// All that a run depends on, beside the files. Only `sources.files` need be set.
struct Request {
  CompileRequest sources;  ///< The named files, their flags, and how to compile.
  Selection selection;
  project::Configuration configuration;
  /// Each named file takes the `vramfit.toml` that is nearest to it, if there is one.
  bool finds_configurations = false;
  project::RunSettings run;  ///< It wins over the configuration.
  Budgets budgets;           ///< At an effort of 1.
  std::shared_ptr<const verifier::Recording> measured;
  bool explains = false;  ///< Fills in `Result::explanation`, for the full report.
  Fixes fixes = Fixes::None;
  bool only_selects = false;  ///< Analyses nothing, and gives `Outcome::selected`.

  std::optional<std::string> base;  ///< A git revision to compare with.
  unsigned blame_runs = 24;
  /// Where it is not given, that of the configuration unless `ignores_baseline`.
  std::optional<FilePath> baseline;
  bool ignores_baseline = false;
  /// Accepts this run's findings into the baseline, which need not exist yet.
  bool updates_baseline = false;
  std::optional<FilePath> verifier;  ///< The program that replays the results on this GPU.
  Policy policy;

  /// Words that stand for every setting here, but for the files, the base and the configuration.
  /// Without any, no result is cached.
  std::vector<std::string> settings;
  ProgressCallback progress;
  /// Takes each result of the work tree as it is finished, for `unfinished`.
  std::function<void(const Result&)> on_result;
  /// Starts a guard over a project's programs. A guard forks and exits, so that is up to the
  /// process's owner. Without one, a crash in one program ends the run.
  std::function<std::unique_ptr<CrashGuard>(std::size_t programs)> guard_crashes;
};

}  // namespace vramfit::pipeline
