#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "driver/pipeline/fixes/drafts.h"

namespace vramfit::pipeline {
namespace {

bool ends_operand(const SourceText& source, SourceText::Index index) {
  const std::string_view text = source[index];
  return source.is_any(index, {")", "]"}) ||
         (source.is_word(index) && !source.is_any(index, {"return", "else", "case"})) ||
         (!text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0);
}

/// The first token of the operand that ends at `last`. Empty where that is not plain.
std::optional<SourceText::Index> operand_start(const SourceText& source, SourceText::Index last) {
  if (!ends_operand(source, last)) return std::nullopt;
  const SourceText::Index first = source.partner(last);
  const bool is_bracket = first != last;
  if (is_bracket && ends_operand(source, first - 1) &&
      (source[first] == "[" || source[first - 1] != ")"))
    return operand_start(source, first - 1);
  if (source.is_any(first - 1, {".", "->", "::"})) return operand_start(source, first - 2);
  // A cast or a template's arguments come before it.
  if (source[first - 1] == ")" || (is_bracket && source[first - 1] == ">")) return std::nullopt;
  const bool is_unary = source[first - 1] == "*" && !ends_operand(source, first - 2);
  return is_unary ? first - 1 : first;
}

/// Casts the first operand of the product that `operation` belongs to, or comes after.
std::optional<TextEdit> cast_for(const SourceText& source, SourceText::Index operation) {
  if (!source.is_any(operation, {"*", "+", "-", "<<"})) return std::nullopt;
  std::optional<SourceText::Index> first = operand_start(source, operation - 1);
  while (first && source.is_any(*first - 1, {"*", "/", "%"}))
    first = operand_start(source, *first - 2);
  if (!first || (source[*first - 1] == "-" && !ends_operand(source, *first - 2)))
    return std::nullopt;
  return source.insert_before(*first, "(size_t)");
}

/// The variable that the statement sets, with `size_t` for its 32-bit type.
std::optional<Fix> wider_variable(const SourceText& source, SourceText::Index inside) {
  const SourceText::Index start = source.statement_start(inside);
  const SourceText::Index end = source.statement_end(inside);
  SourceText::Index equals = start;
  while (equals < end && !source.is_any(equals, {"=", "(", ".", "->"})) ++equals;
  const std::string_view name = source[equals - 1];
  const auto declared = source[equals] == "=" ? declaration_of(source, name, equals) : std::nullopt;
  if (!declared) return std::nullopt;
  SourceText::Index type = source.statement_start(*declared);
  while (source.is_any(type, {"const", "constexpr"})) ++type;
  for (SourceText::Index i = type; i < *declared; ++i) {
    if (!source.is_any(i, {"int", "unsigned", "uint", "std", "::", "int32_t", "uint32_t", "long"}))
      return std::nullopt;
  }
  // The type of other variables would change with it, or a pointer to it would mislead.
  for (SourceText::Index i = *declared; i < source.statement_end(*declared);
       i = std::max(i, source.partner(i)) + 1) {
    if (source[i] == ",") return std::nullopt;
  }
  for (SourceText::Index i = *declared; i < source.partner(source.block_of(*declared)); ++i) {
    const bool is_tested_for_sign = source.is_any(i + 1, {"<", ">="}) && source[i + 2] == "0";
    if (source[i] == name && (source[i - 1] == "&" || is_tested_for_sign)) return std::nullopt;
  }
  if (type == *declared || source.line(type) != source.line(*declared)) return std::nullopt;
  return Fix{fmt::format("keep `{}` in a `size_t`", name),
             {source.replace(type, *declared - 1, "size_t")}};
}

}  // namespace

Drafts wider_sizes(const SourceText& source, SourceText::Index operation) {
  const std::optional<TextEdit> cast = cast_for(source, operation);
  std::optional<Fix> variable = wider_variable(source, operation);
  if (!variable) return cast ? Drafts{{"compute the size in 64 bits", {*cast}}} : Drafts();
  if (!cast) return {*variable};
  variable->description = "compute the size in 64 bits, and " + variable->description;
  const TextEdit type = variable->edits.front();
  variable->edits.push_back(*cast);
  Drafts drafts{*variable, {"compute the size in 64 bits", {*cast}}};
  // A `long` is mostly wide enough as it is.
  if (type.line.substr(type.where.column - 1, type.length).ends_with("long"))
    std::swap(drafts[0], drafts[1]);
  return drafts;
}

}  // namespace vramfit::pipeline
