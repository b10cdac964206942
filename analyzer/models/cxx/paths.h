#pragma once

#include "analyzer/models/libc/files.h"

namespace vramfit::models {

/// Constructs a `std::filesystem::path`, or replaces its contents.
void write_path(Call& call, Value path, const Text& text);
/// A call of <filesystem> that fails throws, unless it was given a code to set.
void fail_if(Call& call, const Expr& fails, CauseId cause);

}  // namespace vramfit::models
