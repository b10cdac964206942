#include "driver/pipeline/routes.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/advice/holdings.h"
#include "analyzer/models/models.h"
#include "analyzer/scaling/input_study.h"
#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

/// A function, and the option that named it.
struct PathEntry {
  std::string_view option;
  std::string function;
};

PathEntry cpu_entry_of(const Scenario& scenario) { return {"--cpu-entry", scenario.cpu_entry}; }
PathEntry gpu_entry_of(const Scenario& scenario) { return {"--gpu-entry", scenario.gpu_entry}; }

/// What the route does with `entry` in focus.
Footprint follow_to(const Program& program, Route route, const PathEntry& entry) {
  route.request.focus = entry.function;
  try {
    return follow(program, route);
  } catch (const InputError& error) {
    constexpr std::string_view usual = "--entry";
    const std::string_view message = error.what();
    if (!message.starts_with(usual)) throw;
    throw InputError(fmt::format("{}{}", entry.option, message.substr(usual.size())));
  }
}

bool is_reached(const Footprint& footprint) {
  return footprint.activity && !footprint.activity->focus.empty();
}

bool has_main(const Program& program) { return Executor(program, find_model).has_main(); }

/// As the program reaches `own`; else in the place of `other`; else as an entry, whose parameters
/// get the values of those of `other` that have their names.
Route route_to(const Program& program, const Scenario& scenario, const std::string& start,
               const PathEntry& own, const PathEntry& other) {
  Route as_entry = plain_route(scenario, own.function);
  as_entry.request.focus = own.function;
  if (start == own.function || (start.empty() && !has_main(program))) {
    std::ignore = follow_to(program, as_entry, own);
    return as_entry;
  }
  Route route = plain_route(scenario, start);
  route.request.focus = own.function;
  if (is_reached(follow_to(program, route, own))) return route;
  if (other.function.empty()) return as_entry;
  const Footprint others = follow_to(program, route, other);
  if (!is_reached(others)) return as_entry;
  route.request.replaced = other.function;
  if (is_reached(follow(program, route))) return route;
  for (const auto& [name, value] : others.activity->focus_arguments) {
    if (value >= 0) as_entry.settings.try_emplace(name, value);
  }
  return as_entry;
}

}  // namespace

Route plain_route(const Scenario& scenario, const std::string& entry) {
  return {entry.empty() || entry == "main" ? scenario.name : entry, request_for(scenario, entry),
          scenario.settings};
}

Route gpu_route(const Program& program, const Scenario& scenario, const std::string& entry) {
  if (scenario.gpu_entry.empty()) return plain_route(scenario, entry);
  return route_to(program, scenario, entry, gpu_entry_of(scenario), cpu_entry_of(scenario));
}

std::vector<Route> routes_of(const Program& program, const Scenario& scenario) {
  std::vector<Route> routes;
  if (scenario.entry.empty() && scenario.gpu_entry.empty()) {
    for (const std::string& entry : Executor(program, find_model).library_entries())
      routes.push_back(plain_route(scenario, entry));
  }
  if (routes.empty()) routes.push_back(gpu_route(program, scenario, scenario.entry));
  // A run that does not take the GPU path may still use the GPU, and that too must fit.
  Route plain = plain_route(scenario, scenario.entry);
  const ExecutionRequest& first = routes.front().request;
  if (scenario.gpu_entry.empty() ||
      (first.entry == plain.request.entry && first.replaced.empty()) ||
      (scenario.entry.empty() && !has_main(program)))
    return routes;
  routes.front().name = scenario.gpu_entry;
  if (estimate(follow(program, plain), scenario.target).total.max != Bytes())
    routes.push_back(std::move(plain));
  return routes;
}

Footprint follow(const Program& program, const Route& route) {
  InputStudy study(program, route.request);
  if (!route.settings.empty()) study.input_names();
  return study.execute(route.settings);
}

std::shared_ptr<const bloat::CpuPath> analyse_cpu_path(const Program& program,
                                                       const Scenario& scenario) {
  Route route = scenario.cpu_entry.empty()
                    ? plain_route(scenario, scenario.entry)
                    : route_to(program, scenario, scenario.entry, cpu_entry_of(scenario),
                               gpu_entry_of(scenario));
  route.request.counts_host = true;
  return std::make_shared<const bloat::CpuPath>(
      bloat::cpu_path_of(scenario.cpu_entry.empty() ? route.name : scenario.cpu_entry,
                         follow(program, route), scenario.target));
}

}  // namespace vramfit
