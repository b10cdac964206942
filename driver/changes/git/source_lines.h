#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace vramfit::changes {

struct SourceLine {
  std::string text;     ///< Without its ending.
  std::string code;     ///< Without comments, and without white space at its ends.
  std::string comment;  ///< What the comments on it say.
};

/// The file's name says whether comments are C's or Fortran's.
std::vector<SourceLine> source_lines(std::string_view text, const std::filesystem::path& file);
/// Whether it can be part of a name or a number.
[[nodiscard]] bool is_word(unsigned char letter);
/// Names, numbers and single signs, in their order.
std::vector<std::string> tokens_of(std::string_view code);
/// Whether a compiler would read a file of this name.
[[nodiscard]] bool is_source_name(const std::filesystem::path& file);

}  // namespace vramfit::changes
