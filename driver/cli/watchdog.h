#pragma once

#include <ctime>
#include <functional>
#include <optional>
#include <thread>

namespace vramfit {

/// Ends the process at Ctrl-C or at a deadline, wherever the analysis is. There is one at a time.
class Watchdog {
 public:
  /// Runs on another thread, and gives the exit code.
  using LastWords = std::function<int(bool is_interrupted)>;

  /// Zero seconds is no limit.
  Watchdog(unsigned seconds, LastWords last_words);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  // A thread does not outlast a `fork`.
  void pause();
  void resume();

 private:
  void watch();

  std::optional<timespec> deadline_;
  LastWords last_words_;
  std::thread thread_;
};

}  // namespace vramfit
