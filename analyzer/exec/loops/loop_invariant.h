#pragma once

#include "analyzer/exec/interpreter/machine.h"

namespace vramfit {

/// A guess at the state in which every iteration of a loop starts. What no iteration changes stays
/// as it is, a few variables follow a pattern, and the rest of what changes is unknown. `revise`
/// weakens the guess until an iteration that starts from it ends within it, and then it holds by
/// induction.
class LoopInvariant {
 public:
  LoopInvariant(Machine& machine, const Block& header, Path first_iteration, CauseId cause)
      : machine_(machine), header_(header), base_(std::move(first_iteration)), cause_(cause) {}

  /// The start of iteration number `iteration`, which is at most `last_iteration`.
  [[nodiscard]] Path at(const Expr& iteration, Integer last_iteration) const;
  /// Returns whether the guess changed. Symbols from `first_of_iteration` on are per-iteration.
  bool revise(const Path& start, const Path& end, const Expr& iteration,
              std::uint32_t first_of_iteration);

  [[nodiscard]] State& base() const { return *base_.state; }
  /// The last iteration before the longest-lived 32-bit counter overflows, if there is one.
  [[nodiscard]] std::optional<Integer> last_iteration_of_counters() const;

  // For a loop over the command line, in loop_options.cpp.
  /// The start of the first iteration, with nothing forgotten.
  [[nodiscard]] Path before_options() const;
  /// Becomes the start of the last iteration, with inputs in the variables that options set. `end`
  /// is the end of an iteration from `before_options`.
  void name_options(const Path& end);

 private:
  /// A phi of the header if there is no object.
  struct Place {
    std::optional<ObjectId> object;
    std::uint64_t offset = 0;
    unsigned bytes = 0;
  };
  struct Variable {
    enum class Pattern : std::uint8_t {
      Linear,       ///< Adds `stride` each iteration.
      Stepping,     ///< Adds something from `steps` each iteration.
      Alternating,  ///< Is `other` in the odd iterations, as swapped buffers are.
    };
    Place place;
    Value first;
    Pattern pattern = Pattern::Linear;
    Expr stride;
    Range steps;
    Value other;
  };
  struct Iteration {
    const Path& start;
    const Path& end;
    const Expr& number;
    std::uint32_t first_symbol;
  };

  [[nodiscard]] Value read(const Path& path, const Place& place) const;
  [[nodiscard]] std::optional<Expr> step_between(Value before, Value after, unsigned bytes,
                                                 const Facts& facts) const;
  [[nodiscard]] bool follows_pattern(const Variable& variable, const Iteration& iteration) const;
  /// Returns false where no weaker pattern is left.
  bool weaken(Variable& variable, const Iteration& iteration) const;
  bool revise_variables(const Iteration& iteration);
  bool notice_changes(const Iteration& iteration);
  bool notice_object(ObjectId id, const Object& before, const Object& after,
                     const Iteration& iteration);
  bool track(const Place& place, Value before, Value after, const Iteration& iteration);
  void forget(const Place& place, std::uint64_t bytes, Value after);
  [[nodiscard]] bool is_tracked(std::optional<ObjectId> object, std::uint64_t offset) const;
  void write(Path& path, const Place& place, Value value) const;
  Expr read_option(const Expr& number, std::ptrdiff_t earlier_uses, const Place& place,
                   Value first);
  /// Sets what else an iteration sets where it parses `number`, such as a flag that says so.
  void follow_option(const Path& end, const Facts& taken, const Expr& number, const Expr& input);

  Machine& machine_;
  const Block& header_;
  Path base_;
  CauseId cause_;
  std::vector<Variable> variables_;
  /// The single values that were given up, as they were before the loop.
  std::vector<std::pair<Place, Value>> forgotten_;
};

}  // namespace vramfit
