#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vramfit {

/// Splits by a POSIX shell's rules for quotes and backslashes, and expands nothing.
/// Throws `InputError`, which starts with `origin`, where a quote is not closed.
std::vector<std::string> split_shell_words(std::string_view line, std::string_view origin);

/// As the C runtime of Windows splits a command line.
std::vector<std::string> split_windows_words(std::string_view line);

}  // namespace vramfit
