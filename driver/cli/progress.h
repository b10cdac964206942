#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include "analyzer/frontend/compile.h"

namespace vramfit {

/// One line on standard error that says how far a run is, and goes away at its end. It shows only
/// on a terminal, and only once the run has taken a moment.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// `number` counts from 1.
  void at_program(std::size_t number, std::size_t total, const std::string& name);
  /// `request`, reporting here. It must not outlive this.
  CompileRequest watching(CompileRequest request);
  void clear();

 private:
  void show(const std::string& text);

  bool is_terminal_;
  bool is_showing_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string count_;
};

/// Tells the user something that is no result, on standard error.
void print_note(const std::string& text);

}  // namespace vramfit
