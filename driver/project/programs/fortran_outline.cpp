#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "driver/project/programs/source_outline.h"
#include "driver/project/sources/words.h"

namespace vramfit::project {
namespace {

using llvm::StringRef;
using Words = std::vector<std::string>;

constexpr StringRef separators = " \t\r(),:=&%*+-/<>[]\"'";

/// Without comments, and with continued lines joined.
Words statements_of(StringRef text) {
  Words statements(1);
  for (StringRef line : llvm::split(text, '\n')) {
    line = line.ltrim();
    line.consume_front_insensitive("!@cuf");
    line = line.split('!').first.rtrim();
    if (line.empty()) continue;
    statements.back() += line.str() + ' ';
    if (!line.ends_with("&")) statements.emplace_back();
  }
  return statements;
}

Words words_of(StringRef statement) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(statement, words, separators);
  return {words.begin(), words.end()};
}

class SymbolReader {
 public:
  FileSummary summary;

  void read(StringRef statement) {
    const Words words = words_of(statement.lower());
    if (words.empty()) return;
    const std::string second = words.size() > 1 ? words[1] : "";
    if (words[0].starts_with("end")) {
      const std::string ended = words[0] == "end" ? second : words[0].substr(3);
      if (ended == "interface") --interfaces_;
      if (ended == "module" || ended == "submodule" || ended == "program") is_contained_ = false;
    } else if (words[0] == "interface" || (words[0] == "abstract" && second == "interface")) {
      ++interfaces_;
    } else if (words.size() == 2 && (words[0] == "program" || words[0] == "module")) {
      summary.strong.push_back(words[0] == "program" ? "main" : "module " + second);
      is_contained_ = true;
    } else if (words[0] == "use" || words[0] == "submodule") {
      const bool has_nature = second.ends_with("intrinsic") && words.size() > 2;
      summary.needed.push_back("module " + (has_nature ? words[2] : second));
      is_contained_ |= words[0] == "submodule";
    } else {
      read_procedure(words, words_of(statement));
    }
  }

 private:
  void read_procedure(const Words& words, const Words& as_written) {
    const auto keyword = llvm::find_if(
        words, [](const std::string& word) { return word == "subroutine" || word == "function"; });
    if (keyword == words.end() || keyword + 1 == words.end()) {
      // Any name may be that of an external procedure.
      for (const std::string& word : words) summary.needed.push_back(word + '_');
      return;
    }
    std::string symbol = keyword[1];
    const auto bind = std::find(keyword, words.end(), "bind");
    const auto name = std::find(bind, words.end(), "name");
    if (words.end() - name > 1) symbol = as_written[name - words.begin() + 1];
    if (bind == words.end()) symbol += '_';
    if (interfaces_ > 0) {
      summary.needed.push_back(symbol);
    } else if (!is_contained_ || bind != words.end()) {
      summary.strong.push_back(symbol);
    }
  }

  int interfaces_ = 0;
  bool is_contained_ = false;
};

}  // namespace

FileSummary fortran_summary(StringRef text) {
  SymbolReader reader;
  for (const std::string& statement : statements_of(text)) reader.read(statement);
  std::vector<std::string>& needed = reader.summary.needed;
  llvm::sort(needed);
  needed.erase(llvm::unique(needed), needed.end());
  return reader.summary;
}

Outline fortran_outline(StringRef text) {
  const FileSummary summary = fortran_summary(text);
  Outline outline;
  outline.outer.insert_range(summary.strong);
  outline.inner.insert_range(summary.needed);
  if (outline.outer.contains("main")) outline.main = Outline::Main::Certain;
  outline.names_gpu_api = llvm::any_of(summary.needed, [](StringRef name) {
    name.consume_front("module ");
    return is_gpu_api_name(name) || name == "device_" || name == "managed_";
  });
  return outline;
}

}  // namespace vramfit::project
