#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

namespace vramfit {

/// Lets a crash cost one of a list of tasks. The constructor returns in a child process, which goes
/// on as the program; its parent waits, and exits as the child does. If the child crashes in a
/// task, the constructor returns in a fresh one, where `crash_in` says so.
/// That one repeats the earlier tasks, which the cache makes quick.
class CrashGuard {
 public:
  /// Nothing may be waiting in an output buffer. Throws `InputError`.
  explicit CrashGuard(std::size_t tasks);
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;
  ~CrashGuard();

  void begin(std::size_t task);
  /// The name of the signal that ended an earlier try.
  [[nodiscard]] std::optional<std::string> crash_in(std::size_t task) const;

 private:
  void supervise();

  /// Shared with the parent: the signal of each task, and last the task at hand plus one.
  std::span<int> shared_;
};

}  // namespace vramfit
