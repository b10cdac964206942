#pragma once

#include "analyzer/exec/memory/state.h"

namespace vramfit {

/// Reads and writes one state's memory through any kind of pointer.
class Access {
 public:
  Access(State& state, Values& values)
      : memory_(state.memory), facts_(state.facts), values_(values) {}

  /// `may_be_pointer` is false for a value that the program uses as a floating-point number.
  Value load(Value pointer, unsigned bytes, bool may_be_pointer = true);
  void store(Value pointer, Value value, unsigned bytes);
  void copy(Value to, Value from, const Expr& bytes);
  void fill(Value to, Value byte, const Expr& bytes);
  /// Forgets all that `pointer` leads to.
  void clobber(Value pointer, CauseId cause);
  /// These take the bytes at `offsets` from any pointer in `value`, and pass over an unknown one.
  void forget_part(Value value, Range offsets, CauseId cause);
  void escape_part(Value value, Range offsets);

  /// What may write there beside the code that is followed, or zero.
  CauseId other_writer(Value pointer);

  /// Whether every run that uses `pointer` crashes.
  [[nodiscard]] bool is_null(Value pointer) const;

 private:
  /// Takes what the facts decide, and drops the arms that are null.
  [[nodiscard]] Value settle(Value pointer) const;
  /// Every byte that an access of up to `bytes` may touch.
  [[nodiscard]] Span reach(Value pointer, Integer bytes) const;
  Value load_loose(Value pointer, unsigned bytes, bool may_be_pointer);
  void store_if(const Expr& condition, Value pointer, Value value, unsigned bytes);
  void forget(Value pointer, Integer bytes, CauseId cause);
  /// Lets the pointers in the range escape, and returns a cause for what it holds.
  CauseId escape_contents(Value pointer, Integer bytes);
  /// How much of a write of uncertain length can be done as if it were certain.
  [[nodiscard]] std::uint64_t certain_length(Value to, Range length) const;
  void for_each_part(Value value, Range offsets, llvm::function_ref<void(ObjectId, Span)> visit);
  /// Runs `write` on each arm of a choice, and merges the memories.
  template <class Write>
  void on_both_arms(const Choice& choice, const Write& write);

  Memory& memory_;
  const Facts& facts_;
  Values& values_;
};

}  // namespace vramfit
