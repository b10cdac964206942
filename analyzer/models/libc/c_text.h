#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "analyzer/models/support.h"

namespace vramfit::models {

/// No text is taken to be longer.
inline constexpr Integer longest_text = int_max;
/// Models read no more than this of one text, and take the rest as unknown.
inline constexpr std::size_t longest_read = std::size_t{1} << 20;

/// A text, as far as it is known.
struct Text {
  std::string known;     ///< Its start.
  bool complete = true;  ///< Whether that is all of it.
  CauseId cause = 0;     ///< Why the rest is not known.
  Integer most = 0;      ///< Bounds the length of the rest.
};

/// Reads up to `limit` bytes, and stops before the first for which `is_end` holds.
Text read_until(Call& call, Value pointer, const Expr& limit,
                const std::function<bool(char)>& is_end);
/// Reads a C string, or its first `limit` bytes.
Text read_text(Call& call, Value pointer, const Expr& limit = longest_text);
Text read_bytes(Call& call, Value pointer, const Expr& count);
Text unknown_text(CauseId cause, Integer most = longest_text);
void append(Text& text, const Text& more);
Expr length_of(Call& call, const Text& text);

void write_bytes(Call& call, Value to, std::string_view bytes);
/// Writes a C string.
void write_text(Call& call, Value to, std::string_view text);
/// Writes a C string, cut short so that it takes at most `room` bytes.
void write_text(Call& call, Value to, const Text& text, const Expr& room = longest_text);
/// A C string in new host memory.
Value new_text(Call& call, const Text& text);

/// The contents of a `std::string`.
Text read_string(Call& call, Value string);
/// Constructs a `std::string`, or replaces its contents.
void write_string(Call& call, Value string, const Text& text);

/// The number that a text which is not known spells: an input, where the user supplies the text.
Expr parsed_number(Call& call, CauseId text, unsigned bytes, bool is_signed,
                   const CallShape& shape);

}  // namespace vramfit::models
