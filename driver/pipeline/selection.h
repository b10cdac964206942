#pragma once

#include <functional>
#include <string>
#include <vector>

#include "driver/cli/analysis_options.h"

namespace vramfit {

/// One program, run in one way, on one device.
struct Job {
  CompileRequest sources;  ///< For `load_program`.
  Scenario scenario;
  std::string scenario_name;  ///< In the configuration. Empty where it names none.
  /// The command line over the named scenario over the rest of the configuration.
  project::RunSettings settings;
  std::string cpu_scenario;  ///< For `job_of_scenario`. Empty where none is named.
};

/// Gives a job's results. It may throw `InputError`.
using JobAnalysis = std::function<std::vector<Result>(const Job&, const Program&)>;

/// Analyses all that the completed options select, and applies the configured severities.
/// With `options.sources.overlay`, the programs that the disk's files select are analysed as the
/// overlay has them: it may change, add and hide files. Throws `InputError`.
std::vector<Result> analyse_selection(const AnalysisOptions& options);
/// The same, with `analysis` in place of `analyse_fully`.
std::vector<Result> analyse_selection(const AnalysisOptions& options, const JobAnalysis& analysis);

/// A scenario of the configuration on this target, whether or not the options select it.
/// Throws `InputError`.
Job job_of_scenario(const AnalysisOptions& options, const std::string& name, const Target& target);

}  // namespace vramfit
