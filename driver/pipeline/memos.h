#pragma once

// Results that are kept from run to run: a program's summary, which spares a later comparison the
// analysis of its base, and whatever a caller makes of a run over named files.

#include "analyzer/frontend/memo.h"
#include "driver/pipeline/analysis.h"
#include "report/result/summary.h"

namespace vramfit::pipeline {

/// Collects what the compilations of `sources` and of its copies read.
std::shared_ptr<const FileStates> note_reads(CompileRequest& sources);

/// Empty where more than the request's settings and its compilations decides the outcome.
std::optional<std::vector<std::string>> key_of_run(const Request& request);

/// The summaries of one program in one scenario, on each device.
class ProgramMemo {
 public:
  /// `sources` must outlive it, and be compiled after this.
  ProgramMemo(const Job& job, CompileRequest& sources);

  [[nodiscard]] std::optional<std::vector<ProgramSummary>> find() const;
  void store(std::span<const Result> results) const;

 private:
  std::optional<Memo> memo_;
  std::shared_ptr<const FileStates> read_;
};

}  // namespace vramfit::pipeline
