#include "analyzer/scaling/bare_run.h"

#include <fmt/format.h>

#include "analyzer/footprint/event_walk.h"

namespace vramfit {

std::optional<Execution> bare_run(Executor& executor, ExecutionRequest request,
                                  const Footprint& lost) {
  if (request.is_library() || request.choices.rest != InputChoices::Rest::Open ||
      has_any<Allocate>(lost.events) || !has_any<Gap>(lost.events))
    return std::nullopt;
  std::map<std::string, const Cause*> open;
  for (const Cause& cause : lost.causes) {
    if (std::holds_alternative<origins::Environment>(cause.origin))
      open.emplace(to_string(cause.origin), &cause);
  }
  if (open.empty()) return std::nullopt;
  std::string settings;
  request.choices.rest = InputChoices::Rest::Absent;
  for (const KnownInput& input : executor.book().inputs) {
    if (std::holds_alternative<origins::Environment>(input.origin) && input.range.low > 0 &&
        request.choices.fixed.emplace(input.name, input.range.low).second)
      settings += fmt::format(" and {} = {}", to_string(input.origin), input.range.low);
  }
  Execution execution = executor.run(std::move(request));
  Footprint& footprint = execution.footprint;
  if (!has_any<Allocate>(footprint.events)) return std::nullopt;
  // Other runs may get further.
  footprint.early_exit.reset();
  footprint.assumptions.push_back(fmt::format(
      "the lower bound is for a run with an empty environment{}; --env gives a value", settings));
  for (const auto& [name, cause] : open) {
    footprint.events.emplace_back(Gap{static_cast<CauseId>(footprint.causes.size())});
    footprint.causes.push_back(*cause);
    footprint.causes.back().site = footprint.sites.size();
    footprint.sites.push_back(lost.sites[cause->site]);
  }
  return execution;
}

}  // namespace vramfit
