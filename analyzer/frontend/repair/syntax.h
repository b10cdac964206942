#pragma once

#include <set>
#include <span>
#include <vector>

#include "analyzer/frontend/repair/transcript.h"

namespace vramfit {

/// The tokens from `begin` up to, but without, `end`.
struct SourceRegion {
  enum class Kind {
    Statement,
    Body,        ///< All between the braces of a function.
    Condition,   ///< An expression in the head of an `if`, a `switch` or a loop.
    LoopHead,    ///< All between the parentheses of a `for`.
    Handler,     ///< From the `(` to the `{` of the last `catch`.
    Declaration  ///< Outside any function.
  };
  size_t begin = 0;
  size_t end = 0;
  Kind kind = Kind::Statement;

  [[nodiscard]] bool contains(size_t index) const { return begin <= index && index < end; }
};

/// Finds statements and declarations by brackets and keywords alone, since what Clang cannot
/// parse is missing from its AST.
class Syntax {
 public:
  explicit Syntax(std::span<const Token> tokens);

  [[nodiscard]] bool has_balanced_braces() const { return has_balanced_braces_; }
  /// Past the last token there is an end of file.
  [[nodiscard]] const Token& at(size_t index) const;
  [[nodiscard]] bool is(size_t index, clang::tok::TokenKind kind) const {
    return at(index).kind == kind;
  }
  /// The index after the token, or after the bracketed group that it opens.
  [[nodiscard]] size_t skip(size_t index) const;
  /// The innermost opening bracket around the token.
  [[nodiscard]] std::optional<size_t> parent(size_t index) const { return parents_[index]; }
  /// Whether the region's text is its own, and shares no use of a macro with a neighbour.
  [[nodiscard]] bool has_own_text(const SourceRegion& region) const;

  /// Whether a `switch` outside the region could jump into it, and so past a mark in its place.
  [[nodiscard]] bool may_hold_case_label(const SourceRegion& region) const;

  /// The parts of the block that opens at `brace` that hold `target`, innermost first.
  [[nodiscard]] std::vector<SourceRegion> statements_around(size_t brace, size_t target) const;
  /// The same for declarations. `type_braces` open classes and enumerations.
  [[nodiscard]] std::vector<SourceRegion> declarations_around(
      size_t target, const std::set<size_t>& type_braces) const;

 private:
  class StatementParser;
  [[nodiscard]] size_t end_of_declaration(size_t begin, const std::set<size_t>& type_braces) const;

  std::span<const Token> tokens_;
  std::vector<size_t> closers_;  ///< A token that opens nothing closes itself.
  std::vector<std::optional<size_t>> parents_;
  bool has_balanced_braces_ = true;
  Token end_of_file_;
};

}  // namespace vramfit
