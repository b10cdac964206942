#include "report/result/json_values.h"

#include "analyzer/plan/plan_json.h"

namespace vramfit {

Json bounds(const ByteBounds& bytes) { return plan::to_json(bytes); }

Json number(std::optional<Integer> value) {
  if (!value) return {};
  return *value < 0 ? Json(static_cast<std::int64_t>(*value))
                    : Json(static_cast<std::uint64_t>(*value));
}

Json located(Json object, const Location& where) { return plan::located(std::move(object), where); }

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string json_text(const Json& root) {
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace vramfit
