#pragma once

// What CMake wrote down in a build folder when it configured it, perhaps on another machine.

#include <map>
#include <optional>
#include <string>

#include "analyzer/frontend/command/compiler.h"
#include "analyzer/support/paths.h"

namespace vramfit::project {

/// The path that the folder had then.
std::optional<FilePath> recorded_build_folder(const FilePath& build);

/// For each compiler, by its path, the one whose macros its host code sees.
std::map<std::string, HostCompiler> recorded_compilers(const FilePath& build);

}  // namespace vramfit::project
