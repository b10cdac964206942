#include "driver/changes/git/source_lines.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "analyzer/support/paths.h"
#include "analyzer/support/strings.h"

namespace vramfit::changes {
namespace {

constexpr std::string_view blanks = " \t\f\v\r";

class Scanner {
 public:
  explicit Scanner(bool fortran) : fortran_(fortran) {}

  SourceLine scan(std::string_view text) {
    line_ = {std::string(text), "", ""};
    for (rest_ = text; !rest_.empty();) {
      if (closer_.empty()) {
        step();
      } else {
        continue_to_closer();
      }
    }
    std::string& code = line_.code;
    code.erase(code.find_last_not_of(blanks) + 1);
    code.erase(0, code.find_first_not_of(blanks));
    return std::move(line_);
  }

 private:
  void move_to(std::string& part, std::size_t count) {
    count = std::min(count, rest_.size());
    part += rest_.substr(0, count);
    rest_.remove_prefix(count);
  }

  void continue_to_closer() {
    const std::size_t end = rest_.find(closer_);
    const bool closes = end != std::string_view::npos;
    move_to(closer_ == "*/" ? line_.comment : line_.code, closes ? end + closer_.size() : end);
    if (closes) closer_.clear();
  }

  [[nodiscard]] std::size_t literal_length() const {
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_[0])
      end += !fortran_ && rest_[end] == '\\' ? 2 : 1;
    return end + 1;
  }

  /// With the digit separators of a number, which open no literal.
  [[nodiscard]] std::size_t word_length() const {
    const bool is_number = std::isdigit(static_cast<unsigned char>(rest_[0])) != 0;
    const auto continues = [&](char letter) {
      return is_word(letter) || (is_number && letter == '\'');
    };
    return std::ranges::find_if_not(rest_, continues) - rest_.begin();
  }

  void step() {
    const bool is_raw = !fortran_ && rest_[0] == '"' && line_.code.ends_with('R');
    if (rest_.starts_with(fortran_ ? "!" : "//")) {
      move_to(line_.comment, rest_.size());
    } else if (!fortran_ && rest_.starts_with("/*")) {
      move_to(line_.comment, 2);
      line_.code += ' ';
      closer_ = "*/";
    } else if (const std::size_t open = is_raw ? rest_.find('(') : std::string_view::npos;
               open != std::string_view::npos) {
      closer_ = ')' + std::string(rest_.substr(1, open - 1)) + '"';
      move_to(line_.code, open + 1);
    } else if (rest_[0] == '"' || rest_[0] == '\'') {
      move_to(line_.code, literal_length());
    } else {
      move_to(line_.code, std::max<std::size_t>(word_length(), 1));
    }
  }

  bool fortran_;
  std::string closer_;  ///< Ends the comment or the raw string that is open.
  std::string_view rest_;
  SourceLine line_;
};

}  // namespace

std::vector<SourceLine> source_lines(std::string_view text, const std::filesystem::path& file) {
  text = without_bom(text);
  Scanner scanner(is_fortran(file));
  std::vector<SourceLine> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(scanner.scan(line));
  }
  return lines;
}

bool is_word(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter >= 0x80;
}

std::vector<std::string> tokens_of(std::string_view code) {
  std::vector<std::string> tokens;
  bool in_word = false;
  for (const char letter : code) {
    if (in_word && is_word(letter)) {
      tokens.back() += letter;
    } else if (blanks.find(letter) == std::string_view::npos) {
      tokens.emplace_back(1, letter);
    }
    in_word = is_word(letter);
  }
  return tokens;
}

bool is_source_name(const std::filesystem::path& file) {
  constexpr std::array others{".cl", ".def"};
  return is_source(file) || is_header(file) ||
         std::ranges::count(others, lower_case(file.extension().string())) != 0;
}

}  // namespace vramfit::changes
