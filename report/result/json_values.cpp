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

Json finding_json(const Finding& finding) {
  Json object =
      located({{"rule", finding.rule}, {"severity", to_string(finding.severity)}}, finding.where);
  object["message"] = finding.message;
  object["related"] = list(finding.related, [](const Related& related) {
    return located({{"message", related.message}}, related.where);
  });
  object["notes"] = finding.notes;
  object["help"] = finding.help;
  if (!finding.fingerprint.empty()) object["fingerprint"] = finding.fingerprint;
  if (finding.is_new) object["new"] = *finding.is_new;
  if (finding.confirmation != Confirmation::None) {
    constexpr std::array names{"", "confirmed", "refuted", "not checked"};
    object["verified"] = names.at(static_cast<unsigned>(finding.confirmation));
  }
  return object;
}

Json site_json(const SiteOutline& site) {
  Json object;
  object["name"] = site.name;
  object["call"] = site.call;
  object["space"] = site.space;
  object["size"] = site.size;
  object["function"] = site.function;
  object["callers"] = site.callers;
  object["request"] = site.request ? bounds(*site.request) : Json();
  object["at_peak"] = site.at_peak ? bounds(*site.at_peak) : Json();
  object["formula"] = site.formula.empty() ? Json() : Json(site.formula);
  return located(std::move(object), site.where);
}

std::string json_text(const Json& root) {
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace vramfit
