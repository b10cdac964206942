#pragma once

// Reads the macros that CMake, make, Meson or setuptools would define. Nothing is run. Options have
// their defaults, except that one which turns on the GPU code is on.

#include <string>
#include <vector>

#include "analyzer/support/paths.h"
#include "driver/project/setup/conditions.h"

namespace vramfit::project {

struct BuildSettings {
  std::vector<std::string> flags;  ///< `-D`, `-U` and `-std`.
  Macros variables;                ///< CMake's, which fill in the templates of headers.

  /// The first value of a macro stands.
  void add_flag(const std::string& flag);
};

/// From the build files in the folder of `source` and in those above it, in its repository.
BuildSettings read_build_files(const FilePath& source);
[[nodiscard]] bool is_build_file(const FilePath& file);

// The readers of each kind.
void read_cmake(const FilePath& file, const FilePath& source, BuildSettings& settings);
void read_makefile(const std::string& text, BuildSettings& settings);

/// `text` with each `OPENING name CLOSING` replaced by its variable, or by nothing.
std::string with_variables(std::string_view text, std::string_view opening, char closing,
                           const Macros& variables);
/// As CMake's `if` takes a constant.
[[nodiscard]] bool is_true_constant(std::string_view value);

}  // namespace vramfit::project
