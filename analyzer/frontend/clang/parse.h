#pragma once

#include <optional>
#include <string>

#include "analyzer/frontend/clang/clang_run.h"

namespace vramfit {

struct Attempt {
  /// Only from a compilation without any error, so nothing can have gone missing unmarked.
  std::optional<std::string> bitcode;
  bool is_empty = false;  ///< The bitcode holds no function and no variable.
  std::string error;      ///< Clang's first message.
  /// Whether another attempt would get further, and whether code was dropped for it.
  enum class Next { None, Adapted, Repaired } next = Next::None;
  std::uint64_t header_bytes = 0;
  bool lacks_headers = false;
  bool has_name_clash = false;  ///< An error is about two things of one name.
};

/// Runs Clang once, with `repairs` applied, and adds to them what its errors call for. Nothing is
/// repaired after a preamble, whose tokens are gone.
Attempt parse(const Compilation& compilation, Repairs& repairs);

}  // namespace vramfit
