#include <fmt/format.h>

#include "report/page/page.h"
#include "report/review/markdown_text.h"

namespace vramfit {
namespace {

std::string markdown_of(const page::Text& text) {
  if (text.kind == page::Text::Kind::Message) return markdown_message(text.text);
  return text.kind == page::Text::Kind::Code ? markdown_code(text.text) : markdown_text(text.text);
}

std::string part_markdown(const page::Text& text) { return markdown_of(text) + "\n\n"; }

std::string part_markdown(const page::List& list) {
  std::string markdown;
  for (const page::Text& item : list) markdown += "- " + markdown_of(item) + '\n';
  return markdown + '\n';
}

std::string part_markdown(const page::Table& table) {
  if (table.rows.empty()) return "";
  std::string markdown = "|";
  std::string rule = "|";
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    markdown += fmt::format(" {} |", markdown_text(table.columns[i]));
    rule += i == table.numbers ? "--:|" : "---|";
  }
  markdown += '\n' + rule + '\n';
  for (const page::Table::Row& row : table.rows) {
    for (const page::Text& cell : row.cells)
      markdown += fmt::format("{}| {}", &cell == row.cells.data() ? "" : " ", markdown_of(cell));
    for (const page::Text& detail : row.details) markdown += "<br>" + markdown_of(detail);
    markdown += " |\n";
  }
  return markdown + '\n';
}

std::string part_markdown(const page::Figure& figure) { return part_markdown(figure.instead); }

std::string part_markdown(const page::Tree& tree) { return part_markdown(table_of(tree)); }

}  // namespace

std::string report_to_markdown(std::span<const Result> results, const TextStyle& style) {
  std::string markdown;
  for (const Result& result : results) {
    const page::Page page = page::page_of(result, style);
    markdown +=
        fmt::format("# {}: {}\n\n", markdown_text(page.title), markdown_text(page.headline));
    for (const page::Text& line : page.summary) markdown += part_markdown(line);
    for (const page::Section& section : page.sections) {
      markdown += "## " + markdown_text(section.title) + "\n\n";
      for (const page::Part& part : section.parts)
        markdown += std::visit([](const auto& each) { return part_markdown(each); }, part);
    }
  }
  if (!markdown.empty()) markdown.pop_back();
  return markdown;
}

}  // namespace vramfit
