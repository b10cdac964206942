#pragma once

#include <string>
#include <vector>

#include "analyzer/frontend/compile.h"
#include "driver/project/build/build.h"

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

/// `flags`, and `-I` for the folder of each header that `source` does not find. Of several such
/// folders it takes the nearest, if there is one.
std::vector<std::string> with_include_flags(std::vector<std::string> flags, const FilePath& source,
                                            const SourceTree& tree, const CompileRequest& request);

}  // namespace vramfit::project
