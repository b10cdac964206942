#pragma once

#include <span>
#include <vector>

#include "analyzer/frontend/command/source_command.h"
#include "analyzer/support/paths.h"

namespace vramfit::project {

/// The paths of one entry of a database, whole and as they were where it was written.
struct WrittenPlace {
  FilePath directory;
  FilePath file;
};

/// Where the folders are that a database names, if it was written in a container, on another
/// machine or in another checkout. The source tree comes last. Empty where it is in its place, or
/// where this tree has too few of its files.
std::vector<MovedFolder> find_moved_folders(const FilePath& database,
                                            std::span<const WrittenPlace> places);

}  // namespace vramfit::project
