#pragma once

#include <nlohmann/json.hpp>

#include "analyzer/support/paths.h"

namespace vramfit::project {

/// CMake's FindCUDA module runs nvcc from a script for each file, which the compile database leaves
/// out. This reads those scripts under `build`, and gives the entries that the database lacks.
std::vector<nlohmann::json> find_cuda_entries(const FilePath& build);

}  // namespace vramfit::project
