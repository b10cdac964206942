#include "driver/project/build/cmake_script.h"

#include <optional>

namespace vramfit::project {
namespace {

using llvm::StringRef;

/// Takes `[[...]]` or `[==[...]==]` from the start of `text`, and gives what it holds.
std::optional<StringRef> take_brackets(StringRef& text) {
  StringRef rest = text;
  if (!rest.consume_front("[")) return std::nullopt;
  const StringRef level = rest.take_while([](char c) { return c == '='; });
  if (!rest.consume_front(level) || !rest.consume_front("[")) return std::nullopt;
  StringRef inside;
  std::tie(inside, text) = rest.split("]" + level.str() + "]");
  return inside;
}

}  // namespace

std::vector<CMakeCommand> cmake_commands(StringRef text) {
  std::vector<CMakeCommand> commands;
  StringRef last_word;
  for (unsigned depth = 0; !(text = text.ltrim()).empty();) {
    if (text.consume_front("#")) {
      if (!take_brackets(text)) text = text.split('\n').second;
      continue;
    }
    if (const std::optional<StringRef> literal = take_brackets(text)) {
      if (depth > 0) commands.back().arguments.emplace_back(*literal);
      continue;
    }
    std::size_t size = std::max<std::size_t>(1, text.find_first_of(" \t\r\n()#"));
    if (text.front() == '"') {
      for (size = 1; size < text.size() && text[size] != '"';) size += text[size] == '\\' ? 2 : 1;
      ++size;
    }
    StringRef word = text.take_front(size);
    text = text.substr(word.size());
    if (word == ")" && depth > 0) --depth;
    if (word == "(" && depth++ == 0) {
      commands.push_back({last_word.lower(), {}});
    } else if (depth == 0) {
      last_word = word;
    } else {
      if (word.consume_front("\"")) word.consume_back("\"");
      std::erase(commands.back().arguments.emplace_back(word), '\\');
    }
  }
  return commands;
}

}  // namespace vramfit::project
