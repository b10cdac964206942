#pragma once

// What CMake wrote down in a build folder when it configured it, perhaps on another machine.

#include <map>
#include <optional>
#include <string>

#include "analyzer/frontend/compiler.h"
#include "project/paths.h"

namespace vramfit::project {

/// The path that the folder had then.
std::optional<Path> recorded_build_folder(const Path& build);

/// For each compiler, by its path, the one whose macros its host code sees.
std::map<std::string, HostCompiler> recorded_compilers(const Path& build);

}  // namespace vramfit::project
