#include "analyzer/scaling/idle_variables.h"

#include "analyzer/estimate/estimate.h"
#include "analyzer/footprint/event_walk.h"

namespace vramfit {
namespace {

/// A switch, a mode and a count.
constexpr std::array tried_values{"1", "2", "64"};
/// Each execution may get further, and read more variables.
constexpr int most_rounds = 3;

/// Returns whether any is new.
bool add_numeric_variables(const InputBook& book, std::set<std::string>& names) {
  const std::size_t before = names.size();
  for (const KnownInput& input : book.inputs) {
    const auto* variable = std::get_if<origins::Environment>(&input.origin);
    // A runtime's own settings, such as the size of a team, have a value even where they are unset.
    if (variable != nullptr && input.range.low <= 0) names.insert(variable->name);
  }
  return names.size() > before;
}

bool is_whole(const Execution& execution) {
  return execution.succeeds && !has_any<Gap>(execution.footprint.events);
}

/// Those of the requests, and then that of the peak, which shows how often they are made.
std::vector<Range> sizes_of(const Footprint& footprint, const Target& target) {
  std::vector<Range> sizes;
  for_each_of<Allocate>(footprint.events, [&](const Allocate& request) {
    sizes.push_back(footprint.allocations[request.id].bytes.range());
  });
  const ByteBounds peak = estimate(footprint, target).device.bytes;
  sizes.push_back({peak.min.count(), peak.max ? Integer{peak.max->count()} : unbounded});
  return sizes;
}

bool is_idle(Executor& executor, ExecutionRequest request, const std::string& name,
             const std::vector<Range>& usual) {
  request.records_uses = false;
  bool is_accepted = false;
  for (const char* value : tried_values) {
    request.environment[name] = value;
    const Execution execution = executor.run(request);
    if (!execution.succeeds) continue;
    if (!is_whole(execution) || sizes_of(execution.footprint, request.target) != usual)
      return false;
    is_accepted = true;
  }
  return is_accepted;
}

}  // namespace

std::optional<Execution> unset_idle_variables(Executor& executor, ExecutionRequest& request,
                                              const Footprint& lost) {
  if (request.is_library() || request.target.ranks || !has_any<Gap>(lost.events))
    return std::nullopt;
  ExecutionRequest plain = request;
  std::set<std::string>& unset = plain.choices.unset_variables;
  Execution execution;
  for (int round = 0; !is_whole(execution); ++round) {
    if (round == most_rounds || !add_numeric_variables(executor.book(), unset)) return std::nullopt;
    execution = executor.run(plain);
  }
  if (execution.steps * tried_values.size() * unset.size() > 2 * request.budgets.steps)
    return std::nullopt;
  const std::vector<Range> usual = sizes_of(execution.footprint, request.target);
  std::set<std::string> idle = unset;
  std::erase_if(idle, [&](const auto& name) { return !is_idle(executor, plain, name, usual); });
  if (idle.empty()) return std::nullopt;
  if (std::exchange(unset, idle) != idle) execution = executor.run(plain);
  if (!is_whole(execution)) return std::nullopt;
  request = std::move(plain);
  return execution;
}

}  // namespace vramfit
