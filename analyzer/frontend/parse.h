#pragma once

#include <optional>
#include <string>

#include "analyzer/frontend/clang_run.h"

namespace vramfit {

struct Attempt {
  /// Only from a compilation without any error, so nothing can have gone missing unmarked.
  std::optional<std::string> bitcode;
  bool is_empty = false;  ///< The bitcode holds no function and no variable.
  std::string first_error;
  bool repaired = false;  ///< Another attempt would get further.
};

/// Runs Clang once, with `repairs` applied, and adds to them what its errors call for. Nothing is
/// repaired after a preamble, whose tokens are gone.
Attempt parse(const Compilation& compilation, Repairs& repairs);

}  // namespace vramfit
