#include "driver/pipeline/routes.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/advice/holdings.h"
#include "analyzer/exec/entry/entry_error.h"
#include "analyzer/frontend/memo.h"
#include "analyzer/library/tensor_shapes.h"
#include "analyzer/models/models.h"
#include "analyzer/scaling/input_study.h"
#include "driver/pipeline/ranks.h"

namespace vramfit::pipeline {
namespace {

class TargetMeter final : public UsageMeter {
 public:
  TargetMeter(const Footprint& footprint, const Target& target) : meter_(footprint, target) {}
  void apply(const Event& event) override { meter_.apply(event); }
  [[nodiscard]] Range bytes_in_use(unsigned gpu) const override { return meter_.bytes_in_use(gpu); }
  [[nodiscard]] Range room_for(const Allocation& request) const override {
    return meter_.room_for(request);
  }

 private:
  Meter meter_;
};

ExecutionRequest request_for(const Job& job, const std::string& entry) {
  const Target& target = job.target;
  ExecutionRequest request;
  request.target = target;
  request.find_model = find_model;
  request.make_meter = [&target](const Footprint& footprint) {
    return std::make_unique<TargetMeter>(footprint, target);
  };
  request.program_name = job.name;
  request.program_file = job.file;
  request.arguments = job.run.arguments;
  request.environment = job.run.environment;
  request.budgets = job.request->budgets.times(std::max(job.run.effort, 1U));
  request.input_folder = job.run.read_inputs.value_or("");
  request.on_input_path = [&job,
                           noted = std::make_shared<std::set<FilePath>>()](const FilePath& path) {
    if (noted->insert(path).second) note_input(job.sources, path);
  };
  request.input_overlay = &job.sources.overlay;
  request.records_uses = true;
  request.records_parts = job.request->explains || job.cpu_path || !job.run.cpu_entry.empty();
  request.rank.world_size = world_size_of(job);
  if (entry != "main") request.entry = entry;
  if (!request.entry.empty()) request.arguments.emplace();
  request.choices.tensors = job.run.tensors;
  return request;
}

/// A function, and the option that named it.
struct PathEntry {
  std::string_view option;
  std::string function;
};

PathEntry cpu_entry_of(const Job& job) { return {"--cpu-entry", job.run.cpu_entry}; }
PathEntry gpu_entry_of(const Job& job) { return {"--gpu-entry", job.run.gpu_entry}; }

/// What the route does with `entry` in focus.
Footprint follow_to(const Program& program, Route route, const PathEntry& entry) {
  route.request.focus = entry.function;
  try {
    return follow(program, route);
  } catch (const EntryError& error) {
    throw InputError(fmt::format("{}: {}", entry.option, error.reason));
  }
}

bool is_reached(const Footprint& footprint) {
  return footprint.activity && !footprint.activity->focus.empty();
}

bool has_main(const Program& program) { return Executor(program, find_model).has_main(); }

/// Each entry has a budget of its own: an equal share of half a program's, down to a floor.
std::vector<Route> library_routes(const Program& program, const Job& job) {
  constexpr std::uint64_t least_share_divisor = 60;
  const std::vector<std::string> entries = Executor(program, find_model).library_entries();
  std::vector<Route> routes;
  for (const std::string& entry : entries) {
    routes.push_back(plain_route(job, entry));
    routes.back().request.budgets.steps /= std::min(2 * entries.size(), least_share_divisor);
    routes.back().request.budgets.is_rationed = true;
  }
  return routes;
}

/// Runs the program if it calls `own`, or else with `own` called in place of `other`. Failing both,
/// `own` is the entry, and its parameters take the values of `other`'s with the same names.
Route route_to(const Program& program, const Job& job, const std::string& start,
               const PathEntry& own, const PathEntry& other) {
  Route as_entry = plain_route(job, own.function);
  as_entry.request.focus = own.function;
  if (start == own.function || (start.empty() && !has_main(program))) {
    std::ignore = follow_to(program, as_entry, own);
    return as_entry;
  }
  Route route = plain_route(job, start);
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

Route plain_route(const Job& job, const std::string& entry) {
  return {entry.empty() || entry == "main" ? job.name : entry, request_for(job, entry),
          job.run.inputs};
}

Route gpu_route(const Program& program, const Job& job, const std::string& entry) {
  if (job.run.gpu_entry.empty()) return plain_route(job, entry);
  return route_to(program, job, entry, gpu_entry_of(job), cpu_entry_of(job));
}

Route with_tensors(const Program& program, Route route) {
  if (route.request.entry.empty()) return route;
  TensorShapes shapes = find_tensor_shapes(program, route.request, route.settings);
  route.request.choices.tensors = std::move(shapes.tensors);
  route.settings.merge(shapes.dimensions);
  route.copies = std::move(shapes.copies);
  return route;
}

std::vector<Route> routes_of(const Program& program, const Job& job) {
  if (!job.run.tensors.empty() && job.run.entry.empty())
    throw InputError("--tensor is for the parameters of one function: name it with --entry");
  std::vector<Route> routes;
  // Code that did not compile may have held `main`, or all the functions.
  if (job.run.entry.empty() && job.run.gpu_entry.empty() && !has_main(program)) {
    routes = library_routes(program, job);
    if (!routes.empty() || program.omissions().empty()) return routes;
    throw InputError(fmt::format(
        "the files have no `main` and no function that allocates, perhaps because of {}",
        program.omissions().front().what));
  }
  routes.push_back(gpu_route(program, job, job.run.entry));
  // A run that does not take the GPU path may still use the GPU, and that too must fit.
  Route plain = plain_route(job, job.run.entry);
  const ExecutionRequest& first = routes.front().request;
  if (job.run.gpu_entry.empty() || (first.entry == plain.request.entry && first.replaced.empty()) ||
      (job.run.entry.empty() && !has_main(program)))
    return routes;
  routes.front().name = job.run.gpu_entry;
  if (estimate(follow(program, plain), job.target).total.max != Bytes())
    routes.push_back(std::move(plain));
  return routes;
}

Footprint follow(const Program& program, const Route& route) {
  InputStudy study(program, route.request);
  if (!route.settings.empty()) study.input_names();
  return study.execute(route.settings);
}

Route cpu_route(const Program& program, const Job& job) {
  Route route = job.run.cpu_entry.empty()
                    ? plain_route(job, job.run.entry)
                    : route_to(program, job, job.run.entry, cpu_entry_of(job), gpu_entry_of(job));
  route.request.counts_host = route.request.records_parts = true;
  return route;
}

advice::CpuPath follow_cpu_path(const Program& program, const Job& job, const Route& route) {
  return advice::cpu_path_of(job.run.cpu_entry.empty() ? route.name : job.run.cpu_entry,
                             follow(program, route), job.target);
}

std::shared_ptr<const advice::CpuPath> analyse_cpu_path(const Program& program, const Job& job) {
  return std::make_shared<const advice::CpuPath>(
      follow_cpu_path(program, job, cpu_route(program, job)));
}

}  // namespace vramfit::pipeline
