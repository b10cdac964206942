#pragma once

#include <llvm/ADT/DenseSet.h>

#include "analyzer/exec/code/code.h"
#include "analyzer/exec/execute.h"
#include "analyzer/exec/memory/recorder.h"
#include "analyzer/expr/facts.h"

namespace vramfit {

/// Gives the inputs that one pass reads their values, and enters them in the `InputBook`.
class InputReader {
 public:
  InputReader(const ExecutionRequest& request, Recorder& recorder)
      : request_(request), recorder_(recorder) {}

  /// The inputs that have been read so far, by what identifies the place.
  std::map<std::uint64_t, std::vector<Expr>> by_place;
  /// What identifies the numbers that summaries parsed from the command line, by symbol.
  std::map<std::uint32_t, std::pair<std::uint64_t, SiteId>> parsed_numbers;
  llvm::DenseSet<ObjectId> argument_texts;
  /// Empty where the arguments are known.
  std::optional<Expr> argument_count;

  /// The value of `input` in this execution: the number it was fixed at, or its symbol. `open` is
  /// the symbol's range where the input need not be given.
  Expr read(const Facts& facts, KnownInput input, SiteId site, CauseId cause, Range open);
  /// Records that a run with these facts reads the input with this key too.
  void note_reading(const Facts& facts, std::uint64_t key);
  /// Whether an environment variable is set, where the choices decide it.
  [[nodiscard]] std::optional<bool> is_set(const ValueOrigin& variable) const;
  /// Whether the loop at `header` is known to go through a command line that is not given.
  [[nodiscard]] bool is_option_loop(const Block& header) const {
    return argument_count && request_.book->option_loops.contains(&header);
  }

 private:
  [[nodiscard]] Range counts_at(const Facts& facts, const KnownInput& input) const;

  const ExecutionRequest& request_;
  Recorder& recorder_;
};

/// Whether `cause` is the command line as a whole, and not one number on it.
bool is_command_line(const Cause& cause);

}  // namespace vramfit
