#pragma once

#include "analyzer/support/json_file.h"
#include "report/result/report.h"

// What the formats that are written in JSON share.
namespace vramfit {

template <class Items, class Convert>
Json list(const Items& items, const Convert& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json bounds(const ByteBounds& bytes);
/// Of 64 bits at most, as every input is.
Json number(std::optional<Integer> value);
/// `object` with `file`, `line` and `column`.
Json located(Json object, const Location& where);
Json text_or_null(const std::string& text);
/// Source files and their names need not be UTF-8, so it replaces what is not.
std::string json_text(const Json& root);

}  // namespace vramfit
