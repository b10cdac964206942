#include <fmt/format.h>

#include "analyzer/advice/trees.h"
#include "embedded/report_style.h"
#include "report/page/page.h"
#include "report/text/text_layout.h"

namespace vramfit {
namespace {

/// Backquotes enclose code.
std::string html_message(std::string_view message) {
  const std::size_t open = message.find('`');
  const std::size_t close = open == std::string_view::npos ? open : message.find('`', open + 1);
  if (close == std::string_view::npos) return html_text(message);
  return html_text(message.substr(0, open)) + "<code>" +
         html_text(message.substr(open + 1, close - open - 1)) + "</code>" +
         html_message(message.substr(close + 1));
}

std::string html_of(const page::Text& text) {
  if (text.kind == page::Text::Kind::Message) return html_message(text.text);
  return text.kind == page::Text::Kind::Code ? "<code>" + html_text(text.text) + "</code>"
                                             : html_text(text.text);
}

std::string part_html(const page::Text& text) { return "<p>" + html_of(text) + "</p>\n"; }

std::string part_html(const page::List& list) {
  std::string html = "<ul>\n";
  for (const page::Text& item : list) html += "<li>" + html_of(item) + "</li>\n";
  return html + "</ul>\n";
}

std::string part_html(const page::Table& table) {
  const auto look = [&](std::size_t column) {
    return column == table.numbers ? " class='number'" : "";
  };
  std::string html =
      fmt::format("<div class='table'><table{}>\n", table.is_sortable ? " class='sortable'" : "");
  if (!table.columns.back().empty()) {
    html += "<thead><tr>";
    for (std::size_t i = 0; i < table.columns.size(); ++i)
      html += fmt::format("<th{}>{}</th>", look(i), html_text(table.columns[i]));
    html += "</tr></thead>\n";
  }
  for (const page::Table::Row& row : table.rows) {
    html += &row == table.rows.data() + table.rows.size() - table.sums ? "<tfoot><tr>" : "<tr>";
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      html += fmt::format("<td{}>{}", look(i), html_of(row.cells[i]));
      for (const page::Text& detail : row.details) {
        if (i + 1 == row.cells.size()) html += "<div>" + html_of(detail) + "</div>";
      }
      html += "</td>";
    }
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string part_html(const page::Figure& figure) {
  return "<figure>" + figure.draw() + "</figure>\n";
}

/// Each bar lies under its parent's, as in a flame graph, and has its label beside it.
std::string nodes_html(const advice::Node& parent, Integer whole, Integer start, unsigned depth) {
  constexpr Integer least_open_share = 4;
  constexpr unsigned colours = 10;
  std::string html;
  for (const advice::Node& node : parent.children) {
    const std::string row = fmt::format(
        " class='node' style='--depth:{}'><span><i class='c{}' style='margin-left:{};width:{}'></i>"
        "</span><span class='number'>{}</span><span class='number'>{}</span><span>{}{} "
        "<small>{}</small></span>",
        depth, depth % colours, page::share_text(start, whole), page::share_text(node.bytes, whole),
        to_string(Bytes(node.bytes)), page::share_text(node.bytes, whole), html_message(node.name),
        node.formula.empty() ? "" : " <small>" + html_text(node.formula) + " bytes</small>",
        html_text(place(node.where)));
    html += node.children.empty()
                ? fmt::format("<li><div{}</div></li>\n", row)
                : fmt::format("<li><details{}><summary{}</summary><ul>\n{}</ul></details></li>\n",
                              node.bytes * least_open_share >= whole ? " open" : "", row,
                              nodes_html(node, whole, start, depth + 1));
    start += node.bytes;
  }
  return html;
}

std::string part_html(const page::Tree& tree) {
  return fmt::format("<h3>{}</h3>\n<ul class='tree'>\n{}</ul>\n", html_text(tree.title),
                     nodes_html(*tree.root, tree.root->bytes, 0, 0));
}

/// The page's policy lets only the script with this hash run.
std::string script_hash() {
  constexpr std::string_view hex = VRAMFIT_SCRIPT_SHA256;
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string base64;
  for (std::size_t i = 0; i < hex.size(); i += 3) {
    const std::string three = (std::string(hex.substr(i, 3)) + "00").substr(0, 3);
    const unsigned long bits = std::stoul(three, nullptr, 16);
    base64 += {digits[bits / 64], digits[bits % 64]};
  }
  base64.back() = '=';
  return base64;
}

std::string heading_html(const page::Page& page) {
  return fmt::format("{}: <span>{}</span>", html_text(page.title), html_text(page.headline));
}

std::string article_html(const page::Page& page, std::size_t number) {
  std::string html = fmt::format("<article id='result{}'>\n<header class='{}'><h1>{}</h1>\n",
                                 number, to_string(page.verdict), heading_html(page));
  for (const page::Text& line : page.summary) html += part_html(line);
  html += "</header>\n";
  for (const page::Section& section : page.sections) {
    html += "<details open><summary><h2>" + html_text(section.title) + "</h2></summary>\n";
    for (const page::Part& part : section.parts)
      html += std::visit([](const auto& each) { return part_html(each); }, part);
    html += "</details>\n";
  }
  return html + "</article>\n";
}

}  // namespace

std::string report_to_html(std::span<const Result> results, const TextStyle& style) {
  std::string contents;
  std::string articles;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const page::Page page = page::page_of(results[i], style);
    contents += fmt::format("<li class='{}'><a href='#result{}'>{}</a></li>\n",
                            to_string(page.verdict), i + 1, heading_html(page));
    articles += article_html(page, i + 1);
  }
  if (results.empty()) articles = "<p>No program was analysed.</p>\n";
  return fmt::format(
      "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
      "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src "
      "'unsafe-inline'; script-src 'sha256-{}'\">\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
      "<title>vramfit: {}</title>\n<style>\n{}</style>\n</head>\n<body>\n"
      "<div id='tools' hidden><input type='search' placeholder='Filter by name or place' "
      "aria-label='Filter'><button name='unfold'>Unfold all</button><button name='fold'>Fold all"
      "</button></div>\n{}{}<script>{}</script>\n</body>\n</html>\n",
      script_hash(),
      results.size() == 1 ? html_text(results.front().name)
                          : fmt::format("{} results", results.size()),
      embedded::report_style()[0].content,
      results.size() > 1 ? "<nav><ul>\n" + contents + "</ul></nav>\n" : "", articles,
      embedded::report_style()[1].content);
}

}  // namespace vramfit
