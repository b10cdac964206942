#pragma once

// Flags for a source that no compile database lists. Include folders come from where the
// repository has the headers, and macros from its build files, which are read and never run. A
// header that the build would generate from a template is filled in here.
//
//   src/solver.cu    #include "grid.h"
//   include/grid.h
//   CMakeLists.txt   add_compile_definitions(HALO=2)
//
// gives `-DHALO=2 -Iinclude`.

#include "driver/project/setup/build_files.h"
#include "driver/project/sources/source_map.h"

namespace vramfit::project {

struct GuessedFlags {
  std::vector<std::string> flags;  ///< Each is one word. Paths start at the working directory.
  /// The headers that neither the repository nor the system seems to have.
  std::vector<std::string> missing;
};

/// Generated headers go under `scratch`. Without that, they are missing.
GuessedFlags guess_flags(SourceMap& map, FileId source, const std::optional<FilePath>& scratch);

}  // namespace vramfit::project
