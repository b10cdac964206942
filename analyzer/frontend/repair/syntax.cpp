#include "analyzer/frontend/repair/syntax.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace vramfit {
namespace {

namespace tok = clang::tok;

bool is_any(const Token& token, std::initializer_list<tok::TokenKind> kinds) {
  return llvm::is_contained(kinds, token.kind);
}

bool ends_scope(const Token& token) { return is_any(token, {tok::r_brace, tok::eof}); }

tok::TokenKind opener_of(tok::TokenKind closer) {
  switch (closer) {
    case tok::r_brace:
      return tok::l_brace;
    case tok::r_paren:
      return tok::l_paren;
    case tok::r_square:
      return tok::l_square;
    case tok::annot_pragma_openmp_end:
      return tok::annot_pragma_openmp;
    default:
      return tok::unknown;
  }
}

}  // namespace

Syntax::Syntax(std::span<const Token> tokens)
    : tokens_(tokens), closers_(tokens.size()), parents_(tokens.size()) {
  end_of_file_.kind = tok::eof;
  std::iota(closers_.begin(), closers_.end(), 0);
  std::vector<size_t> open;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (!open.empty()) parents_[i] = open.back();
    if (is_any(at(i), {tok::l_brace, tok::l_paren, tok::l_square, tok::annot_pragma_openmp})) {
      open.push_back(i);
    }
    const tok::TokenKind opener = opener_of(at(i).kind);
    while (opener == tok::l_brace && !open.empty() && !is(open.back(), opener)) open.pop_back();
    if (!open.empty() && is(open.back(), opener)) {
      closers_[open.back()] = i;
      open.pop_back();
    } else if (opener == tok::l_brace) {
      has_balanced_braces_ = false;
    }
  }
  if (llvm::any_of(open, [&](size_t i) { return is(i, tok::l_brace); }))
    has_balanced_braces_ = false;
}

const Token& Syntax::at(size_t index) const {
  return index < tokens_.size() ? tokens_[index] : end_of_file_;
}

size_t Syntax::skip(size_t index) const {
  return (index < closers_.size() ? closers_[index] : index) + 1;
}

bool Syntax::has_own_text(const SourceRegion& region) const {
  const auto shares_with_previous = [&](size_t i) {
    return i > 0 && at(i).file == at(i - 1).file && at(i).begin < at(i - 1).end;
  };
  return region.begin < region.end && !shares_with_previous(region.begin) &&
         !shares_with_previous(region.end);
}

bool Syntax::may_hold_case_label(const SourceRegion& region) const {
  if (region.kind != SourceRegion::Kind::Statement) return false;
  const auto is_switch_body = [&](size_t brace) {
    const std::optional<size_t> head = brace > 0 ? parent(brace - 1) : std::nullopt;
    return head && skip(*head) == brace && is(*head - 1, tok::kw_switch);
  };
  if (is_switch_body(region.begin)) return true;
  for (size_t i = region.begin; i < region.end && !is(i, tok::kw_switch); ++i) {
    if (is(i, tok::kw_case) || (is(i, tok::kw_default) && is(i + 1, tok::colon))) return true;
  }
  // Where only a label could lead to a statement, an undefined macro may stand for one.
  const std::optional<size_t> brace = parent(region.begin);
  if (!brace || !is_switch_body(*brace)) return false;
  return is_any(at(region.begin - 1), {tok::l_brace, tok::r_brace}) ||
         is(region.begin - 2, tok::kw_break);
}

/// Each function takes the index where a construct begins and returns the one after its end.
class Syntax::StatementParser {
 public:
  StatementParser(const Syntax& syntax, size_t target) : syntax_(syntax), target_(target) {}

  std::vector<SourceRegion> found;

  size_t block(size_t brace) {
    const size_t end = syntax_.skip(brace);
    if (target_ < brace || target_ >= end) return end;
    for (size_t i = brace + 1; i + 1 < end && i <= target_;) i = std::max(i + 1, statement(i));
    return end;
  }

 private:
  size_t note(size_t begin, size_t end, SourceRegion::Kind kind = SourceRegion::Kind::Statement) {
    const SourceRegion region{begin, end, kind};
    if (region.contains(target_)) found.push_back(region);
    return end;
  }

  size_t statement(size_t begin) {
    if (ends_scope(syntax_.at(begin))) return begin;
    // A broken label spoils the whole `switch`, so a label is no part of its statement.
    if (is(begin, tok::kw_case) || (is_any(syntax_.at(begin), {tok::kw_default, tok::identifier}) &&
                                    is(begin + 1, tok::colon))) {
      size_t i = begin;
      while (!is(i, tok::colon) && !ends_scope(syntax_.at(i))) i = syntax_.skip(i);
      return is(i, tok::colon) ? statement(i + 1) : i;
    }
    switch (syntax_.at(begin).kind) {
      case tok::l_brace:
        return note(begin, block(begin));
      case tok::annot_pragma_openmp: {
        // OpenMP accepts only loops of its own form, so a broken head takes the directive along.
        const size_t next = syntax_.skip(begin);
        return note(begin,
                    is(next, tok::kw_for) ? statement(syntax_.skip(next + 1)) : statement(next));
      }
      case tok::kw_if:
      case tok::kw_for:
      case tok::kw_while:
      case tok::kw_switch:
        return note(begin, control(begin));
      case tok::kw_do: {
        const size_t end = statement(begin + 1);
        return note(begin, simple(is(end, tok::kw_while) ? head(end) : end));
      }
      case tok::kw_try:
        return note(begin, handlers(statement(begin + 1)));
      default:
        return note(begin, simple(begin));
    }
  }

