#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace vramfit {

using FilePath = std::filesystem::path;

/// The one name of a file: absolute, with links followed as far as it exists.
FilePath real_path(const FilePath& path);
/// As the user would type it from the working directory.
std::string shown(const FilePath& path);
[[nodiscard]] bool is_file(const FilePath& path);
/// Empty where it is not a regular file, or cannot be read.
std::optional<std::string> read_text(const FilePath& path);
/// What a folder holds, sorted. Empty for anything else.
std::vector<FilePath> entries_of(const FilePath& folder);
/// The files that `pattern` matches from `folder`, by their real paths. `**` is any number of
/// folders.
std::vector<FilePath> glob(const FilePath& folder, const FilePath& pattern);
[[nodiscard]] bool lies_in(const FilePath& path, const FilePath& folder);
[[nodiscard]] bool is_source(const FilePath& path);
[[nodiscard]] bool is_header(const FilePath& path);
[[nodiscard]] bool is_object(const FilePath& path);
[[nodiscard]] bool is_fortran(const FilePath& path);
/// `start` and the folders above it, up to the top of its repository.
std::vector<FilePath> folders_upwards(const FilePath& start);
/// How many steps from the root the two have in common.
std::size_t shared_depth(const FilePath& left, const FilePath& right);

}  // namespace vramfit
