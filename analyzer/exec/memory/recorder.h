#pragma once

#include <llvm/ADT/DenseMap.h>

#include <string_view>
#include <vector>

#include "analyzer/footprint/footprint.h"
#include "analyzer/program/program.h"

namespace vramfit {

/// Keeps the tables of the footprint, and knows where in the program the execution is.
class Recorder {
 public:
  explicit Recorder(const Program& program) : program_(program) {}

  Footprint footprint;
  const llvm::Instruction* here = nullptr;
  /// Work done so far. Slow operations add more than one.
  std::uint64_t steps = 0;
  /// The steps that went on known values, and that work in units of one plain instruction.
  std::uint64_t known_steps = 0;
  std::uint64_t known_work = 0;
  /// Where set, this much such work makes one step.
  unsigned work_per_step = 0;
  /// Those that compiled code would leave to the interpreter, even on known values.
  std::uint64_t uncompilable_steps = 0;
  // For `ExecutionStats`.
  std::uint64_t compiled_work = 0;
  std::uint64_t merges = 0;
  std::uint64_t loops_summarised = 0;
  llvm::DenseMap<const llvm::Instruction*, std::uint64_t> loop_steps;

  /// Counts `work` on known values: as `full_steps`, unless `work_per_step` makes it cheaper.
  void count_known(std::uint64_t full_steps, std::uint64_t work) {
    known_work += work;
    if (work_per_step != 0) {
      unpaid_work_ += work;
      if (unpaid_work_ < 4 * work_per_step) return;
      full_steps = unpaid_work_ / work_per_step;
      unpaid_work_ %= work_per_step;
    }
    steps += full_steps;
    known_steps += full_steps;
  }

  /// Brackets the callee of the call at `here`.
  void enter_call();
  void leave_call();
  [[nodiscard]] std::size_t depth() const { return calls_.size(); }
  /// The calls that are under way, outermost first. One that no code made is null.
  [[nodiscard]] const std::vector<const llvm::Instruction*>& calls() const { return calls_; }
  /// Tells apart the ways in which `here` can be reached.
  [[nodiscard]] std::uint64_t context() const;

  SiteId site(const CallShape& shape = {});
  /// The same at no cost, since watching must not change which loops are followed to their end.
  SiteId quiet_site(const CallShape& shape = {});
  CauseId cause(Cause::Kind kind, std::string_view what);
  /// One cause for every place that gives the same words, located at the first.
  CauseId cause_once(Cause::Kind kind, std::string_view what);
  CauseId cause_from(Cause::Kind kind, const ValueOrigin& origin);
  /// A cause that has no place in the code that is running.
  CauseId cause_at(Cause::Kind kind, ValueOrigin origin, const Location& where = {});
  [[nodiscard]] Cause::Kind kind_of(CauseId cause) const { return footprint.causes[cause].kind; }
  /// The one to name when a value has both. More steps can undo a summary, but not a file.
  [[nodiscard]] CauseId more_severe(CauseId one, CauseId other) const;
  [[nodiscard]] CauseId cause_of(const Expr& expr) const;

  Expr symbol(CauseId cause, Range range, Symbol::Kind kind = Symbol::Kind::Unknown);
  /// Every symbol made from now on, other than an input, has at least this id.
  [[nodiscard]] std::uint32_t next_symbol() const { return symbols_; }
  /// A new input, named `name` if that is free.
  Expr input(std::string name, ValueOrigin origin, SiteId site, CauseId cause, Range range);

 private:
  CauseId find_cause(std::uint64_t key, Cause::Kind kind, std::string_view what);

  const Program& program_;
  std::vector<const llvm::Instruction*> calls_;
  std::vector<std::uint64_t> contexts_{0};
  llvm::DenseMap<std::uint64_t, SiteId> sites_;
  llvm::DenseMap<std::uint64_t, CauseId> causes_;
  std::uint32_t symbols_ = 0;
  std::uint64_t unpaid_work_ = 0;
};

}  // namespace vramfit
