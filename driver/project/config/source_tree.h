#pragma once

#include <string>
#include <vector>

#include "driver/project/sources/source_map.h"

namespace vramfit::project {

/// The files under the working directory, outside builds and hidden folders.
struct SourceTree {
  std::vector<FilePath> sources;  ///< Without those of other projects.
  std::vector<FilePath> headers;
  bool is_whole = true;  ///< False where it has too many entries to go through.
};

SourceTree read_source_tree();
bool is_vendored(const FilePath& folder);
/// How many folders two paths start with alike.
std::size_t shared_folders(const FilePath& left, const FilePath& right);

SourceMap map_of(const SourceTree& tree);

}  // namespace vramfit::project
