#include "driver/pipeline/selection_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/models/models.h"
#include "analyzer/support/input_error.h"
#include "analyzer/support/nearest_name.h"

namespace vramfit::pipeline {
namespace {

namespace fs = std::filesystem;
using project::Candidate;
using project::NamedScenario;
using project::UnitId;
using project::UnitIds;

SourceCommand guessed_command(const FilePath& file, const Selection& selection) {
  const auto found = selection.units.find(real_path(file));
  return {file, found != selection.units.end() ? found->second.flags : std::vector<std::string>()};
}

/// A scenario's files are analysed as it says, and in no other way.
std::vector<project::Unit> guessed_units(const Request& request) {
  std::vector<project::Unit> units;
  for (const auto& [file, command] : request.selection.units) {
    const auto lists_it = [&](const NamedScenario& scenario) {
      return std::ranges::count(scenario.files, file) != 0;
    };
    const bool is_listed = std::ranges::any_of(request.configuration.scenarios, lists_it);
    if (!is_listed) units.push_back({{shown(file), command.flags}, file});
  }
  return units;
}

bool names_several_devices(const Request& request) {
  const auto has_several = [](const project::MachineSettings& machine) {
    return machine.devices.size() > 1;
  };
  return has_several(request.run.machine) || has_several(request.configuration.machine) ||
         std::ranges::any_of(request.configuration.scenarios, [&](const NamedScenario& scenario) {
           return has_several(scenario.run.machine);
         });
}

CompileRequest without_overlay(CompileRequest sources) {
  sources.overlay.clear();
  return sources;
}

bool is_named(const Candidate& candidate, const std::string& name) {
  return !name.empty() && (candidate.name == name || candidate.file.filename() == name);
}

}  // namespace

std::optional<FilePath> database_for(const Request& request) {
  if (request.selection.database || !request.selection.searches_project)
    return request.selection.database;
  if (request.configuration.database) {
    // A fresh checkout has no build folder yet, and named files can do without.
    const FilePath& place = *request.configuration.database;
    if (request.sources.files.empty() || is_file(place) ||
        is_file(place / "compile_commands.json")) {
      return place;
    }
  }
  std::optional<FilePath> found;
  if (!request.sources.files.empty()) {
    found = project::find_database(fs::absolute(request.sources.files.front()).parent_path());
  }
  return found ? found : project::find_database(".");
}

bool is_modelled(const std::string& symbol) {
  return find_model(symbol, project::signature_of(symbol)).has_value();
}

SelectionPlan::SelectionPlan(const Request& request, CompileRequest sources)
    : request_(request), sources_(std::move(sources)) {
  load_project();
  Numbers picked;
  if (request.selection.is_change && request.sources.files.empty()) return;
  if (request.sources.files.empty() && database_.empty() && disk_->build().candidates.empty()) {
    throw InputError(
        "no source files, and no compile_commands.json: try `vramfit check FILE...` or -p DIR");
  }
  if (!request.sources.files.empty()) picked = pick_by_files();
  check_names();
  const std::vector<Candidate>& candidates = disk_->build().candidates;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (request.sources.files.empty() || picked.contains(i)) add_tasks(candidates[i]);
  }
  keep_shard();
}

void SelectionPlan::load_project() {
  project::Build build;
  if (const std::optional<FilePath> place = database_for(request_)) {
    project::Database database = project::read_database(*place);
    database_ = database.file;
    if (database.units.empty() && request_.sources.files.empty()) {
      throw InputError(fmt::format("'{}' lists no source file, so there is nothing to analyse",
                                   shown(database_)));
    }
    if (!database.moved_folders.empty()) {
      const auto& [from, to] = database.moved_folders.back();
      notes_.push_back(fmt::format("{} was written for '{}', which is taken to be '{}'",
                                   shown(database_), from.string(), to.string()));
    }
    build.units = std::move(database.units);
    if (!sources_.cuda_path) sources_.cuda_path = database.toolkit;
  }
  if (!sources_.cache_dir && (!database_.empty() || names_several_devices(request_))) {
    sources_.cache_dir = scratch_cache_.emplace().path();
  }
  if (database_.empty() && request_.selection.is_change) build.units = guessed_units(request_);
  disk_ = std::make_unique<project::Workspace>(std::move(build), without_overlay(sources_),
                                               is_modelled);
  disk_->find_programs();
  if (request_.selection.is_confined) confine();
  if (request_.selection.searches_project || request_.sources.files.empty() ||
      !request_.selection.scenarios.empty()) {
    add_scenario_programs();
  }
}

