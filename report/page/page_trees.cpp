// The sections that divide the peak: by owner, by call path, by input, and inside arenas.
#include <fmt/format.h>

#include "analyzer/advice/explanation.h"
#include "analyzer/support/lists.h"
#include "report/page/page.h"
#include "report/text/text_layout.h"

namespace vramfit::page {
namespace {

constexpr std::size_t most_arenas = 8;
constexpr Integer least_arena_share = 100;
constexpr std::size_t most_arena_parts = 32;
/// Without folds, a tree shows the inside only of what has this part of the whole.
constexpr Integer least_unfolded_share = 50;
constexpr std::size_t most_unfolded_children = 6;

void add_rows(const advice::Node& node, Integer whole, const std::string& indent, Table& table) {
  const std::size_t shown = node.children.size() > most_unfolded_children + 1 && !indent.empty()
                                ? most_unfolded_children
                                : node.children.size();
  Integer rest = node.bytes;
  const auto add = [&](Integer bytes, const std::string& name, const Location& where) {
    table.rows.push_back({{{to_string(Bytes(bytes))},
                           {share_text(bytes, whole)},
                           {indent + name + (where.file.empty() ? "" : ", " + place(where))}}});
    rest -= bytes;
  };
  for (const advice::Node& child : at_most(shown, node.children)) {
    add(child.bytes, child.name, child.where);
    if (child.bytes * least_unfolded_share >= whole) add_rows(child, whole, indent + "| ", table);
  }
  if (shown < node.children.size()) add(rest, "the others", {});
}

std::string part_uses_text(const advice::ArenaPart& part) {
  if (part.name.empty()) return "";
  if (!part.uses_known) return "not followed";
  if (!part.first_use) return "no work is given it";
  const auto text_of = [](const Frame& use) {
    return fmt::format("`{}` ({})", use.function, place(use.where));
  };
  const std::string first = text_of(*part.first_use);
  const std::string last = text_of(*part.last_use);
  return first == last ? "first and last in " + first
                       : fmt::format("first in {}, last in {}", first, last);
}

std::string sum_text(const advice::Explanation& explanation) {
  bool is_exact = true;
  Integer unasked = 0;
  for (const advice::Holding& each : explanation.holdings) {
    is_exact = is_exact && each.buffer.bytes.exact();
    if (each.is_reserve || each.buffer.space == Space::Library) unasked += each.bytes();
  }
  std::string text = fmt::format("The buffers that are live at the peak come to {}{}.",
                                 to_string(Bytes(explanation.trees.by_owner.bytes)),
                                 is_exact ? "" : ", each at its upper bound where it has one");
  if (unasked > 0) {
    text += fmt::format(" The driver and libraries take {} of that for themselves.",
                        to_string(Bytes(unasked)));
  }
  return text;
}

}  // namespace

std::string share_text(Integer bytes, Integer whole) {
  return fmt::format("{:.1f}%", 100 * static_cast<double>(bytes) /
                                    static_cast<double>(std::max<Integer>(whole, 1)));
}

Table table_of(const Tree& tree) {
  Table table{{"Size", "Share", tree.title}};
  add_rows(*tree.root, tree.root->bytes, "", table);
  return table;
}

Section trees_section(const Result& result) {
  const advice::Explanation& explanation = *result.explanation;
  const advice::Trees& trees = explanation.trees;
  if (trees.by_owner.children.empty()) return {};
  Section section{"Where it goes",
                  {Text{sum_text(explanation)}, Tree{"By owner", &trees.by_owner},
                   Tree{"By call path", &trees.by_calls}}};
  if (!trees.by_input.children.empty())
    section.parts.emplace_back(Tree{"By what it grows with", &trees.by_input});
  return section;
}

Section arenas_section(const Result& result) {
  Section section{"Inside the large buffers", {}};
  const Integer whole = result.explanation->trees.by_owner.bytes;
  for (const advice::Holding& holding : result.explanation->holdings) {
    if (holding.parts.empty() || holding.bytes() * least_arena_share < whole ||
        section.parts.size() >= 2 * most_arenas)
      continue;
    const advice::ArenaPart& largest = holding.parts.front();
    section.parts.emplace_back(Text{fmt::format(
        "{} ({}) has {} in {} parts. The largest is {}, with {}.", holding.name(),
        place(holding.site.where), to_string(Bytes(holding.bytes())), holding.parts.size(),
        largest.name.empty() ? "what it does not hand out" : largest.label(),
        share_text(largest.bytes, holding.bytes()))});
    Table table{{"Size", "Part", "Bytes", "Used"}};
    table.is_sortable = true;
    Integer rest = holding.bytes();
    for (const advice::ArenaPart& part : at_most(most_arena_parts, holding.parts)) {
      const std::string& formula = part.growth.formula;
      table.rows.push_back({{{to_string(Bytes(part.bytes))},
                             {part.label()},
                             {formula.empty() ? to_string(part.bytes) : formula, Text::Kind::Code},
                             {part_uses_text(part)}}});
      rest -= part.bytes;
    }
    if (rest > 0) {
      table.rows.push_back({{{to_string(Bytes(rest))},
                             {fmt::format("[{} more]", holding.parts.size() - most_arena_parts)},
                             {to_string(rest), Text::Kind::Code},
                             {}}});
    }
    section.parts.emplace_back(std::move(table));
  }
  return section;
}

}  // namespace vramfit::page
