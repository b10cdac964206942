#pragma once

#include <optional>
#include <vector>

#include "analyzer/support/paths.h"

namespace vramfit {

/// The folder above the `bin` that this program runs from.
const FilePath& installation_prefix();

/// The headers that a package brings with it: Clang's under `clang/include`, the C++ library's
/// under `c++`, and the C library's under `usr/include`. Other builds use the machine's.
const std::optional<FilePath>& bundled_headers();

/// The CUDA toolkits that the environment names, best first.
std::vector<FilePath> named_toolkits();
/// Where a toolkit or its parts are usually installed, with NVIDIA's packages for pip last.
std::vector<FilePath> usual_toolkits();

}  // namespace vramfit
