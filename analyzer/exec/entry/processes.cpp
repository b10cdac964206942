#include "analyzer/exec/entry/processes.h"

#include <algorithm>

namespace vramfit {

std::optional<Expr> Processes::fork(Facts& facts) {
  if (std::ranges::any_of(children_, [&](const Expr& each) { return facts.range(each).high > 0; }))
    return std::nullopt;
  const CauseId cause = recorder_.cause(Cause::Kind::Unmodelled,
                                        "what the processes that `fork` starts take together");
  Expr is_child = children_.emplace_back(recorder_.symbol(cause, {0, 1}));
  if (chosen_ == 0) return is_child;
  const bool is_chosen = children_.size() == chosen_;
  std::ignore = facts.assume(is_chosen ? is_child : negate(is_child));
  return is_chosen ? 1 : 0;
}

bool Processes::choose_for_next_pass() {
  if (chosen_ != 0 || users_.size() != 1) return false;
  chosen_ = *users_.begin();
  // What looks like an early exit of the parent may be the end of a child.
  if (chosen_ == 0 && !children_.empty() && recorder_.footprint.early_exit) chosen_ = SIZE_MAX;
  return chosen_ != 0;
}

bool Processes::is_child(const Facts& facts) const {
  return std::ranges::any_of(children_,
                             [&](const Expr& each) { return facts.range(each).low > 0; });
}

void Processes::note_use(const Facts& facts) {
  // Only the parent forks, so a child's paths say nothing of later children.
  for (std::size_t index = 0; index < children_.size(); ++index) {
    const Range is_this = facts.range(children_[index]);
    if (is_this.high > 0) users_.insert(index + 1);
    if (is_this.low > 0) return;
  }
  users_.insert(0);
}

std::optional<CauseId> Processes::keep_gpu_user(Outcome& outcome) const {
  if (children_.empty()) return std::nullopt;
  const std::size_t user = users_.empty() ? 0 : *users_.begin();
  for (Path& path : outcome) {
    for (std::size_t index = 0; path && index < children_.size(); ++index) {
      if (!path.state->facts.assume(index + 1 == user ? children_[index]
                                                      : negate(children_[index])))
        path = {};
    }
  }
  if (users_.size() < 2) return std::nullopt;
  return children_[*users_.rbegin() - 1].symbol().cause;
}

}  // namespace vramfit