void SelectionPlan::confine() {
  const Selection& selection = request_.selection;
  const auto is_asked_for = [&](const Candidate& each) {
    const auto has_name = [&](const std::string& name) { return is_named(each, name); };
    return std::ranges::any_of(selection.programs, has_name) ||
           std::ranges::any_of(request_.configuration.scenarios, has_name, &NamedScenario::program);
  };
  const auto is_inside = [&](UnitId id) {
    return selection.units.contains(disk_->build().units[id].file);
  };
  std::vector<Candidate> kept;
  for (Candidate each : disk_->build().candidates) {
    if (!is_asked_for(each)) {
      if (each.own.empty() || !std::ranges::all_of(each.own, is_inside) ||
          (each.is_library && selection.skips_unlisted))
        continue;
      UnitIds pool = *each.pool;
      if (!each.links_are_known) std::erase_if(pool, std::not_fn(is_inside));
      each.pool = std::make_shared<UnitIds>(std::move(pool));
    }
    kept.push_back(std::move(each));
  }
  disk_->set_candidates(std::move(kept));
}

void SelectionPlan::add_scenario_programs() {
  for (const NamedScenario& scenario : request_.configuration.scenarios) {
    if (scenario.files.empty()) continue;
    Candidate candidate{.name = project::program_name(scenario.files.front()),
                        .scenario = scenario.name};
    for (const FilePath& file : scenario.files) {
      candidate.own.push_back(
          disk_->add_unit(project::make_unit(file, scenario.flags, request_.configuration.folder)));
    }
    disk_->add_candidate(std::move(candidate));
  }
}

SelectionPlan::Numbers SelectionPlan::pick_by_files() {
  const project::Configuration& configuration = request_.configuration;
  const std::vector<std::string> named(request_.sources.files.begin(),
                                       request_.sources.files.end());
  std::vector<std::string> files = named;
  std::erase_if(files, [&](const std::string& file) { return excludes_path(configuration, file); });
  if (files.empty()) {
    notes_.push_back(fmt::format("{} excludes all the named files", shown(configuration.file)));
    return {};
  }
  if (database_.empty() && disk_->build().candidates.empty() && !request_.selection.is_change) {
    make_plain(named, false);
    return {0};
  }
  for (const std::string& file : files) {
    std::error_code ignored;
    if (!fs::exists(file, ignored)) {
      throw InputError(fmt::format("cannot analyse '{}': no such file", file));
    }
    named_files_.insert(real_path(file));
  }
  Numbers picked;
  if (!configuration.file.empty() && named_files_.contains(real_path(configuration.file))) {
    named_files_.clear();
    while (picked.size() < disk_->build().candidates.size()) picked.insert(picked.size());
    return picked;
  }
  std::set<FilePath> known;
  const UnitIds listed = disk_->units_with(named_files_, known);
  for (const UnitId id : listed) picked.merge(disk_->candidates_with(id));
  std::erase_if(files, [&](const std::string& file) { return known.contains(real_path(file)); });
  if (!request_.selection.skips_unlisted) picked.merge(add_unlisted(files, listed));
  return picked;
}

