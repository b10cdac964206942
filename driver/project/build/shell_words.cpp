#include "driver/project/build/shell_words.h"

#include <fmt/format.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include "analyzer/support/input_error.h"

namespace vramfit {

// LLVM's tokenizer reads a backslash in single quotes as an escape, and accepts an open quote.
std::vector<std::string> split_shell_words(std::string_view line, std::string_view origin) {
  const auto among = [](char letter, std::string_view set) { return set.find(letter) != set.npos; };
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    const bool escapes = letter == '\\' && i + 1 < line.size() &&
                         (quote == 0 || (quote == '"' && among(line[i + 1], "\"\\$`\n")));
    if (escapes && line[i + 1] == '\n') {
      ++i;
      continue;
    }
    if (quote == 0 && among(letter, " \t\r\n")) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (escapes) {
      words.back() += line[++i];
    } else if (quote == 0 ? among(letter, "'\"") : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) throw InputError(fmt::format("{}: a {} quote is not closed", origin, quote));
  return words;
}

std::vector<std::string> split_windows_words(std::string_view line) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeWindowsCommandLine(line, saver, words);
  return {words.begin(), words.end()};
}

}  // namespace vramfit
