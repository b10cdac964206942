#pragma once

#include <span>
#include <vector>

#include "analyzer/frontend/source_command.h"
#include "project/paths.h"

namespace vramfit::project {

/// The paths of one entry of a database, whole and as they were where it was written.
struct WrittenPlace {
  Path directory;
  Path file;
};

/// Where the folders are that a database names, if it was written in a container, on another
/// machine or in another checkout. The source tree comes last. Empty where it is in its place, or
/// where this tree has too few of its files.
std::vector<MovedFolder> find_moved_folders(const Path& database,
                                            std::span<const WrittenPlace> places);

}  // namespace vramfit::project
