#pragma once

#include "driver/changes/git/source_edits.h"
#include "driver/pipeline/selection.h"
#include "report/result/review.h"

namespace vramfit::pipeline {

/// The comparison of the work tree with the revision `Request::base`.
class BaseComparison {
 public:
  BaseComparison(const Request& request, changes::Revision revision, Monitor& monitor);

  [[nodiscard]] const changes::Revision& revision() const { return revision_; }
  [[nodiscard]] const changes::Edits& edits() const { return edits_; }
  [[nodiscard]] changes::Overlay overlay() const { return overlay_of(revision_); }
  [[nodiscard]] const project::GrowthThreshold& threshold() const { return threshold_; }

  /// Analyses the revision as `selected` says. The results' findings then say whether they are new,
  /// and `peak-regression` is among them. The review's programs are those of `results`.
  [[nodiscard]] Review compare(const Request& selected, std::span<Result> results) const;
  /// Moves the result's new findings to the changed lines that caused them.
  void place_findings(Result& result, const ResultOrigin& origin,
                      const ProgramReview& program) const;

 private:
  [[nodiscard]] std::vector<ProgramSummary> analyse_base(
      Request request, const std::vector<ProgramSummary>& heads) const;

  const Request& request_;
  Monitor& monitor_;
  project::GrowthThreshold threshold_;
  changes::Revision revision_;
  changes::Edits edits_;
  changes::Edits apart_from_renames_;
};

}  // namespace vramfit::pipeline
