#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analyzer/frontend/compile.h"
#include "driver/analysis.h"

namespace vramfit {

enum class Format : std::uint8_t { Text, Json };

struct OutputOptions {
  Format format = Format::Text;
  std::optional<std::filesystem::path> file;  ///< Empty is standard output.
};

struct CheckCommand {
  CompileRequest sources;
  Scenario scenario;
  OutputOptions output;
  std::optional<Severity> fail_on = Severity::Error;  ///< Empty is never.
  bool strict = false;
};

struct DevicesCommand {
  OutputOptions output;
};

/// `explain`, `--help` or `--version`.
struct PrintCommand {
  std::string text;
};

using Command = std::variant<CheckCommand, DevicesCommand, PrintCommand>;

/// `words` is without the program's name. Throws `InputError`.
Command parse_command(const std::vector<std::string>& words);

}  // namespace vramfit
