#include "analyzer/frontend/windows/windows_text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "analyzer/frontend/command/raw_tokens.h"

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

/// Ordered so that `&&` is the least of its operands, and `||` the greatest.
enum class Truth { No, Maybe, Yes };

constexpr unsigned deepest_condition = 64;

Truth opposite(Truth truth) {
  return truth == Truth::Maybe ? truth : (truth == Truth::Yes ? Truth::No : Truth::Yes);
}

/// Whether one of `parts` stands between the underscores or the ends of a word.
bool mentions(Words words, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(words, [&](llvm::StringRef word) {
    const std::string name = "_" + word.upper() + "_";
    const auto has = [&](StringRef part) {
      return StringRef(name).contains("_" + part.str() + "_");
    };
    // An include guard is named after its file.
    return !has("H") && !has("HPP") && !has("CUH") && llvm::any_of(parts, has);
  });
}

/// The compiler's own macros have Windows' values, but those of a configured header do not.
bool tests_width(Words words) {
  return !llvm::is_contained(words, "__SIZEOF_LONG__") &&
         mentions(words, {"WORDSIZE", "SIZEOF_LONG", "SIZEOF_UNSIGNED_LONG"});
}

/// The first `op` outside parentheses, or the end.
std::size_t find_outermost(Words words, std::string_view op) {
  int depth = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    depth += (words[at] == "(" ? 1 : 0) - (words[at] == ")" ? 1 : 0);
    if (depth == 0 && words[at] == op) return at;
  }
  return words.size();
}

Truth on_windows(Words words, unsigned depth = 0) {
  if (words.empty() || depth == deepest_condition) return Truth::Maybe;
  for (const std::string_view op : {"||", "&&"}) {
    const std::size_t at = find_outermost(words, op);
    if (at == words.size()) continue;
    const Truth left = on_windows(words.first(at), depth + 1);
    const Truth right = on_windows(words.subspan(at + 1), depth + 1);
    return op == "||" ? std::max(left, right) : std::min(left, right);
  }
  if (words.front() == "!") return opposite(on_windows(words.subspan(1), depth + 1));
  if (words.front() == "(" && find_outermost(words, ")") == words.size() - 1)
    return on_windows(words.subspan(1, words.size() - 2), depth + 1);
  if (mentions(words, {"WIN32", "WIN64", "OS_WINDOWS", "PLATFORM_WINDOWS", "MSC_VER", "MSVC"}) ||
      llvm::is_contained(words, "WINDOWS") || llvm::is_contained(words, "_WINDOWS")) {
    return Truth::Yes;
  }
  return mentions(words, {"LINUX", "UNIX", "APPLE", "GNUC", "CLANG", "GLIBC", "X86_64", "AARCH64"})
             ? Truth::No
             : Truth::Maybe;
}

/// Follows a file's `#if` directives, to tell the code that a build for Windows leaves out. It is
/// still compiled where flags or headers were configured for Linux.
class WindowsBranches {
 public:
  /// `words` are the tokens of a directive, after the `#`.
  void read(Words words) {
    const std::string_view kind = words.front();
    if (kind == "if" || kind == "ifdef" || kind == "ifndef") {
      groups_.emplace_back();
    } else if (groups_.empty()) {
      return;
    } else if (kind == "endif") {
      return groups_.pop_back();
    } else if (kind != "else" && !kind.starts_with("elif")) {
      return;
    }
    const Words condition = words.subspan(1);
    const Truth truth =
        kind.ends_with("ndef") ? opposite(on_windows(condition)) : on_windows(condition);
    Group& group = groups_.back();
    group.is_settled = group.is_settled || tests_width(condition);
    group.is_foreign = group.is_settled || truth == Truth::No;
    group.is_settled = group.is_settled || truth == Truth::Yes;
  }

  /// Whether the text that follows was written for another system, or for a width of `long`.
  [[nodiscard]] bool is_foreign() const { return std::ranges::any_of(groups_, &Group::is_foreign); }

 private:
  struct Group {
    bool is_foreign = false;  ///< Its current branch.
    bool is_settled = false;  ///< Windows takes no later branch.
  };

  std::vector<Group> groups_;
};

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
  Narrower narrower(text);
  std::vector<std::string_view> words;
  bool is_directive = false;
  for (const RawToken& token : raw_tokens(text)) {
    if (token.starts_directive() || (is_directive && token.starts_line)) {
      narrower.read(std::exchange(words, {}), is_directive);
      is_directive = token.starts_directive();
    }
    if (!token.starts_directive()) words.push_back(token.text);
  }
  narrower.read(words, is_directive);
  return narrower.take();
}

void narrow_long_in_macros(std::vector<std::string>& flags) {
  for (std::size_t at = 0; at + 1 < flags.size(); at += 2) {
    if (flags[at] == "-D") flags[at + 1] = with_narrow_long(flags[at + 1]);
  }
}

}  // namespace vramfit