SelectionPlan::Numbers SelectionPlan::add_unlisted(const std::vector<std::string>& files,
                                                   const UnitIds& listed) {
  const FilePath& list = database_.empty() ? request_.configuration.file : database_;
  const std::string lister = list.empty() ? "the repository" : shown(list);
  std::vector<std::string> sources;
  UnitIds mains;
  UnitIds others;
  for (const std::string& file : files) {
    if (is_header(file) || (!listed.empty() && !is_source(file))) {
      notes_.push_back(fmt::format("no program in {} includes '{}'", lister, file));
      continue;
    }
    sources.push_back(file);
    const UnitId id = disk_->add_unit({guessed_command(file, request_.selection), real_path(file)});
    (disk_->has_main(id) ? mains : others).push_back(id);
  }
  if (listed.empty() && mains.size() <= 1 && !sources.empty()) {
    make_plain(sources, mains.empty());
    return {0};
  }
  const auto pool = std::make_shared<UnitIds>(others);
  pool->insert(pool->end(), listed.begin(), listed.end());
  Numbers added;
  for (const UnitId main : mains) {
    added.insert(disk_->build().candidates.size());
    disk_->add_candidate({.name = project::program_name(disk_->build().units[main].file),
                          .own = {main},
                          .pool = pool,
                          .links_are_known = false});
  }
  for (const UnitId id : mains.empty() ? others : UnitIds()) {
    const FilePath file = disk_->build().units[id].file;
    notes_.push_back(fmt::format("{} does not list '{}'; it counts only where a program needs it",
                                 lister, shown(file)));
    disk_->add_spare(file);
  }
  return added;
}

void SelectionPlan::make_plain(const std::vector<std::string>& files, bool is_library) {
  is_plain_ = true;
  named_files_.clear();
  sources_.cuda_path = request_.sources.cuda_path;
  if (!names_several_devices(request_)) sources_.cache_dir = request_.sources.cache_dir;
  project::Build build;
  Candidate candidate{.name = project::program_name(files.front()), .is_library = is_library};
  for (const std::string& file : files) {
    candidate.own.push_back(build.units.size());
    build.units.push_back({guessed_command(file, request_.selection), real_path(file)});
  }
  build.candidates = {candidate};
  disk_ = std::make_unique<project::Workspace>(std::move(build), without_overlay(sources_),
                                               is_modelled);
}

std::string SelectionPlan::no_such_program(const std::string& name) const {
  std::vector<std::string> names;
  for (const Candidate& candidate : disk_->build().candidates) {
    if (!candidate.is_library) names.push_back(candidate.name);
  }
  return fmt::format(
      "no program is named '{}'{}{}", name,
      database_.empty() ? ", and there is no compile_commands.json" : "",
      names.empty() ? "" : fmt::format("; the nearest is '{}'", nearest_name(name, names)));
}

void SelectionPlan::check_names() {
  const std::vector<Candidate>& candidates = disk_->build().candidates;
  for (const std::string& name : request_.selection.programs) {
    const auto has_name = [&](const Candidate& each) { return is_named(each, name); };
    if (std::ranges::none_of(candidates, has_name)) throw InputError(no_such_program(name));
  }
  for (const std::string& name : request_.selection.scenarios)
    scenario_named(request_.configuration, name);
  const bool checks_all = request_.sources.files.empty() && request_.selection.programs.empty() &&
                          request_.selection.scenarios.empty();
  for (const NamedScenario& scenario : request_.configuration.scenarios) {
    const auto is_run = [&](const Candidate& each) { return runs(scenario, each); };
    if (std::ranges::any_of(candidates, is_run)) continue;
    const std::string problem = scenario.origin + ": " + no_such_program(scenario.program);
    if (checks_all || std::ranges::count(request_.selection.scenarios, scenario.name) != 0) {
      throw InputError(problem);
    }
    if (!is_plain_ && !scenario.program.empty()) notes_.push_back(problem);
  }
}

bool SelectionPlan::runs(const NamedScenario& scenario, const Candidate& candidate) const {
  if (is_plain_ && std::ranges::count(request_.selection.scenarios, scenario.name) != 0)
    return true;
  return candidate.scenario.empty() ? is_named(candidate, scenario.program)
                                    : candidate.scenario == scenario.name;
}

