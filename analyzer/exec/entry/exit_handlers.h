#pragma once

#include "analyzer/exec/interpreter/outcome.h"

namespace vramfit {

class Machine;

/// What `atexit` and static destructors have registered, on any path.
class ExitHandlers {
 public:
  explicit ExitHandlers(Machine& machine) : machine_(machine) {}

  void add(State& state, Value function, Value argument);
  void cancel(State& state);
  /// Runs those that `state` has registered, last first.
  Outcome run(std::unique_ptr<State> state);

 private:
  /// A byte that says whether a path has registered the handler.
  Value flag(std::int64_t index);

  Machine& machine_;
  std::vector<std::pair<Value, Value>> handlers_;
};

}  // namespace vramfit