  size_t control(size_t keyword) {
    const size_t end = statement(head(keyword));
    return is(keyword, tok::kw_if) && is(end, tok::kw_else) ? statement(end + 1) : end;
  }

  size_t head(size_t keyword) {
    if (is(keyword + 1, tok::kw_constexpr)) return syntax_.skip(keyword + 2);
    if (!is(keyword + 1, tok::l_paren)) return keyword + 1;
    const size_t end = syntax_.skip(keyword + 1);
    if (!is(keyword, tok::kw_for)) {
      note(keyword + 2, end - 1, SourceRegion::Kind::Condition);
      return end;
    }
    std::vector<size_t> semicolons;
    for (size_t i = keyword + 2; i + 1 < end; i = syntax_.skip(i)) {
      if (is(i, tok::semi)) semicolons.push_back(i);
    }
    if (semicolons.size() == 2) {
      note(semicolons[0] + 1, semicolons[1], SourceRegion::Kind::Condition);
      note(semicolons[1] + 1, end - 1, SourceRegion::Kind::Condition);
    }
    note(keyword + 2, end - 1, SourceRegion::Kind::LoopHead);
    return end;
  }

  size_t handlers(size_t i) {
    while (is(i, tok::kw_catch)) {
      const size_t brace = syntax_.skip(i + 1);
      if (is(brace, tok::l_brace) && !is(syntax_.skip(brace), tok::kw_catch)) {
        note(i + 1, brace + 1, SourceRegion::Kind::Handler);
      }
      i = statement(brace);
    }
    return i;
  }

  /// An undefined macro may lack its semicolon, or stand before a block.
  [[nodiscard]] size_t simple(size_t begin) const {
    for (size_t i = begin;; i = syntax_.skip(i)) {
      if (is(i, tok::semi)) return i + 1;
      const bool begins_another =
          is_any(syntax_.at(i),
                 {tok::kw_if, tok::kw_else, tok::kw_for, tok::kw_while, tok::kw_do, tok::kw_switch,
                  tok::kw_case, tok::kw_try, tok::kw_return, tok::annot_pragma_openmp});
      if (ends_scope(syntax_.at(i)) || (i > begin && begins_another)) return i;
      if (is(i, tok::l_brace) && is(begin + 1, tok::l_paren) && i == syntax_.skip(begin + 1)) {
        return syntax_.skip(i);
      }
    }
  }

  [[nodiscard]] bool is(size_t index, tok::TokenKind kind) const { return syntax_.is(index, kind); }

  const Syntax& syntax_;
  size_t target_;
};

std::vector<SourceRegion> Syntax::statements_around(size_t brace, size_t target) const {
  StatementParser parser(*this, target);
  parser.block(brace);
  return std::move(parser.found);
}

size_t Syntax::end_of_declaration(size_t begin, const std::set<size_t>& type_braces) const {
  if (is(begin, tok::annot_pragma_openmp)) return skip(begin);
  if (is_any(at(begin), {tok::kw_public, tok::kw_protected, tok::kw_private})) return begin + 2;
  for (size_t i = begin;; i = skip(i)) {
    if (is(i, tok::semi)) return i + 1;
    if (ends_scope(at(i))) return std::max(i, begin + 1);
    if (!is(i, tok::l_brace) || type_braces.contains(i)) continue;
    if (!is_any(at(skip(i)), {tok::semi, tok::comma, tok::l_brace, tok::l_paren, tok::kw_catch})) {
      return skip(i);
    }
  }
}

std::vector<SourceRegion> Syntax::declarations_around(size_t target,
                                                      const std::set<size_t>& type_braces) const {
  std::vector<SourceRegion> found;
  for (size_t begin = 0; begin <= target;) {
    const SourceRegion region{begin, end_of_declaration(begin, type_braces),
                              SourceRegion::Kind::Declaration};
    if (!region.contains(target)) {
      begin = region.end;
      continue;
    }
    found.insert(found.begin(), region);
    size_t group = begin;
    while (skip(group) <= target) group = skip(group);
    const bool is_scope =
        is(begin, tok::kw_namespace) || is(begin + 1, tok::kw_namespace) ||
        (is(begin, tok::kw_extern) && group == begin + 2) ||
        (type_braces.contains(group) && !is(begin, tok::kw_enum) && !is(begin + 1, tok::kw_enum));
    if (!is_scope || !is(group, tok::l_brace) || target == group || target + 1 == skip(group))
      break;
    begin = group + 1;
  }
  return found;
}

}  // namespace vramfit
