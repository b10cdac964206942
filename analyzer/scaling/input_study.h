#pragma once

// Finds how a program's memory follows its inputs. One execution with every input given but
// symbolic yields a footprint of formulas, which a `Survey` can size at any point without running
// anything. `explore` searches those for each input's largest fit, and keeps only the formulas and
// limits that further executions on concrete values confirm.
//
//   int n = atoi(argv[1]);  cudaMalloc(&p, 8L * n * n);
//
// gives the peak `8*n^2` where `n >= 1`, and the largest `n` that the card can hold.

#include "analyzer/exec/execute.h"
#include "analyzer/scaling/formulas.h"
#include "analyzer/scaling/setbacks.h"

namespace vramfit {

/// The executions of one entry: the one that was asked for, and those that formulas take.
class InputStudy {
 public:
  InputStudy(const Program& program, ExecutionRequest request);

  /// The runs in which the inputs that `input_names` gave have these values. Throws `InputError`.
  Footprint execute(const InputValues& settings);
  /// For the footprint that `execute` gave.
  Formulas formulas(const Footprint& footprint, const Estimate& estimate);
  /// An execution in which the given inputs stay symbols, with its uses if the request records
  /// them. Empty where none succeeds, or can be afforded. Adds what the arguments and the
  /// defaults make of the inputs to `values`.
  std::optional<Footprint> in_symbols(InputValues& values);
  /// Executes the program to learn them.
  std::set<std::string> input_names();
  /// The values that one of them can take.
  [[nodiscard]] Range range_of(std::string_view name) const;
  /// Of the latest `execute`.
  [[nodiscard]] const Estimate& latest_estimate() const { return estimate_; }
  [[nodiscard]] std::uint64_t latest_steps() const { return usual_steps_; }
  /// The run without arguments, where `formulas` has found that it passes a limit.
  [[nodiscard]] const std::optional<SizedRun>& exceeding_defaults() const {
    return exceeding_defaults_;
  }

  [[nodiscard]] Executor& executor() { return executor_; }
  /// Of all executions so far.
  [[nodiscard]] const ExecutionStats& stats() const { return executor_.stats(); }

 private:
  /// Empty once the steps for further executions are spent.
  std::optional<Execution> try_run(ExecutionRequest request);
  /// The same, with the refusals that `plan` allows.
  std::optional<SizedRun> try_sized(const ExecutionRequest& request, RefusalPlan plan);
  void apply(const std::string& name, Integer value);
  [[nodiscard]] std::set<std::size_t> numeric_arguments() const;
  [[nodiscard]] Range usual_argument_count() const;
  /// Completes `request` so that every number is given, and executes it.
  std::optional<Execution> run_main_range(ExecutionRequest& request, const RefusalPlan& plan);
  [[nodiscard]] InputSummary summary_of(const KnownInput& input) const;
  Formulas explore_main_range(const Footprint& footprint, const Estimate& estimate);
  std::optional<DefaultRun> run_defaults();

  Executor executor_;
  ExecutionRequest request_;
  InputValues settings_;
  Estimate estimate_;
  std::optional<SizedRun> exceeding_defaults_;
  std::map<std::string, Integer> initial_values_;
  std::uint64_t steps_left_ = 0;
  std::uint64_t usual_steps_ = 0;
  bool keeps_uses_ = false;
};

}  // namespace vramfit
