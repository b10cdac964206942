#pragma once

#include <string>
#include <string_view>

// The user's text in HTML. Each result is safe in an element and in a quoted attribute.
namespace vramfit {

std::string html_text(std::string_view text);
/// In which backquotes enclose code.
std::string html_message(std::string_view message);

}  // namespace vramfit
