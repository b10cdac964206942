#include "report/page/html_text.h"

#include "report/text/text_layout.h"

namespace vramfit {

std::string html_text(std::string_view text) {
  constexpr std::string_view markup = "<>&\"'";
  std::string escaped;
  for (const char letter : printable(std::string(text))) {
    if (markup.find(letter) == std::string_view::npos) {
      escaped += letter;
    } else {
      escaped += "&#" + std::to_string(letter) + ';';
    }
  }
  return escaped;
}

std::string html_message(std::string_view message) {
  const std::size_t open = message.find('`');
  const std::size_t close = open == std::string_view::npos ? open : message.find('`', open + 1);
  if (close == std::string_view::npos) return html_text(message);
  return html_text(message.substr(0, open)) + "<code>" +
         html_text(message.substr(open + 1, close - open - 1)) + "</code>" +
         html_message(message.substr(close + 1));
}

}  // namespace vramfit
