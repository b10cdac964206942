#pragma once

#include <llvm/ADT/DenseSet.h>

#include "analyzer/exec/code/image.h"
#include "analyzer/exec/interpreter/outcome.h"
#include "analyzer/exec/loops/loop_policy.h"

namespace vramfit {

class Machine;

/// The function whose calls are noted, and the one that it is called in place of. Both may be null.
struct Focus {
  Function* function = nullptr;
  const Function* replaced = nullptr;
};

/// Decides what a call does: it runs a body or a model, or has the effect of unknown code.
class Calls {
 public:
  explicit Calls(Machine& machine);

  Focus focus;

  /// Calls whatever `callee` may point to.
  Outcome run(Value callee, const Arguments& arguments, std::unique_ptr<State> state);
  /// The effect of code that is not known at all.
  void run_unknown_code(State& state, const Arguments& arguments, CauseId cause);
  void clobber_arguments(State& state, const Arguments& arguments, CauseId cause);

 private:
  struct Recursion {
    unsigned depth = 0;
    unsigned uncertain_depth = 0;
    std::uint32_t facts = 0;
    LoopPolicy::Mark start;
    std::uint64_t earlier_objects = 0;
  };

  Outcome call_function(Function& function, const Arguments& arguments,
                        std::unique_ptr<State> state);
  /// Why a call within the function's own recursion is not followed, if it is not.
  std::optional<CauseId> end_of_recursion(const Function& function, const Recursion& inner);
  Outcome call_focus(const Arguments& arguments, std::unique_ptr<State> state);
  Outcome call_body(Function& function, const Arguments& arguments, std::unique_ptr<State> state);
  /// The steps that a call may take where the budget is rationed. Zero for no limit of its own.
  [[nodiscard]] std::uint64_t ration_for(Function& function);
  Outcome call_rationed(Function& function, const Arguments& arguments,
                        std::unique_ptr<State> state);

  // In unseen_calls.cpp.
  void clobber_argument(State& state, Value value, const Argument& type, CauseId cause);
  /// Code that is given an object of a library's caller is taken not to keep it.
  [[nodiscard]] bool stays_with_caller(Value value) const;
  /// `run_unknown_code` in a trial.
  void lend_arguments(State& state, const Arguments& arguments, CauseId cause);
  void note_unseen(const State& state, const Arguments& arguments);
  void lend(State& state, Value value, const Argument& type, CauseId cause);
  Outcome call_unmodelled(Function& function, const Arguments& arguments,
                          std::unique_ptr<State> state);
  Outcome call_unknown(CauseId source, const Arguments& arguments, std::unique_ptr<State> state);
  /// Ends a call that was not followed. It may throw, with an exception of the cause `thrown`.
  Outcome return_or_throw(std::unique_ptr<State> state, CauseId cause, CauseId thrown);
  Outcome skip_call(Function& function, const Arguments& arguments, std::unique_ptr<State> state,
                    CauseId cause);
  Outcome skip_call(const Reach& reach, const Arguments& arguments, std::unique_ptr<State> state,
                    CauseId cause);
  void apply(const Effects& effects, const Arguments& arguments, State& state, CauseId cause);
  /// Ends a skipped call in each way that it can end.
  Outcome leave_skipped(const Reach& reach, std::unique_ptr<State> state, CauseId cause);

  Machine& machine_;
  Image& image_;
  Recorder& recorder_;
  Values& values_;
  LoopPolicy& policy_;
  llvm::DenseMap<const Function*, Recursion> recursions_;
  std::uint64_t divisor_ = 0;  ///< Of the budget, for the innermost call that has a ration.
  /// The causes of the exceptions that the C++ library throws, whose members take no GPU memory.
  llvm::DenseSet<CauseId> library_exceptions_;
};

}  // namespace vramfit
