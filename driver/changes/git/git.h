#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/support/child.h"

namespace vramfit::changes {

/// The top of the repository that holds `path`: the working directory's, if that one does.
std::optional<std::filesystem::path> repository_of(const std::filesystem::path& path);

/// The files that git tracks or does not ignore, in submodules too. Throws `InputError`.
std::vector<std::filesystem::path> files_of(const std::filesystem::path& top);
/// Whether it is one that is checked out.
bool is_submodule(const std::filesystem::path& folder);

/// Runs git in `top`, with no file system monitor, no optional write and no network.
/// Gives the first line of its errors.
/// Callers keep to plumbing that applies no filter. Throws `InputError` where git cannot start.
Captured ask_git(const std::filesystem::path& top, const std::vector<std::string>& arguments,
                 std::string_view input = {});

/// The records of an answer.
std::vector<std::string> split(const std::string& text, char separator);

}  // namespace vramfit::changes
