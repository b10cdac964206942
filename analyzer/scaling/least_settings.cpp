#include "analyzer/scaling/least_settings.h"

#include <fmt/format.h>

#include "analyzer/footprint/event_walk.h"

namespace vramfit {
namespace {

template <class Kind>
bool has_event(const Footprint& footprint) {
  bool has = false;
  for_each_of<Kind>(footprint.events, [&](const Kind&) { has = true; });
  return has;
}

}  // namespace

std::optional<Execution> with_least_settings(Executor& executor, ExecutionRequest request,
                                             const Footprint& lost) {
  if (request.is_library() || has_event<Allocate>(lost) || !has_event<Gap>(lost))
    return std::nullopt;
  std::vector<KnownInput> settings;
  for (const KnownInput& input : executor.book().inputs) {
    if (std::holds_alternative<origins::Environment>(input.origin) && input.range.low > 0 &&
        request.choices.fixed.emplace(input.name, input.range.low).second)
      settings.push_back(input);
  }
  if (settings.empty()) return std::nullopt;
  Execution execution = executor.run(std::move(request));
  Footprint& footprint = execution.footprint;
  if (!has_event<Allocate>(footprint)) return std::nullopt;
  for (const KnownInput& input : settings) {
    const std::string variable = to_string(input.origin);
    footprint.assumptions.push_back(fmt::format(
        "the lower bound is for a {} of {}; --env gives a value", variable, input.range.low));
    footprint.events.emplace_back(Gap{static_cast<CauseId>(footprint.causes.size())});
    footprint.causes.push_back({Cause::Kind::Environment,
                                static_cast<SiteId>(footprint.sites.size()), variable,
                                input.origin});
    footprint.sites.emplace_back().where = input.where;
  }
  return execution;
}

}  // namespace vramfit
