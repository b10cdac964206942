#include "report/review/markdown_text.h"

#include <algorithm>

namespace vramfit {
namespace {

bool is_control(char letter) { return static_cast<unsigned char>(letter) < ' ' || letter == 0x7F; }

}  // namespace

std::string markdown_text(std::string_view text) {
  constexpr std::string_view markup = "\\`*_[]|~#$!";
  std::string escaped;
  for (const char letter : text) {
    if (letter == '<') {
      escaped += "&lt;";
    } else if (letter == '>') {
      escaped += "&gt;";
    } else if (letter == '&') {
      escaped += "&amp;";
    } else if (letter == '@') {
      // A backslash does not stop a mention; a space without width does.
      escaped += "@&#8203;";
    } else {
      if (markup.find(letter) != std::string_view::npos) escaped += '\\';
      escaped += is_control(letter) ? ' ' : letter;
    }
  }
  return escaped;
}

std::string markdown_code(std::string_view text) {
  if (text.empty()) return "";
  // A code span has no escapes, so what could end it or its cell needs the tag.
  if (text.find_first_of("`|<\\") != std::string_view::npos ||
      std::ranges::any_of(text, is_control)) {
    return "<code>" + markdown_text(text) + "</code>";
  }
  return '`' + std::string(text) + '`';
}

std::string markdown_message(std::string_view message) {
  std::string escaped;
  while (true) {
    const std::size_t open = message.find('`');
    const std::size_t close = open == std::string_view::npos ? open : message.find('`', open + 1);
    if (close == std::string_view::npos) return escaped + markdown_text(message);
    escaped += markdown_text(message.substr(0, open));
    // Two spans that touch would read as one, with a longer fence.
    if (escaped.ends_with('`')) escaped += ' ';
    escaped += markdown_code(message.substr(open + 1, close - open - 1));
    message.remove_prefix(close + 1);
  }
}

}  // namespace vramfit
