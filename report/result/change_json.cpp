#include "report/result/json_values.h"
#include "report/result/review.h"
#include "report/result/stored_results.h"

namespace vramfit {
namespace {

/// Bounds on the head's bytes less the base's. Either is null where a side has no upper bound.
Json difference(const ByteBounds& before, const ByteBounds& after) {
  const auto less = [](std::optional<Bytes> left, std::optional<Bytes> right) {
    if (!left || !right) return Json();
    return number(std::max<Integer>(Integer{left->count()} - right->count(), INT64_MIN));
  };
  Json object;
  object["min"] = less(after.min, before.max);
  object["max"] = less(after.max, before.min);
  return object;
}

Json figures_json(const ProgramOutline& program) {
  Json object;
  object["name"] = program.name;
  object["verdict"] = to_string(program.verdict);
  object["scenario"] = text_or_null(program.scenario);
  object["failure"] = text_or_null(program.failure);
  object["target"]["device"] = program.device;
  object["inputs"] = list(program.inputs, [](const InputSummary& input) {
    Json each;
    each["name"] = input.name;
    each["origin"] = input.origin;
    each["largest_fit"] = input.largest_fit ? number(input.largest_fit->value) : Json();
    return each;
  });
  for (std::size_t i = 0; i < peak_kinds.size(); ++i) {
    const PeakOutline& peak = program.peaks[i];
    Json& each = object["peak"][peak_kinds[i].first] = bounds(peak.bytes);
    if (!peak.formula.empty()) each["formula"] = peak.formula.text;
  }
  object["total"]["device"] = bounds(program.total);
  return object;
}

const char* status(bool in_base, bool in_head) {
  if (in_base && in_head) return "changed";
  return in_head ? "added" : "removed";
}

Json site_change_json(const SiteChange& change) {
  const SiteOutline& site = change.head ? *change.head : *change.base;
  Json object;
  object["name"] = site.name;
  object["status"] = status(change.base.has_value(), change.head.has_value());
  object["base"] = change.base ? site_json(*change.base) : Json();
  object["head"] = change.head ? site_json(*change.head) : Json();
  return located(std::move(object), site.where);
}

Json change_json(const ProgramReview& program) {
  const bool same = program.summary.empty() && program.sites.empty();
  Json object;
  object["status"] = same ? "unchanged" : status(program.base.has_value(), true);
  object["summary"] = program.summary;
  object["base"] = program.base ? figures_json(*program.base) : Json();
  object["difference"] = Json();
  for (std::size_t i = 0; program.base && i < peak_kinds.size(); ++i) {
    object["difference"][peak_kinds[i].first] =
        difference(program.base->peaks[i].bytes, program.head->peaks[i].bytes);
  }
  object["sites"] = list(program.sites, site_change_json);
  object["resolved"] = list(program.resolved, finding_json);
  return object;
}

Json base_json(const Review& review) {
  Json base;
  base["name"] = review.base;
  base["commit"] = text_or_null(review.commit);
  base["notes"] = review.notes;
  base["removed"] = Json::array();
  for (const ProgramReview& program : review.programs) {
    if (!program.head) base["removed"].push_back(figures_json(*program.base));
  }
  return base;
}

}  // namespace

std::string to_json(std::span<const Result> results, const Review& review) {
  ResultDocument document = document_of(results);
  for (std::size_t i = 0; i < results.size(); ++i)
    document.programs[i].others["change"] = change_json(review.programs.at(i));
  document.others["base"] = base_json(review);
  return to_json(std::move(document));
}

std::string changes_to_json(const Review& review) {
  Json programs = Json::array();
  for (const ProgramReview& program : review.programs) {
    if (!program.head) continue;
    Json& object = programs.emplace_back(figures_json(*program.head));
    object["findings"] = list(program.head->findings, finding_json);
    object["change"] = change_json(program);
  }
  return json_document({{"programs", std::move(programs)}, {"base", base_json(review)}});
}

}  // namespace vramfit
