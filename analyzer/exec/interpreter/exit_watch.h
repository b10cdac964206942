#pragma once

// Notices runs that end without their GPU work. Every execution sees whether the GPU code was
// reached. Finding a test of the card's memory takes an execution of its own: see `Inquiry`.

#include <llvm/ADT/DenseSet.h>

#include <map>

#include "analyzer/exec/code/image.h"
#include "analyzer/exec/execute.h"
#include "analyzer/exec/interpreter/block_trail.h"
#include "analyzer/exec/interpreter/path_flag.h"

namespace llvm {
class BasicBlock;
}

namespace vramfit {

class Machine;

class ExitWatch {
 public:
  ExitWatch(Machine& machine, Inquiry inquiry);

  [[nodiscard]] bool seeks_guards() const { return inquiry_ == Inquiry::MemoryGuards; }
  /// What the program is told of an amount of the card's memory that lies in `bytes`, where that
  /// has to be a symbol of its own.
  std::optional<Expr> memory_figure(Range bytes, bool is_free_memory);

  void on_block(const Block& block) {
    if (has_barely_begun() || !guards_.empty()) note_block(block);
  }
  /// `state` has taken the edge on which `condition` has this value.
  void on_edge(State& state, const Expr& condition, bool holds) {
    if (!figures_.empty()) note_edge(state, condition, holds);
  }
  void on_setting(Setting setting) { settings_[setting] = ++clock_; }
  void on_gpu_model(const Function& function) { called_.insert(function.source); }
  /// The run takes memory for its data.
  void on_progress(State& state);
  void on_work(State& state);
  void on_end(State& state);
  /// `succeeded` holds the runs that end with status 0, and is null where there are none.
  void finish(Function& entry, State* succeeded, Execution& execution);

 private:
  /// A test that goes one way on this card, and the other on one with more memory.
  struct Guard {
    SiteId site = 0;
    PathFlag was_short;  ///< And the run has made no progress since. Likewise the next.
    PathFlag had_enough;
    const llvm::BasicBlock* block = nullptr;
    const llvm::BasicBlock* if_short = nullptr;
    const llvm::BasicBlock* if_enough = nullptr;
    Expr last_failed{};  ///< The condition under which it was last short.
    bool is_being_decided = false;
    bool depends_on_input = false;
    bool is_retried = false;
    bool waits = false;     ///< It is tried again with a need that has not shrunk.
    bool may_pass = false;  ///< A later try needs less than the card has, or an unknown amount.
    bool has_fallback = false;
    bool guards_work = false;
    bool ends_short = false;

    [[nodiscard]] bool gives_up() const;
  };

  /// A small request, or memory that nothing has worked on, may only prepare for the GPU code.
  [[nodiscard]] bool has_barely_begun() const { return !has_worked_ || is_small_; }
  void note_block(const Block& block);
  void note_edge(State& state, const Expr& condition, bool holds);
  void note_shortage(State& state, Guard& guard, const Expr& failed) const;
  [[nodiscard]] bool is_figure(const Expr& symbol) const;
  /// The value that `condition` has on a small card, if it has the other on a large one.
  [[nodiscard]] std::optional<bool> when_short(const Expr& condition) const;
  [[nodiscard]] Expr on_this_card(Expr expr) const;
  [[nodiscard]] bool may_hold_on_this_card(Facts facts, const Expr& condition) const;
  [[nodiscard]] bool ends_run(const llvm::Instruction& test) const;
  [[nodiscard]] std::optional<EarlyExit> early_exit(Function& entry) const;
  [[nodiscard]] std::vector<Setting> settings_behind(bool tests_parameters) const;

  Machine& machine_;
  Inquiry inquiry_;
  std::uint64_t clock_ = 0;
  std::uint64_t last_progress_ = 0;
  bool has_worked_ = false;
  bool is_small_ = true;
  std::size_t counted_requests_ = 0;
  Integer requested_bytes_ = 0;
  bool reads_free_memory_ = false;
  bool reads_total_memory_ = false;
  llvm::DenseSet<const llvm::Function*> called_;
  /// When each was last read.
  std::map<Setting, std::uint64_t> settings_;
  BlockTrail trail_;
  /// By the most that each can be on this card.
  std::map<Integer, Expr> figures_;
  std::map<CallKey, std::size_t> guard_at_;
  std::vector<Guard> guards_;
};

}  // namespace vramfit
