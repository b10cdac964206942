#pragma once

#include <span>

#include "analyzer/support/paths.h"
#include "report/result/report.h"

namespace vramfit::pipeline {

struct Replay {
  bool agrees = true;
  std::string error;  ///< Returned and not thrown, so that the results are still shown.
};

/// Has `program`, the verifier, replay the results on this GPU, and marks them and their findings.
Replay replay(const FilePath& program, std::span<Result> results);

}  // namespace vramfit::pipeline
