#include "driver/project/programs/candidates.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

#include "driver/project/build/link_steps.h"
#include "driver/project/programs/source_index.h"

namespace vramfit::project {
namespace {

using Groups = std::map<FilePath, UnitIds>;
using Kind = LinkStep::Kind;

/// One name for `libx.so`, `libx.so.1` and `libx.so.1.2`.
FilePath without_version(const FilePath& library) {
  const std::string name = library.filename();
  const std::size_t version = name.find(".so.");
  return version == std::string::npos ? library
                                      : library.parent_path() / name.substr(0, version + 3);
}

/// Follows link commands from each target to the units that it may hold.
class LinkGraph {
 public:
  LinkGraph(const Groups& groups, std::vector<LinkStep> steps)
      : groups_(groups), steps_(std::move(steps)) {
    for (const LinkStep& step : steps_) {
      if (step.kind == Kind::Executable) continue;
      const FilePath library = without_version(step.artifact);
      libraries_.emplace(library, &step);
      libraries_.emplace(library.stem(), &step);
    }
  }

  std::vector<Candidate> candidates() {
    std::vector<Candidate> all;
    all.reserve(steps_.size());
    for (const LinkStep& step : steps_) all.push_back(candidate_of(step));
    std::vector<Candidate> roots;
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const bool is_root = !all[i].is_library || !linked_.contains(steps_[i].group);
      if (is_root && !(all[i].own.empty() && all[i].pool->empty())) roots.push_back(all[i]);
    }
    return roots;
  }

  /// Call it after `candidates`.
  [[nodiscard]] bool describes(const FilePath& group) const {
    return linked_.contains(group) || std::ranges::count(steps_, group, &LinkStep::group) != 0;
  }

 private:
  /// The step's own units, and those of the object libraries that it names.
  UnitIds objects_of(const LinkStep& step) {
    std::vector<FilePath> groups{step.group};
    for (const LinkStep::Input& input : step.inputs) {
      if (input.path.extension() != ".o") continue;
      FilePath folder = input.path;
      while (folder.has_relative_path() && !is_cmake_group(folder)) folder = folder.parent_path();
      if (llvm::is_contained(groups, folder)) continue;
      groups.push_back(folder);
      linked_.insert(folder);
    }
    UnitIds units;
    for (const FilePath& group : groups) {
      if (groups_.contains(group)) llvm::append_range(units, groups_.at(group));
    }
    return units;
  }

  void add_libraries(const LinkStep& step, UnitIds& loaded, UnitIds& pool,
                     std::set<const LinkStep*>& seen) {
    std::vector<const LinkStep*> shared;
    for (const LinkStep::Input& input : step.inputs) {
      const auto found = libraries_.find(without_version(input.path));
      if (found == libraries_.end() || !seen.insert(found->second).second) continue;
      const LinkStep& library = *found->second;
      linked_.insert(library.group);
      const UnitIds units = objects_of(library);
      llvm::append_range(pool, units);
      if (library.kind == Kind::SharedLibrary) shared.push_back(&library);
      if (library.kind == Kind::SharedLibrary || input.is_whole) llvm::append_range(loaded, units);
    }
    for (const LinkStep* library : shared) add_libraries(*library, loaded, pool, seen);
  }

  Candidate candidate_of(const LinkStep& step) {
    Candidate candidate{.name = group_name(step.group),
                        .file = step.artifact,
                        .own = objects_of(step),
                        // An archive's command does not say what it needs.
                        .links_are_known = step.kind != Kind::Archive,
                        .is_library = step.kind != Kind::Executable};
    UnitIds pool;
    std::set<const LinkStep*> seen{&step};
    add_libraries(step, candidate.loaded, pool, seen);
    candidate.pool = std::make_shared<UnitIds>(std::move(pool));
    candidate.may_have_plugins = llvm::any_of(steps_, [&](const LinkStep& each) {
      return each.kind == Kind::SharedLibrary && !seen.contains(&each);
    });
    return candidate;
  }

