#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "driver/project/setup/build_files.h"
#include "driver/project/sources/words.h"

namespace vramfit::project {
namespace {

using llvm::StringRef;

class MakefileReader {
 public:
  explicit MakefileReader(BuildSettings& settings) : settings_(settings) {}

  void read(StringRef text) {
    std::string line;
    for (StringRef part : llvm::split(text, '\n')) {
      part = part.rtrim('\r');
      const bool continues = part.consume_back("\\");
      line += part.str() + ' ';
      if (!continues) read_line(StringRef(std::exchange(line, {})).split('#').first.trim());
    }
    for (const std::string& name : order_) {
      if (!StringRef(name).contains_insensitive("debug")) add_flags(variables_[name]);
    }
  }

 private:
  struct Level {
    bool is_on;
    bool was_on;
  };

  [[nodiscard]] std::string expanded(StringRef text) const {
    return with_variables(with_variables(text, "$(", ')', variables_), "${", '}', variables_);
  }

  [[nodiscard]] bool holds(StringRef word, StringRef operands) const {
    static const llvm::Regex variable(R"(\$[({]([A-Za-z_0-9]+)[)}])");
    const bool is_denied = word.starts_with("ifn");
    if (word.ends_with("def"))
      return (is_gpu_switch(operands) || variables_.contains(operands.str())) != is_denied;
    const auto [left, right] = operands.drop_front().drop_back().rsplit(',');
    const auto value = [&](StringRef side) { return StringRef(expanded(side)).trim(" \"").str(); };
    if (llvm::SmallVector<StringRef> parts; variable.match(left, &parts) && is_gpu_switch(parts[1]))
      return is_true_constant(value(right)) != is_denied;
    return (value(left) == value(right)) != is_denied;
  }

  void read_line(StringRef line) {
    static const llvm::Regex assignment(
        "^(override |export )? *([A-Za-z_0-9]+)[ \t]*([:+?]?)=(.*)");
    const bool is_else = !levels_.empty() && line.consume_front("else");
    const StringRef word = line.ltrim().take_while(llvm::isAlpha);
    const bool is_test = has_any(word, {"ifeq", "ifneq", "ifdef", "ifndef"});
    if (is_test || is_else) {
      if (!is_else) levels_.push_back({});
      Level& level = levels_.back();
      level.is_on =
          !level.was_on && (!is_test || holds(word, line.ltrim().substr(word.size()).trim()));
      level.was_on |= level.is_on;
    } else if (word == "endif" && !levels_.empty()) {
      levels_.pop_back();
    } else if (llvm::SmallVector<StringRef> parts;
               llvm::all_of(levels_, [](Level each) { return each.is_on; }) &&
               assignment.match(line, &parts)) {
      assign(parts[2].str(), parts[3], expanded(parts[4].trim()));
    }
  }

  void assign(const std::string& name, StringRef manner, const std::string& value) {
    const auto [entry, is_new] = variables_.try_emplace(name, value);
    if (is_new) order_.push_back(name);
    if (!is_new && manner != "?")
      entry->second = manner == "+" ? entry->second + ' ' + value : value;
  }

  void add_flags(StringRef text) {
    llvm::SmallVector<StringRef> words;
    llvm::SplitString(text, words);
    for (const StringRef word : words) {
      // What a shell or a function of make's would fill in is not known.
      if (!word.ends_with("=") && word.find_first_of("`$()\"'\\") == StringRef::npos)
        settings_.add_flag(word.str());
    }
  }

  BuildSettings& settings_;
  Macros variables_;
  std::vector<std::string> order_;
  std::vector<Level> levels_;
};

}  // namespace

void read_makefile(const std::string& text, BuildSettings& settings) {
  MakefileReader(settings).read(text);
}

}  // namespace vramfit::project
