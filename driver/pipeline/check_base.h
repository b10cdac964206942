#pragma once

#include "driver/changes/git/source_edits.h"
#include "driver/pipeline/selection.h"
#include "report/result/review.h"

namespace vramfit {

/// The comparison of the work tree with a revision, for `check --base`.
class BaseComparison {
 public:
  /// Reads the revision, so that a wrong name fails before any analysis. Throws `InputError`.
  BaseComparison(const AnalysisOptions& options, std::string name,
                 const project::GrowthThreshold& threshold);

  /// Keeps how the work tree's results came about, so as to analyse them again.
  void remember(const Job& job, std::span<const Result> results);
  /// Analyses the revision. The results' findings then say whether they are new, and
  /// `peak-regression` is among them. The review's programs are those of `results`.
  Review compare(std::span<Result> results) const;
  /// Moves the result's new findings to the changed lines that caused them.
  void place_findings(Result& result, const ProgramReview& program, unsigned most_runs) const;

 private:
  struct Run {
    Job job;
    std::string name;             ///< Of its result. Namesakes get a prefix afterwards.
    std::vector<Location> sites;  ///< They tell namesakes apart.
  };

  [[nodiscard]] std::vector<ProgramOutline> analyse_base(
      const std::vector<ProgramOutline>& heads) const;

  const AnalysisOptions& options_;
  std::string name_;
  project::GrowthThreshold threshold_;
  changes::Revision revision_;
  changes::Edits edits_;
  changes::Edits apart_from_renames_;
  std::vector<Run> runs_;
};

}  // namespace vramfit
