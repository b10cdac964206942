#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/support/paths.h"

namespace vramfit::project {

/// One run of a tool, without the shell and the launchers around it.
struct CommandLine {
  FilePath directory;  ///< Where it runs, from where the line starts. Empty for the same place.
  std::map<std::string, std::string> environment;
  std::string tool;
  std::vector<std::string> arguments;

  [[nodiscard]] bool has_any(std::initializer_list<std::string_view> words) const;
  /// As written. Empty where the command does not say.
  [[nodiscard]] std::string output() const;
  /// Whether it makes host code of `file`, and not just reads it, or makes device code alone.
  [[nodiscard]] bool compiles_host_code(const FilePath& file) const;
};

/// Of the commands that a shell would run one after another, the first that names `file`.
CommandLine command_for(const FilePath& file, const std::vector<std::string>& words);

}  // namespace vramfit::project