  const Groups& groups_;
  std::vector<LinkStep> steps_;
  std::map<FilePath, const LinkStep*> libraries_;
  std::set<FilePath> linked_;  ///< The groups that another target takes in.
};

Candidate guessed_candidate(UnitIds own, SourceIndex& index) {
  const auto main_of = [&](UnitId id) { return index.main_in_text(id); };
  const auto main = std::ranges::max_element(own, {}, main_of);
  std::rotate(own.begin(), main, main + 1);
  const Unit& first = index.unit(own.front());
  const bool is_library = main_of(own.front()) == Outline::Main::None;
  return {.name = first.group.empty() ? program_name(first.file) : group_name(first.group),
          .own = std::move(own),
          .links_are_known = false,
          .is_library = is_library};
}

/// The last `count` steps of the path, without the extension.
std::string tail_of(FilePath path, std::size_t count) {
  while (path.has_extension()) path.replace_extension();
  FilePath tail = path.filename();
  for (; count > 1 && path.parent_path().has_relative_path(); --count) {
    path = path.parent_path();
    tail = path.filename() / tail;
  }
  return tail;
}

/// Names them by as much of their sources' paths, or else their outputs', as tells them apart.
void tell_apart(const std::vector<Candidate*>& namesakes, std::span<const Unit> units) {
  constexpr std::size_t most_steps = 8;
  for (const auto path : {&Unit::file, &Unit::output}) {
    for (std::size_t steps = path == &Unit::file ? 2 : 1; steps <= most_steps; ++steps) {
      const auto name_of = [&](const Candidate* each) {
        return each->own.empty() ? "" : tail_of(units[each->own.front()].*path, steps);
      };
      std::set<std::string> names{""};
      for (const Candidate* each : namesakes) names.insert(name_of(each));
      if (names.size() <= namesakes.size()) continue;
      for (Candidate* each : namesakes) each->name = name_of(each);
      return;
    }
  }
}

void make_names_unique(std::vector<Candidate>& candidates, std::span<const Unit> units) {
  std::map<std::pair<std::string, bool>, std::vector<Candidate*>> by_name;
  for (Candidate& each : candidates) by_name[{each.name, each.is_library}].push_back(&each);
  for (const auto& [name, namesakes] : by_name) {
    if (namesakes.size() > 1) tell_apart(namesakes, units);
  }
  std::map<std::string, unsigned> counts;
  for (const bool is_library : {false, true}) {
    for (Candidate& each : candidates) {
      if (each.is_library != is_library || ++counts[each.name] == 1) continue;
      each.name += fmt::format("-{}", counts[each.name]);
    }
  }
}

/// Candidates for the units that no link command describes.
void add_guessed(std::span<const Unit> units, const Groups& groups, const LinkGraph& graph,
                 SourceIndex& index, std::vector<Candidate>& candidates) {
  std::vector<UnitIds> sets;
  for (const auto& [group, members] : groups) {
    if (!graph.describes(group)) sets.push_back(members);
  }
  for (UnitId id = 0; id < units.size(); ++id) {
    if (units[id].group.empty()) sets.push_back({id});
  }
  UnitIds all;
  for (const UnitIds& set : sets) llvm::append_range(all, set);
  index.scan_all(all);
  for (const UnitIds& set : sets) candidates.push_back(guessed_candidate(set, index));
}

}  // namespace

std::string program_name(const FilePath& file) {
  const FilePath folder =
      std::filesystem::absolute(file).lexically_normal().parent_path().filename();
  return file.stem() == "main" && !folder.empty() ? folder : file.stem();
}

std::vector<Candidate> find_candidates(std::span<const Unit> units, SourceIndex& index) {
  Groups groups;
  for (UnitId id = 0; id < units.size(); ++id) {
    if (!units[id].group.empty()) groups[units[id].group].push_back(id);
  }
  LinkGraph graph(groups, read_link_steps(units));
  std::vector<Candidate> candidates = graph.candidates();
  add_guessed(units, groups, graph, index, candidates);

  std::set<UnitId> owned;
  for (const Candidate& each : candidates) {
    if (each.is_library) continue;
    if (each.links_are_known || index.main_in_text(each.own.front()) == Outline::Main::Certain) {
      owned.insert(each.own.begin(), each.own.end());
    }
  }
  const auto loose = std::make_shared<UnitIds>();
  for (UnitId id = 0; id < units.size(); ++id) {
    if (!owned.contains(id)) loose->push_back(id);
  }
  for (Candidate& each : candidates) {
    if (!each.links_are_known) each.pool = loose;
  }
  make_names_unique(candidates, units);
  std::ranges::sort(candidates, {}, &Candidate::name);
  return candidates;
}

}  // namespace vramfit::project
