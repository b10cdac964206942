#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/footprint/site.h"
#include "driver/cli/option_set.h"

namespace vramfit {

enum class Format : std::uint8_t { Text, Json, Sarif, Github, Gitlab, Markdown, Html };
std::string_view to_string(Format format);

struct OutputOptions {
  Format format = Format::Text;
  std::optional<std::filesystem::path> file;  ///< Empty is standard output.
};

/// `--format`, with these choices, and `-o`.
void declare_output(OptionSet& options, OutputOptions& output, const std::vector<Format>& formats);

/// A file is replaced whole or not at all. Throws `InputError`.
void write_output(std::string_view text, const OutputOptions& output);
bool wants_colour(const OutputOptions& output);
/// For `TextStyle::source_line`.
std::optional<std::string> read_source_line(const Location& where);

}  // namespace vramfit
