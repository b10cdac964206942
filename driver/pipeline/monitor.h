#pragma once

#include <chrono>
#include <map>
#include <set>

#include "driver/pipeline/request.h"

namespace vramfit::pipeline {

enum class Phase : std::uint8_t {
  Find,
  Compile,
  Execute,
  Formulas,
  Rules,
  Compare,
  Replay,
  Review
};

/// Where the time and the steps of a run went.
struct Stats {
  struct Steps {
    std::string program;
    std::string scenario;
    std::string device;
    std::string text;
  };

  std::map<Phase, std::chrono::duration<double>> wall_time;
  std::size_t files_compiled = 0;
  std::size_t files_cached = 0;  ///< Of the analysed programs' files, those never compiled.
  std::vector<Steps> programs;
};

/// Reports the progress of one run, and collects its `Stats`.
class Monitor {
 public:
  explicit Monitor(ProgressCallback progress) : progress_(std::move(progress)) {}

  /// Time counts towards `phase` until the next call.
  void enter(Phase phase);
  /// `number` counts from 1.
  void at_program(std::size_t number, std::size_t total, const std::string& name);
  void end_progress();
  /// `sources`, reporting here. It must not outlive this.
  CompileRequest watching(CompileRequest sources);
  void count_files(const CompileRequest& sources);
  void add(Stats::Steps steps) { stats_.programs.push_back(std::move(steps)); }
  Stats finish();

 private:
  using Clock = std::chrono::steady_clock;

  ProgressCallback progress_;
  std::string counter_;  ///< Such as "[2/5] ".
  Phase phase_ = Phase::Find;
  Clock::time_point entered_ = Clock::now();
  std::set<FilePath> compiled_;
  std::set<FilePath> linked_;
  Stats stats_;
};

}  // namespace vramfit::pipeline
