#pragma once

#include <filesystem>

#include "report/result/result_outline.h"

namespace vramfit::changes {

/// Reads what `--format json` wrote, in any release so far. Throws `InputError`.
std::vector<ProgramOutline> read_results(const std::filesystem::path& file);

}  // namespace vramfit::changes
