#pragma once

// An environment variable that the request does not give may have any value, or none. Where that
// costs the upper bound, the next pass takes the variables that reach no size to be unset, and the
// footprint lists them.

#include <map>
#include <set>
#include <string>

#include "analyzer/exec/execute.h"
#include "analyzer/exec/memory/recorder.h"

namespace vramfit {

class EnvironmentReader {
 public:
  /// `unset` outlasts the pass.
  EnvironmentReader(const ExecutionRequest& request, std::set<std::string>& unset,
                    Recorder& recorder)
      : request_(request), unset_(unset), recorder_(recorder) {}

  /// The program reads a variable that the request does not give.
  bool is_unset(const std::string& name);
  /// The program has forked on a condition with this cause. Returns whether the text of a variable
  /// has now cost so many forks that the pass had better start again without it.
  bool note_fork(CauseId cause);
  /// A value with this cause has taken the place of a pointer. Returns whether it is a variable's,
  /// which later passes then take for unset.
  bool note_lost_pointer(CauseId cause);
  /// Whether the pass has left open a variable that the program does not read as a number.
  [[nodiscard]] bool has_open_texts() const;
  /// Later passes take those for unset. Returns whether there are any.
  bool unset_texts();
  /// Unsets those, but for those behind `needed`. Returns whether any is.
  bool unset_all_but(const std::set<CauseId>& needed);
  /// Adds to the footprint's assumptions.
  void list_unset() const;

 private:
  [[nodiscard]] bool is_text(const std::string& name) const;
  [[nodiscard]] const std::string* variable_of(CauseId cause) const;

  const ExecutionRequest& request_;
  std::set<std::string>& unset_;
  Recorder& recorder_;
  std::set<std::string> open_;
  std::set<std::string> read_as_unset_;
  std::map<std::string, std::uint64_t> forks_;
};

}  // namespace vramfit
