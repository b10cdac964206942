#pragma once

#include <chrono>
#include <string>

namespace vramfit {

/// One line on standard error that says how far a run is, and goes away at its end. It shows only
/// on a terminal, and only once the run has taken a moment.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Replaces the line. An empty text erases it.
  void show(const std::string& text);

 private:
  bool is_terminal_;
  bool is_showing_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace vramfit
