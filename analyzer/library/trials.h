#pragma once

#include <deque>
#include <map>

#include "analyzer/library/fault_search.h"

namespace vramfit {

struct TrialRun {
  std::vector<const LibraryFunction*> functions;
  Subject subject;  ///< As the first call has it.
  Execution execution;
  bool is_cut_short = false;
  bool reports_overwrites = false;

  [[nodiscard]] const TrialNotes& notes() const { return execution.trial_notes; }
};

/// Runs the trials of one program, each on a budget of its own, and keeps their results.
class Trials {
 public:
  Trials(const Program& program, ExecutionRequest request);

  /// What `main` still holds at its end is no leak, so it is not among these.
  [[nodiscard]] std::span<const LibraryFunction> functions() const {
    return std::span(functions_).first(functions_.size() - (has_main_ ? 1 : 0));
  }
  [[nodiscard]] std::span<const LibraryFunction> with_main() const { return functions_; }
  [[nodiscard]] std::deque<TrialRun>& runs() { return runs_; }
  [[nodiscard]] Executor& executor() { return executor_; }

  /// The function by itself. It runs once, however often this is asked.
  const TrialRun& alone(const LibraryFunction& function);
  TrialRun& run(std::vector<const LibraryFunction*> functions, std::vector<TrialCall> calls);

  /// The functions that were run alone, and release the place `members` for good.
  [[nodiscard]] std::vector<const LibraryFunction*> releasers_of(const std::string& members) const;
  [[nodiscard]] const LibraryFunction* destructor_of(const std::string& type) const;

 private:
  Executor executor_;
  ExecutionRequest request_;
  std::vector<LibraryFunction> functions_;
  bool has_main_ = false;
  std::deque<TrialRun> runs_;
  std::map<const LibraryFunction*, const TrialRun*> alone_;
  std::uint64_t steps_ = 0;
};

/// Runs the lifecycle of each class, struct and set of variables in which one of `producers` keeps
/// memory.
void run_lifecycles(Trials& trials, const std::vector<const LibraryFunction*>& producers);

}  // namespace vramfit
