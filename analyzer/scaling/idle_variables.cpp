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

/// The sizes that the events ask for, in order, and the spaces.
std::pair<std::vector<Expr>, std::vector<Space>> requests_in(const Events& events,
                                                             const Footprint& footprint) {
  std::pair<std::vector<Expr>, std::vector<Space>> requests;
  for_each_of<Allocate>(events, [&](const Allocate& request) {
    requests.first.push_back(footprint.allocations[request.id].bytes);
    requests.second.push_back(footprint.allocations[request.id].space);
  });
  return requests;
}

std::set<std::string> variables_that_choose_space(const Footprint& footprint) {
  std::set<std::string> choosing;
  std::set<std::string> sizing;
  const auto add = [&](const Expr& expr, std::set<std::string>& names) {
    for (const Expr& symbol : symbols_of(expr)) {
      const ValueOrigin& origin = footprint.causes[symbol.symbol().cause].origin;
      if (const auto* variable = std::get_if<origins::Environment>(&origin))
        names.insert(variable->name);
    }
  };
  for_each_event(footprint.events, [&](const Event& event) {
    if (const auto* request = std::get_if<Allocate>(&event)) {
      add(footprint.allocations[request->id].bytes, sizing);
    } else if (const auto* loop = std::get_if<Loop>(&event)) {
      add(loop->trips, sizing);
    } else if (const auto* branch = std::get_if<Branch>(&event)) {
      std::set<std::string> names;
      add(branch->condition, names);
      if (names.empty()) return;
      const auto [sizes, spaces] = requests_in(branch->if_true, footprint);
      const auto [other_sizes, other_spaces] = requests_in(branch->if_false, footprint);
      if (sizes != other_sizes || spaces != other_spaces)
        (sizes == other_sizes ? choosing : sizing).merge(names);
    }
  });
  std::erase_if(choosing, [&](const std::string& name) { return sizing.contains(name); });
  return choosing;
}

}  // namespace

std::optional<Execution> unset_choices_of_space(Executor& executor, ExecutionRequest& request,
                                                const Footprint& open) {
  if (request.is_library() || request.target.ranks) return std::nullopt;
  std::set<std::string> names = variables_that_choose_space(open);
  if (names.empty()) return std::nullopt;
  ExecutionRequest plain = request;
  plain.choices.unset_variables.merge(names);
  Execution execution = executor.run(plain);
  if (!is_whole(execution)) return std::nullopt;
  request = std::move(plain);
  return execution;
}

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
