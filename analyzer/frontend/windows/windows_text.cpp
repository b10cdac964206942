#include "analyzer/frontend/windows/windows_text.h"

#include <clang/Basic/LangOptions.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <span>
#include <vector>

#include "analyzer/frontend/windows/windows_branches.h"

namespace vramfit {
namespace {

using llvm::StringRef;
using Words = std::span<const std::string_view>;

/// What stands in for a name that depends on `long`; never a longer one. Those with a `$` are in
/// windows_prelude.inc.
llvm::StringMap<std::string> make_stand_ins() {
  llvm::StringMap<std::string> names{{"LONG_MAX", "INT_MAX"},   {"LONG_MIN", "INT_MIN"},
                                     {"ULONG_MAX", "UINT_MAX"}, {"__LONG_MAX__", "__INT_MAX__"},
                                     {"atol", "ato$"},          {"strtol", "strto$"},
                                     {"strtoul", "strtou$"},    {"stol", "stoi"},
                                     {"stoul", "stou$"},        {"lround", "$round"},
                                     {"lroundf", "$round"},     {"lrint", "$rint"},
                                     {"lrintf", "$rint"}};
  for (const std::string sign : {"", "u"}) {
    for (const char* bits : {"16", "32"}) names[sign + "int_fast" + bits + "_t"] = sign + "int32_t";
    for (const std::string prefix : {"", "make_"}) {
      for (const char* count : {"1", "2", "3", "4"})
        names[prefix + sign + "long" + count] = prefix + sign + "int" + count;
    }
  }
  return names;
}

/// May stand between the words of one type, as in `long unsigned const int`.
bool is_specifier(std::string_view word) {
  return llvm::is_contained<std::string_view>(
      {"long", "int", "double", "signed", "unsigned", "const", "volatile", "static", "extern",
       "typedef", "register", "constexpr", "inline", "mutable", "_Complex"},
      word);
}

/// An integer's suffix, such as `UL`, where it asks for a `long`. Otherwise empty.
StringRef long_suffix(StringRef literal) {
  const StringRef digits = literal.rtrim("uUlL");
  const StringRef suffix = literal.drop_front(digits.size());
  const bool is_hexadecimal = digits.starts_with_insensitive("0x");
  const bool is_integer = digits.find_first_of(is_hexadecimal ? "._pP" : "._eE") == StringRef::npos;
  return is_integer && suffix.count('l') + suffix.count('L') == 1 ? suffix : "";
}

/// `%ld` becomes `%d`, and so on.
std::string with_narrow_formats(StringRef literal) {
  std::string result;
  while (literal.contains('%')) {
    const std::size_t length =
        literal.find_first_not_of("0123456789.*$#+- '", literal.find('%') + 1);
    result += literal.take_front(length);
    literal = literal.substr(length);
    if (literal.starts_with('%')) {
      result += '%';
      literal = literal.drop_front();
    } else if (literal.size() > 1 && literal[0] == 'l' &&
               StringRef("diouxXn").contains(literal[1])) {
      literal = literal.drop_front();
    }
  }
  return result + literal.str();
}

class Narrower {
 public:
  explicit Narrower(const std::string& text) : original_(text), result_(text) {}

  /// Reads the tokens of one directive after its `#`, or those between two directives.
  void read(Words words, bool is_directive) {
    if (!is_directive) return narrow(words);
    if (words.empty()) return;
    branches_.read(words);
    if (words[0] == "define" && words.size() > 1) {
      is_long_a_macro_ = is_long_a_macro_ || words[1] == "long";
      if (!is_specifier(words[1])) narrow(words.subspan(1, 1));
      narrow(words.subspan(2));
    } else if (!words[0].starts_with("include") && words[0] != "import") {
      narrow(words.subspan(1));
    }
  }

  std::string take() { return std::move(result_); }

 private:
  void replace(std::string_view word, std::string by) {
    by.resize(word.size(), ' ');
    result_.replace(word.data() - original_.data(), word.size(), by);
  }

  void narrow_type(Words specifiers) {
    if (is_long_a_macro_ || llvm::count(specifiers, "long") != 1 ||
        llvm::is_contained(specifiers, "double")) {
      return;
    }
    replace(*llvm::find(specifiers, "long"), llvm::is_contained(specifiers, "int") ? "" : "int");
  }

  void narrow_word(StringRef word, bool is_pasted) {
    static const llvm::StringMap<std::string> stand_ins = make_stand_ins();
    // A pasted `L` may as well end a name.
    const bool is_suffix = is_pasted && word.size() == 2 && long_suffix(word) == word;
    if (llvm::isDigit(word.front()) || is_suffix) {
      const StringRef suffix = long_suffix(word);
      if (!suffix.empty()) replace(suffix, suffix.contains_insensitive('u') ? "U" : "");
    } else if (word.starts_with('"')) {
      replace(word, with_narrow_formats(word));
    } else if (const auto found = stand_ins.find(word); found != stand_ins.end()) {
      replace(word, found->second);
    }
  }

  void narrow(Words words) {
    if (branches_.is_foreign()) return;
    for (std::size_t at = 0; at < words.size();) {
      const Words rest = words.subspan(at);
      const std::size_t specifiers = llvm::find_if_not(rest, is_specifier) - rest.begin();
      if (specifiers == 0) narrow_word(words[at], at > 0 && words[at - 1] == "##");
      narrow_type(rest.first(specifiers));
      at += std::max<std::size_t>(specifiers, 1);
    }
  }

  const std::string& original_;
  std::string result_;
  WindowsBranches branches_;
  bool is_long_a_macro_ = false;
};

}  // namespace

std::string with_narrow_long(const std::string& text) {
  clang::LangOptions language;
  language.CPlusPlus = language.CPlusPlus11 = language.CPlusPlus14 = language.CPlusPlus17 = true;
  language.LineComment = language.RawStringLiterals = language.DollarIdents = true;
  clang::Lexer lexer({}, language, text.data(), text.data(), text.data() + text.size());
  Narrower narrower(text);
  std::vector<std::string_view> words;
  bool is_directive = false;
  for (clang::Token token;;) {
    lexer.LexFromRawLexer(token);
    const bool is_end = token.is(clang::tok::eof);
    const bool starts_directive = token.isAtStartOfLine() && token.is(clang::tok::hash);
    if (is_end || starts_directive || (is_directive && token.isAtStartOfLine())) {
      narrower.read(words, is_directive);
      words.clear();
      is_directive = starts_directive;
    }
    if (is_end) return narrower.take();
    if (starts_directive) continue;
    // A token that starts a continued line also holds the end of the line before.
    words.push_back(StringRef(lexer.getBufferLocation() - token.getLength(), token.getLength())
                        .ltrim("\\\r\n"));
    if (words.back().empty()) words.pop_back();
  }
}

void narrow_long_in_macros(std::vector<std::string>& flags) {
  for (std::size_t at = 0; at + 1 < flags.size(); at += 2) {
    if (flags[at] == "-D") flags[at + 1] = with_narrow_long(flags[at + 1]);
  }
}

}  // namespace vramfit
