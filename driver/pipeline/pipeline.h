#pragma once

#include "driver/pipeline/monitor.h"
#include "driver/pipeline/request.h"
#include "report/result/report.h"
#include "report/result/review.h"

// The whole analysis as one call, for the command line, the tests and the benchmarks. It prints
// nothing, never exits, and writes no file but the cache's and temporary ones.
//
//   Request request;
//   request.sources.files = {"heat.cu"};
//   request.run.arguments = {"512", "10"};
//   const Outcome outcome = run(request);  // outcome.results[0].estimate.total
//
// `selection` turns the request into jobs: one program, in one scenario, on one device. `analysis`
// executes a job, sizes it and runs the rules. The results are then replayed on a GPU and compared
// with a base revision, if that is asked for, and accepted findings are suppressed.
namespace vramfit::pipeline {

struct Outcome {
  std::vector<Result> results;
  Review review;                        ///< Its programs are those of `results`.
  std::vector<std::string> notes;       ///< About the run as a whole, such as what it left out.
  std::optional<std::string> baseline;  ///< The file's new content, for `updates_baseline`.
  std::optional<Stats> stats;           ///< Where the request or a scenario asks for them.
  /// Stands for the programs that were selected, with their files and flags.
  std::string selected;
  bool passes = true;
  std::string error;  ///< Why the job is not done, though there are results to show.
};

/// Throws `InputError` where there is no result to show.
Outcome run(const Request& request);
/// Of a run that was stopped, from the results that `Request::on_result` has got.
Outcome unfinished(const Request& request, std::vector<Result> results, const std::string& reason);

/// What changed between two stored results. Only `review`, which holds the new findings, and
/// `passes` are set. Throws `InputError`.
Outcome diff(const FilePath& base, const FilePath& head, const Policy& policy,
             const project::Configuration& configuration);

}  // namespace vramfit::pipeline
