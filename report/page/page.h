#pragma once

// The full report of one result, before it is given a format. `page_of` decides what is said, as
// sections of text, lists, tables and figures. full_text.cpp, full_markdown.cpp and full_html.cpp
// decide only how it looks, and do all the escaping. So a new section shows in all three formats:
//
//   Section cards_section(const Result& result) {
//     Table table{{"Card", "Fits"}};
//     table.rows.push_back({{{"h100"}, {"yes"}}});
//     return {"Cards", {std::move(table)}};
//   }

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "report/result/report.h"

namespace vramfit::advice {
struct Node;
}

namespace vramfit::page {

struct Text {
  enum class Kind : std::uint8_t {
    Message,  ///< Backquotes enclose code.
    Plain,
    Code,
  };
  std::string text;
  Kind kind = Kind::Message;
};

struct Table {
  struct Row {
    std::vector<Text> cells;
    std::vector<Text> details{};  ///< Lines under its last cell.
  };
  std::vector<std::string> columns;
  std::size_t numbers = 0;  ///< The column that is aligned to the right.
  std::vector<Row> rows{};
  bool is_sortable = false;  ///< The order of its rows says nothing that their cells do not.
  std::size_t sums = 0;      ///< How many of its last rows then stay where they are.
};

struct Figure {
  std::function<std::string()> draw;  ///< Gives HTML.
  Table instead;                      ///< For formats without pictures. It may have no rows.
};

struct Tree {
  std::string title;
  const advice::Node* root = nullptr;
};

using List = std::vector<Text>;
using Part = std::variant<Text, List, Table, Figure, Tree>;

struct Section {
  std::string title;
  std::vector<Part> parts;
};

struct Page {
  std::string title;
  Verdict verdict = Verdict::Unknown;
  std::string headline;
  List summary;
  std::vector<Section> sections;
};

/// The page refers to `result`.
Page page_of(const Result& result, const TextStyle& style);

// In page_bloat.cpp. A section without parts is left out.
Section comparison_section(const Result& result);
Section savings_section(const Result& result);
Section timeline_section(const Result& result);
Section curves_section(const Result& result);

// In page_trees.cpp.
Section trees_section(const Result& result);
Section arenas_section(const Result& result);
/// For formats without folds.
Table table_of(const Tree& tree);
/// "12.5%".
std::string share_text(Integer bytes, Integer whole);

/// For a column that is headed "Fits".
std::string fits_text(Verdict verdict);

}  // namespace vramfit::page
