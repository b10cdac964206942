#pragma once

// Library code has no `main` to follow, so it is searched by trials. First each function is called
// alone, which shows what it keeps in an object and what it releases. Then the functions of each
// object run in the orders in which a user would call them:
//
//   Plan(), ~Plan()                          finds the member that the destructor misses
//   Plan(), upload(), upload(), ~Plan()      and the pointer that a second call overwrites
//   plan_create(), plan_destroy()            the same in C
//
// Each trial gives a footprint, which the rules read like any other. call_formulas.h has the other
// half of a library's result: what each function takes.

#include <functional>
#include <string>
#include <vector>

#include "analyzer/exec/execute.h"

namespace vramfit {

struct Trial {
  std::string entry;  ///< The function to report under, as `ExecutionRequest::entry` takes it.
  Footprint footprint;
};

/// One call of a function, which shows the sizes that it asks for. It bounds nothing.
struct SizeSurvey {
  LibraryFunction function;
  Footprint footprint;
  std::vector<UnseenCall> unseen;
  bool is_cut_short = false;
};

struct SearchScope {
  /// Whether faults in this function are to be reported. A trial counts if any of its calls does.
  std::function<bool(const LibraryFunction&)> includes;
  bool has_lifecycles = true;
  std::function<bool(const LibraryFunction&)> surveys{};  ///< Whether it is to get a `SizeSurvey`.
};

struct FaultSearch {
  std::vector<Trial> trials;
  std::vector<SizeSurvey> surveys;
  std::vector<std::string> cut_short;  ///< The functions that used up their budget.
  ExecutionStats stats;
};

/// `request` gives the target, the budget for a whole program, and the inputs that are fixed.
FaultSearch search_for_faults(const Program& program, ExecutionRequest request,
                              const SearchScope& scope);

}  // namespace vramfit
