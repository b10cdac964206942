#include "driver/pipeline/fixes/source_text.h"

#include <algorithm>
#include <cctype>

#include "analyzer/frontend/command/raw_tokens.h"
#include "analyzer/support/strings.h"

namespace vramfit::pipeline {

SourceText::SourceText(std::string file, std::string_view content)
    : file_(std::move(file)), content_(without_bom(content)) {
  for (std::size_t i = 0; i < content_.size(); ++i) {
    if (content_[i] == '\n') line_starts_.push_back(i + 1);
  }
  const std::vector<RawToken> raw = raw_tokens(content_);
  unsigned conditions = 0;
  bool in_directive = false;
  for (std::size_t i = 0; i < raw.size(); ++i) {
    if (raw[i].starts_line) in_directive = raw[i].starts_directive();
    const llvm::StringRef text = raw[i].text;
    if (i > 0 && raw[i - 1].starts_directive() &&
        (text.starts_with("if") || text.starts_with("el") || text == "endif"))
      ++conditions;
    if (in_directive) continue;
    const auto next = std::ranges::upper_bound(
        line_starts_, static_cast<std::size_t>(text.data() - content_.data()));
    tokens_.push_back({text, static_cast<unsigned>(next - line_starts_.begin()), conditions});
  }
  pair_brackets();
}

void SourceText::pair_brackets() {
  std::vector<Index> open;
  std::vector<Index> blocks;
  for (Index i = 0; i < std::ssize(tokens_); ++i) {
    Token& own = tokens_[i];
    own.partner = i;
    const std::string_view opener = own.text == ")" ? "(" : own.text == "]" ? "[" : "{";
    if (is_any(i, {")", "]", "}"}) && !open.empty() && (*this)[open.back()] == opener) {
      own.partner = open.back();
      tokens_[own.partner].partner = i;
      open.pop_back();
      if (own.text == "}") blocks.pop_back();
    }
    own.block = blocks.empty() ? -1 : blocks.back();
    own.in_parentheses = !open.empty() && open.back() != own.block;
    if (is_any(i, {"(", "[", "{"})) open.push_back(i);
    if (own.text == "{") blocks.push_back(i);
  }
}

const SourceText::Token& SourceText::token(Index index) const {
  static const Token none;
  return index >= 0 && index < std::ssize(tokens_) ? tokens_[index] : none;
}

std::string_view SourceText::operator[](Index index) const { return token(index).text; }

bool SourceText::is_any(Index index, std::initializer_list<std::string_view> texts) const {
  return std::ranges::count(texts, token(index).text) > 0;
}

bool SourceText::is_word(Index index) const {
  const std::string_view text = token(index).text;
  return !text.empty() &&
         (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_');
}

unsigned SourceText::line(Index index) const { return token(index).line; }

std::string SourceText::line_text(unsigned line) const {
  const std::size_t start = line_starts_.at(line - 1);
  std::string text = content_.substr(start, content_.find('\n', start) - start);
  if (text.ends_with('\r')) text.pop_back();
  return text;
}

std::string SourceText::indent(Index index) const {
  const std::string text = line_text(line(index));
  return text.substr(0, text.find_first_not_of(" \t"));
}

std::string SourceText::text(Index first, Index last) const {
  return content_.substr(offset(first), offset(last) + token(last).text.size() - offset(first));
}

std::size_t SourceText::offset(Index index) const {
  return token(index).text.data() - content_.data();
}

bool SourceText::contains(std::string_view part) const {
  return std::ranges::any_of(tokens_,
                             [&](const Token& each) { return each.text.starts_with(part); });
}

bool SourceText::has_condition(Index first, Index last) const {
  return token(first).conditions != token(last).conditions;
}

std::optional<SourceText::Index> SourceText::at(const Location& where) const {
  for (auto each = std::ranges::lower_bound(tokens_, where.line, {}, &Token::line);
       each != tokens_.end() && each->line == where.line; ++each) {
    const std::size_t end =
        each->text.data() - content_.data() + each->text.size() - line_starts_[where.line - 1];
    if (end >= where.column) return each - tokens_.begin();
  }
  return std::nullopt;
}

SourceText::Index SourceText::partner(Index index) const {
  return token(index).text.empty() ? index : token(index).partner;
}

SourceText::Index SourceText::block_of(Index index) const { return token(index).block; }

bool SourceText::ends_statement(Index index) const {
  return token(index).text.empty() ||
         (is_any(index, {";", "{", "}"}) && !token(index).in_parentheses);
}

SourceText::Index SourceText::statement_start(Index index) const {
  while (!ends_statement(index - 1)) index = std::min(index - 1, partner(index - 1));
  return index;
}

SourceText::Index SourceText::statement_end(Index index) const {
  while (!ends_statement(index)) index = std::max(index, partner(index)) + 1;
  return index;
}

bool SourceText::opens_code(Index brace) const {
  if (brace < 0) return false;
  bool has_parameters = false;
  bool has_type_word = false;
  for (Index i = statement_start(brace); i < brace; ++i) {
    has_parameters = has_parameters || (*this)[i] == "(";
    has_type_word = has_type_word || is_any(i, {"struct", "class", "union", "namespace", "extern"});
  }
  return has_parameters || !has_type_word;
}

TextEdit SourceText::edit(Index index, std::size_t start, std::size_t length,
                          std::string text) const {
  const unsigned number = line(index);
  const auto column = static_cast<unsigned>(start - line_starts_[number - 1] + 1);
  return {
      {file_, number, column}, static_cast<unsigned>(length), std::move(text), line_text(number)};
}

TextEdit SourceText::insert_before(Index index, std::string text) const {
  return edit(index, offset(index), 0, std::move(text));
}

TextEdit SourceText::insert_after(Index index, std::string text) const {
  return edit(index, offset(index) + token(index).text.size(), 0, std::move(text));
}

TextEdit SourceText::add_line_before(Index index, const std::string& text) const {
  return edit(index, line_starts_[line(index) - 1], 0, text + '\n');
}

TextEdit SourceText::add_line_after(Index index, const std::string& text) const {
  const std::size_t start = line_starts_[line(index) - 1];
  return edit(index, start + line_text(line(index)).size(), 0, '\n' + text);
}

TextEdit SourceText::replace(Index first, Index last, std::string text) const {
  return edit(first, offset(first), this->text(first, last).size(), std::move(text));
}

}  // namespace vramfit::pipeline