void SelectionPlan::add_tasks(const Candidate& candidate) {
  const project::Configuration& configuration = request_.configuration;
  const bool is_asked_for =
      std::ranges::any_of(request_.selection.programs,
                          [&](const std::string& name) { return is_named(candidate, name); });
  if (!request_.selection.programs.empty() && !is_asked_for) return;
  const auto is_excluded = [&](UnitId id) {
    return excludes_path(configuration, disk_->build().units[id].file);
  };
  if (!is_asked_for && request_.selection.scenarios.empty() &&
      (excludes_program(configuration, candidate.name) ||
       (!candidate.own.empty() && std::ranges::all_of(candidate.own, is_excluded)))) {
    return;
  }
  const std::size_t before = tasks_.size();
  for (const NamedScenario& scenario : configuration.scenarios) {
    const bool is_wanted = request_.selection.scenarios.empty() ||
                           std::ranges::count(request_.selection.scenarios, scenario.name) != 0;
    if (!is_wanted || !runs(scenario, candidate)) continue;
    for (const FilePath& file : scenario.files) {
      if (is_file(file)) continue;
      throw InputError(fmt::format("{}: the scenario `{}` names '{}', but there is no such file",
                                   scenario.origin, scenario.name, shown(file)));
    }
    // A scenario that is another's CPU path need not use a GPU, and then is no result of its own.
    const bool is_cpu_path = std::ranges::count(configuration.scenarios, scenario.name,
                                                &NamedScenario::cpu_scenario) != 0;
    tasks_.push_back({&candidate, &scenario,
                      !is_cpu_path || is_asked_for || !request_.selection.scenarios.empty()});
  }
  if (tasks_.size() == before && request_.selection.scenarios.empty()) {
    tasks_.push_back({&candidate, &unnamed_scenario_, is_asked_for || is_plain_});
  }
}

void SelectionPlan::keep_shard() {
  // Most libraries turn out to be parts of programs, so they are dealt out last.
  std::map<std::pair<bool, std::string>, std::size_t> shards;
  const auto key_of = [](const Task& task) {
    return std::pair(task.candidate->is_library, task.candidate->name);
  };
  for (const Task& task : tasks_) shards[key_of(task)];
  std::size_t count = 0;
  for (auto& [key, shard] : shards) shard = count++ % request_.selection.shards;
  std::erase_if(tasks_, [&](const Task& task) {
    return shards[key_of(task)] != request_.selection.shard - 1;
  });
}

project::Workspace& SelectionPlan::workspace(const NamedScenario& scenario) {
  return workspace(scenario, !sources_.overlay.empty());
}

project::Workspace& SelectionPlan::workspace(const NamedScenario& scenario, bool with_overlay) {
  // The units of a scenario with files have its flags already.
  std::vector<std::string> flags;
  if (scenario.files.empty() || is_plain_) {
    flags = project::flags_from(request_.configuration.folder, scenario.flags);
  }
  if (flags.empty() && !with_overlay) return *disk_;
  CompileRequest sources = with_overlay ? sources_ : without_overlay(sources_);
  sources.flags.insert(sources.flags.begin(), flags.begin(), flags.end());
  return variants_.try_emplace({flags, with_overlay}, disk_->build(), sources, is_modelled)
      .first->second;
}

bool SelectionPlan::may_matter(const Task& task) {
  // An overlay hides a file that has been renamed, so the disk is asked too.
  const auto may_use_gpu = [&](project::Workspace& side) {
    return side.may_use_gpu(task.candidate->own) || side.may_use_gpu(*task.candidate->pool);
  };
  return task.is_asked_for || may_use_gpu(workspace(*task.scenario, false)) ||
         may_use_gpu(workspace(*task.scenario));
}

bool SelectionPlan::holds_named_file(const Task& task) {
  if (named_files_.empty()) return true;
  project::Workspace& disk = workspace(*task.scenario, false);
  project::Assembly own;
  own.members = task.candidate->own;
  return disk.holds(own, named_files_) || disk.holds(disk.assemble(*task.candidate), named_files_);
}

}  // namespace vramfit::pipeline
