#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "driver/pipeline/repository.h"
#include "driver/project/programs/workspace.h"

namespace vramfit::pipeline {

/// The compile database that the request names or leads to, or its folder.
std::optional<FilePath> database_for(const Request& request);
/// Whether the analysis has a model of the symbol.
[[nodiscard]] bool is_modelled(const std::string& symbol);

/// The programs and scenarios that a request selects, found with as little compiling as will do.
class SelectionPlan {
 public:
  struct Task {
    const project::Candidate* candidate = nullptr;
    const project::NamedScenario* scenario = nullptr;  ///< Never null, but it may have no name.
    bool is_asked_for = false;  ///< By the name of the program or a scenario.
  };

  /// `sources` is `request.sources`, reporting its progress. Throws `InputError`.
  SelectionPlan(const Request& request, CompileRequest sources);

  /// Those of one program are neighbours.
  [[nodiscard]] const std::vector<Task>& tasks() const { return tasks_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  [[nodiscard]] const project::Build& build() const { return disk_->build(); }
  [[nodiscard]] const std::optional<FilePath>& cuda_path() const { return sources_.cuda_path; }
  /// Whether the named files are simply the files of one program.
  [[nodiscard]] bool is_plain() const { return is_plain_; }
  /// With the scenario's flags and the request's overlay.
  project::Workspace& workspace(const project::NamedScenario& scenario);
  /// Whether the task was asked for or may use a GPU. It compiles nothing.
  bool may_matter(const Task& task);
  /// Whether the task's program, as the disk has it, holds a file that was named. True if none was.
  bool holds_named_file(const Task& task);

 private:
  using Numbers = std::set<std::size_t>;

  project::Workspace& workspace(const project::NamedScenario& scenario, bool with_overlay);
  void load_project();
  void confine();
  void add_scenario_programs();
  Numbers pick_by_files();
  Numbers add_unlisted(const std::vector<std::string>& files, const project::UnitIds& listed);
  void make_plain(const std::vector<std::string>& files, bool is_library);
  void check_names();
  void add_tasks(const project::Candidate& candidate);
  void keep_shard();
  [[nodiscard]] bool runs(const project::NamedScenario& scenario,
                          const project::Candidate& candidate) const;
  [[nodiscard]] std::string no_such_program(const std::string& name) const;

  const Request& request_;
  CompileRequest sources_;
  FilePath database_;  ///< Empty where there is none.
  /// Keeps `--no-cache` from compiling a file twice.
  std::optional<ScratchFolder> scratch_cache_;
  std::unique_ptr<project::Workspace> disk_;
  std::map<std::pair<std::vector<std::string>, bool>, project::Workspace> variants_;
  std::set<FilePath> named_files_;
  project::NamedScenario unnamed_scenario_;
  std::vector<Task> tasks_;
  std::vector<std::string> notes_;
  bool is_plain_ = false;
};

}  // namespace vramfit::pipeline
