#pragma once

#include <llvm/ADT/SmallVector.h>

#include <memory>
#include <vector>

#include "analyzer/exec/memory/event_chain.h"
#include "analyzer/exec/memory/memory.h"

namespace vramfit {

/// Some of the program's runs, at one point of it.
struct State {
  Memory memory;
  Facts facts;
  Trace trace = nullptr;
};

/// A state on its way somewhere, with the values that it brings. Empty where no run takes it.
struct Path {
  std::unique_ptr<State> state;
  llvm::SmallVector<Value, 3> values;

  explicit operator bool() const { return state != nullptr; }
  [[nodiscard]] Path fork() const { return {std::make_unique<State>(*state), values}; }
};

/// A condition that holds in every run of `one` and in none of `other`, which share no run.
Expr separate(const Facts& one, const Facts& other, Ledger& ledger);

/// Joins paths that share no run. `widths` gives the bytes of each of their values.
Path merge(std::span<Path> paths, std::span<const unsigned> widths, Values& values, Traces& traces);

/// Joins runs that have failed, of which only the events matter.
Path merge_failures(std::span<Path> paths, Ledger& ledger, Traces& traces);

}  // namespace vramfit
