#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/frontend/compile.h"
#include "analyzer/support/paths.h"

namespace vramfit::project {

/// One compilation of one source file.
struct Unit {
  SourceCommand command;
  FilePath file;      ///< As `real_path` gives it.
  FilePath output{};  ///< Empty where the command does not say.
  /// Units that are built into one thing share it: CMake's folder for a target's objects, or the
  /// output of a command that also links. Empty where nothing says.
  FilePath group{};
};

/// Indexes into one list of units.
using UnitId = std::size_t;
using UnitIds = std::vector<UnitId>;

/// The entries of a `compile_commands.json` that give host code.
struct Database {
  FilePath file;
  std::vector<Unit> units;
  /// The toolkit of the nvcc that it names, where that is on this machine.
  std::optional<FilePath> toolkit;
  /// Where it was written elsewhere. The source tree comes last.
  std::vector<MovedFolder> moved_folders;
};

/// A unit whose flags' relative paths start at `directory`.
Unit make_unit(const FilePath& file, std::vector<std::string> flags, const FilePath& directory);
/// `flags`, made to keep their meaning among flags whose paths start at the working directory.
std::vector<std::string> flags_from(const FilePath& directory, std::vector<std::string> flags);
/// The name of the target or the executable that `Unit::group` stands for.
std::string group_name(const FilePath& group);
[[nodiscard]] bool is_cmake_group(const FilePath& group);

/// Looks in `start`, in the folders above it, and in their build folders.
std::optional<FilePath> find_database(const FilePath& start);
/// `place` is the file or its folder. Throws `InputError`.
Database read_database(const FilePath& place);

}  // namespace vramfit::project
