#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/frontend/command/compiler.h"

namespace vramfit {

/// A folder that a build names by one path, and that lies at another on this machine.
struct MovedFolder {
  std::filesystem::path from;
  std::filesystem::path to;
};

/// `path` after the first of `folders` that holds it has moved.
std::filesystem::path moved(const std::filesystem::path& path,
                            const std::vector<MovedFolder>& folders);

/// What a build says of a compilation, beside its flags.
struct Toolchain {
  std::string compiler{};  ///< As the command names it. Empty where there is no command.
  /// What the build system found its host compiler to be, when it was configured.
  std::optional<HostCompiler> recorded_host{};
  std::map<std::string, std::string> environment{};  ///< What the command itself sets.
  std::vector<MovedFolder> moved_folders{};
};

/// A file with flags of its own, as a compile database gives it.
struct SourceCommand {
  std::filesystem::path file;
  std::vector<std::string> flags{};  ///< Without the compiler's name.
  /// Where relative paths in `file` and `flags` start. Results name them `directory/path`.
  std::filesystem::path directory{};
  Toolchain toolchain{};
};

}  // namespace vramfit
