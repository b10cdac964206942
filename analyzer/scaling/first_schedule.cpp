#include "analyzer/scaling/first_schedule.h"

#include "analyzer/estimate/estimate.h"
#include "analyzer/footprint/event_walk.h"

namespace vramfit {
namespace {

void join_at_once(Events& events) {
  Events joined;
  for (Event& event : events) {
    for_each_body(event, join_at_once);
    const auto* thread = std::get_if<Thread>(&joined.emplace_back(std::move(event)));
    if (thread != nullptr) joined.emplace_back(Join{thread->id});
  }
  events = std::move(joined);
}

}  // namespace

std::optional<Execution> first_schedule(Executor& executor, ExecutionRequest request,
                                        const Execution& lost) {
  if (!lost.has_races || request.is_library() || request.target.ranks) return std::nullopt;
  const ByteBounds known = estimate(lost.footprint, request.target).device.bytes;
  if (known.max) return std::nullopt;
  request.ends_at_race = true;
  Execution execution = executor.run(request);
  join_at_once(execution.footprint.events);
  const ByteBounds seen = estimate(execution.footprint, request.target).device.bytes;
  // It says less of the rest of the run, which a few more bytes are not worth.
  if (seen.max || seen.min.count() / 2 <= known.min.count()) return std::nullopt;
  execution.footprint.assumptions.emplace_back(
      "the lower bound is for a run in which each thread goes first when it is started");
  return execution;
}

}  // namespace vramfit
