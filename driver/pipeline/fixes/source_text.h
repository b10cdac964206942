#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rules/support/fix.h"

namespace vramfit::pipeline {

/// The tokens of a C or C++ file as it is written, without its directives. A token is known by its
/// number, and a number past either end is that of an empty one.
class SourceText {
 public:
  using Index = std::ptrdiff_t;

  SourceText(std::string file, std::string_view content);
  SourceText(const SourceText&) = delete;
  SourceText& operator=(const SourceText&) = delete;
  ~SourceText() = default;

  [[nodiscard]] std::string_view operator[](Index index) const;
  [[nodiscard]] bool is_any(Index index, std::initializer_list<std::string_view> texts) const;
  /// A name or a keyword.
  [[nodiscard]] bool is_word(Index index) const;
  [[nodiscard]] unsigned line(Index index) const;
  [[nodiscard]] bool starts_line(Index index) const { return line(index - 1) != line(index); }
  /// The blanks at the start of its line.
  [[nodiscard]] std::string indent(Index index) const;
  /// From the start of `first` to the end of `last`.
  [[nodiscard]] std::string text(Index first, Index last) const;
  [[nodiscard]] bool contains(std::string_view part) const;
  /// Whether an `#if` or one of its kin stands between the two.
  [[nodiscard]] bool has_condition(Index first, Index last) const;

  /// The token at `where`, or the next on its line.
  [[nodiscard]] std::optional<Index> at(const Location& where) const;
  /// Of a bracket, the other. Of anything else, and of one that has none, itself.
  [[nodiscard]] Index partner(Index index) const;
  /// The `{` around it, or -1.
  [[nodiscard]] Index block_of(Index index) const;
  /// The first token after the latest `;`, `{` or `}` that is in no parentheses.
  [[nodiscard]] Index statement_start(Index index) const;
  /// The next such token.
  [[nodiscard]] Index statement_end(Index index) const;
  /// Whether the `{` opens statements, and not a type or a namespace.
  [[nodiscard]] bool opens_code(Index brace) const;

  [[nodiscard]] TextEdit insert_before(Index index, std::string text) const;
  [[nodiscard]] TextEdit insert_after(Index index, std::string text) const;
  /// Whole lines, after the line of the token and any comment on it.
  [[nodiscard]] TextEdit add_line_after(Index index, const std::string& text) const;
  [[nodiscard]] TextEdit add_line_before(Index index, const std::string& text) const;
  /// Both are on one line.
  [[nodiscard]] TextEdit replace(Index first, Index last, std::string text) const;

 private:
  struct Token {
    std::string_view text;
    unsigned line = 0;
    unsigned conditions = 0;  ///< How many such directives come before it.
    Index partner = 0;
    Index block = -1;
    bool in_parentheses = false;
  };

  [[nodiscard]] const Token& token(Index index) const;
  [[nodiscard]] std::size_t offset(Index index) const;
  [[nodiscard]] bool ends_statement(Index index) const;
  [[nodiscard]] std::string line_text(unsigned line) const;
  [[nodiscard]] TextEdit edit(Index index, std::size_t start, std::size_t length,
                              std::string text) const;
  void pair_brackets();

  std::string file_;
  std::string content_;
  std::vector<std::size_t> line_starts_{0};
  std::vector<Token> tokens_;
};

}  // namespace vramfit::pipeline
