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

namespace vramfit::verifier {
struct Recording;
}

namespace vramfit::pipeline {

/// Which programs of a project are analysed. An empty list restricts nothing.
struct Selection {
  /// Looks for a compile database, and for scenarios that hold the named files.
  bool searches_project = false;
  std::optional<FilePath> database;  ///< The file or its folder.
  /// Without a database or a scenario's files, programs are sought among these.
  std::optional<std::vector<FilePath>> tracked_files;
  std::vector<std::string> programs;
  std::vector<std::string> scenarios;
  unsigned shard = 1;  ///< From 1 to `shards`.
  unsigned shards = 1;
};

/// What fails a run. What is empty is left to the configuration.
struct Policy {
  std::optional<std::optional<Severity>> fail_on;  ///< The inner one is empty for `never`.
  bool strict = false;
  std::optional<project::GrowthThreshold> threshold;
};

/// Takes one line that says how far a run is. An empty one withdraws the last.
using ProgressCallback = std::function<void(const std::string&)>;

/// All that a run depends on, beside the files. Only `sources.files` need be set.
struct Request {
  CompileRequest sources;  ///< The named files, their flags, and how to compile.
  Selection selection;
  project::Configuration configuration;
  project::RunSettings run;  ///< It wins over the configuration.
  Budgets budgets;           ///< At an effort of 1.
  std::shared_ptr<const verifier::Recording> measured;
  bool explains = false;  ///< Fills in `Result::explanation`, for the full report.

  std::optional<std::string> base;  ///< A git revision to compare with.
  unsigned blame_runs = 24;
  std::optional<FilePath> baseline;
  /// Accepts this run's findings into the baseline, which need not exist yet.
  bool updates_baseline = false;
  std::optional<FilePath> verifier;  ///< The program that replays the results on this GPU.
  Policy policy;

  ProgressCallback progress;
  /// Starts a guard over a project's programs. A guard forks and exits, so that is up to the
  /// process's owner. Without one, a crash in one program ends the run.
  std::function<std::unique_ptr<CrashGuard>(std::size_t programs)> guard_crashes;
};

}  // namespace vramfit::pipeline
