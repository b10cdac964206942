#pragma once

#include <optional>
#include <string>
#include <vector>

namespace vramfit {

/// Where Clang's own program is, or would be. Its driver finds the rest from there.
std::string clang_path();
/// The folder of Clang's own headers, such as `stddef.h`.
const std::string& clang_headers();

/// The first words of a command, which lead Clang to the C and C++ libraries' headers.
std::vector<std::string> system_arguments();

/// The folder of the machine's GCC, the only one that has such headers as `quadmath.h`.
const std::optional<std::string>& gcc_headers();

}  // namespace vramfit
