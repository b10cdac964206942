#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace vramfit::project {

using Path = std::filesystem::path;

/// The one name of a file: absolute, with links followed as far as it exists.
Path real_path(const Path& path);
/// As the user would type it from the working directory.
std::string shown(const Path& path);
[[nodiscard]] bool is_file(const Path& path);
/// Empty where it is not a regular file, or cannot be read.
std::optional<std::string> read_text(const Path& path);
/// What a folder holds, sorted. Empty for anything else.
std::vector<Path> entries_of(const Path& folder);
[[nodiscard]] bool lies_in(const Path& path, const Path& folder);
[[nodiscard]] bool is_source(const Path& path);
[[nodiscard]] bool is_header(const Path& path);
[[nodiscard]] bool is_object(const Path& path);
[[nodiscard]] bool is_fortran(const Path& path);
/// `start` and the folders above it, up to the top of its repository.
std::vector<Path> folders_upwards(const Path& start);
/// How many steps from the root the two have in common.
std::size_t shared_depth(const Path& left, const Path& right);

}  // namespace vramfit::project
