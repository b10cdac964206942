#include "analyzer/support/lists.h"
#include "report/result/review.h"
#include "report/result/stored_results.h"

namespace vramfit {
namespace {

/// Bounds on the head's bytes less the base's. Either is null where a side has no upper bound.
Json difference(const ByteBounds& before, const ByteBounds& after) {
  const auto less = [](std::optional<Bytes> left, std::optional<Bytes> right) {
    if (!left || !right) return Json();
    return json_of(std::max<Integer>(Integer{left->count()} - right->count(), INT64_MIN));
  };
  return {{"min", less(after.min, before.max)}, {"max", less(after.max, before.min)}};
}

Json figures_json(const ProgramSummary& program) {
  const auto input_json = [](const InputSummary& input) -> Json {
    return {{"name", input.name},
            {"origin", input.origin},
            {"largest_fit", input.largest_fit ? json_of(input.largest_fit->value) : Json()}};
  };
  Json object{{"name", program.name},
              {"verdict", to_string(program.verdict)},
              {"scenario", text_or_null(program.scenario)},
              {"failure", text_or_null(program.failure)},
              {"target", {{"device", program.device}}},
              {"inputs", mapped(program.inputs, input_json)}};
  for (std::size_t i = 0; i < peak_kinds.size(); ++i)
    object["peak"][peak_kinds[i].first] = json_of(program.peaks[i]);
  object["total"]["device"] = json_of(program.total);
  return object;
}

const char* status(bool in_base, bool in_head) {
  if (in_base && in_head) return "changed";
  return in_head ? "added" : "removed";
}

Json site_change_json(const SiteChange& change) {
  const SiteSummary& site = change.head ? *change.head : *change.base;
  return located({{"name", site.name},
                  {"status", status(change.base.has_value(), change.head.has_value())},
                  {"base", json_of(change.base)},
                  {"head", json_of(change.head)}},
                 site.where);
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
  object["sites"] = mapped(program.sites, site_change_json);
  object["resolved"] = json_of(program.resolved);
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
    object["findings"] = json_of(program.head->findings);
    object["change"] = change_json(program);
  }
  return json_document({{"programs", std::move(programs)},
                        {"vramfit", VRAMFIT_VERSION},
                        {"base", base_json(review)}});
}

}  // namespace vramfit
