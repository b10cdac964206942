#pragma once

#include <string>
#include <string_view>

// The user's text in Markdown. Each result is one line, and is safe in a table's cell.
namespace vramfit {

/// Shows as it is: it opens no tag, link or emphasis, and mentions nobody.
std::string markdown_text(std::string_view text);
/// The same in the font for code. Empty for empty text.
std::string markdown_code(std::string_view text);
/// A finding's message, note or help, in which backquotes enclose code.
std::string markdown_message(std::string_view message);

}  // namespace vramfit
