#pragma once

// Results that are kept from run to run: a program's summary, which spares a later comparison the
// analysis of its base, and whatever a caller makes of a whole run.

#include "analyzer/frontend/memo.h"
#include "driver/pipeline/analysis.h"
#include "driver/pipeline/pipeline.h"
#include "report/result/summary.h"

namespace vramfit::pipeline {

/// What a caller has made of a run.
struct KeptRun {
  std::string output;
  std::vector<std::string> notes;
  bool passes = true;
};

/// Keeps a run until its settings, its programs, their sources or their input files change. It
/// keeps none that depends on more, such as a git revision or a GPU.
class RunMemo {
 public:
  /// `request` must outlive it, and be run after this. `form` stands for how the output is written.
  RunMemo(Request& request, std::string form);

  [[nodiscard]] std::optional<KeptRun> find() const;
  void store(const Outcome& outcome, std::string output) const;

 private:
  const Request& request_;
  std::optional<Memo> memo_;
  std::shared_ptr<const FileStates> read_;
};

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
