#include <fmt/color.h>
#include <fmt/format.h>

#include "report/page/page.h"
#include "report/text/text_layout.h"

namespace vramfit {
namespace {

constexpr std::string_view indent = "  ";

std::string part_text(const page::Text& text) { return paragraph(text.text, indent); }

std::string part_text(const page::List& list) {
  std::string text;
  for (const page::Text& item : list) text += fmt::format("{}- {}\n", indent, printable(item.text));
  return text;
}

std::string part_text(const page::Table& source) {
  std::vector<Row> rows;
  if (!source.rows.empty() && !source.columns.back().empty()) rows.push_back(source.columns);
  for (const page::Table::Row& row : source.rows) {
    Row& cells = rows.emplace_back();
    for (const page::Text& cell : row.cells) cells.push_back(cell.text);
    if (cells.back().empty()) cells.pop_back();
    for (const page::Text& detail : row.details)
      rows.emplace_back(row.cells.size()).back() = "  " + detail.text;
  }
  return table(rows, indent, source.numbers);
}

std::string part_text(const page::Figure& figure) { return part_text(figure.instead); }

std::string part_text(const page::Tree& tree) { return part_text(table_of(tree)); }

}  // namespace

std::string report_to_text(std::span<const Result> results, const TextStyle& style) {
  const auto heading = [&](const std::string& words) {
    return (style.colour ? fmt::format(fmt::emphasis::bold, "{}", printable(words))
                         : printable(words)) +
           '\n';
  };
  std::string text;
  for (const Result& result : results) {
    const page::Page page = page::page_of(result, style);
    text += (text.empty() ? "" : "\n\n") + heading(page.title + ": " + page.headline);
    for (const page::Text& line : page.summary) text += part_text(line);
    for (const page::Section& section : page.sections) {
      text += '\n' + heading(section.title);
      for (const page::Part& part : section.parts) {
        const std::string more = std::visit([](const auto& each) { return part_text(each); }, part);
        text += (more.empty() || &part == section.parts.data() ? "" : "\n") + more;
      }
    }
  }
  return text;
}

}  // namespace vramfit
