#include "driver/pipeline/commit/change_scope.h"

#include <fmt/format.h>

#include "analyzer/support/input_error.h"
#include "analyzer/support/lists.h"
#include "driver/pipeline/selection_plan.h"

namespace vramfit::pipeline {
namespace {

using project::FileId;
using project::FileIds;

/// Past these, a commit takes minutes. Its functions are still checked one by one.
constexpr std::size_t most_files_of_program = 8;
constexpr std::size_t most_programs_of_change = 6;
constexpr std::size_t most_named_programs = 3;
/// A program that nobody asked for must not hold up a commit.
constexpr std::uint64_t unasked_budget_divisor = 8;

bool is_input(const Request& request, const FilePath& file) {
  const auto reads = [&](const project::RunSettings& run) {
    return run.read_inputs && lies_in(file, real_path(*run.read_inputs));
  };
  return !changes::is_source_name(file) &&
         (reads(request.run) || std::ranges::any_of(request.configuration.scenarios, reads,
                                                    &project::NamedScenario::run));
}

bool names_programs(const Request& request) {
  return !request.selection.programs.empty() ||
         std::ranges::any_of(request.configuration.scenarios,
                             [](const auto& each) { return !each.program.empty(); });
}

std::string left_out_note(std::span<const std::string> names) {
  const std::span shown = at_most(most_named_programs, names);
  return fmt::format(
      "the peak of `{}`{} was not worked out; a scenario or --whole-programs does that",
      fmt::join(shown, "`, `"),
      shown.size() < names.size() ? fmt::format(" and {} more", names.size() - shown.size()) : "");
}

}  // namespace

ChangeScope::ChangeScope(const Request& request, Repository& repository,
                         const changes::Revision* revision, const changes::Edits* edits)
    : request_(request), repository_(repository), edits_(edits) {
  const std::vector<FilePath> named = mapped(request.sources.files, real_path);
  const FilePath settings =
      request.configuration.file.empty() ? "" : real_path(request.configuration.file);
  const auto add = [&](const FilePath& file) {
    const auto holds = [&](const FilePath& each) { return lies_in(file, each); };
    if ((request.selection.is_change && !named.empty() && std::ranges::none_of(named, holds)) ||
        excludes_path(request.configuration, file))
      return;
    const bool is_data = is_input(request, file);
    changes_inputs_ |= is_data;
    changes_settings_ |= revision != nullptr && file == settings;
    if (is_data || file == settings || changes::is_source_name(file) || is_directory(file) ||
        repository.map().is_code(repository.map().id_of(file)))
      files_.insert(file);
  };
  if (revision == nullptr) {
    for (const FilePath& file : request.sources.files) {
      if (exists(file)) continue;
      throw InputError(fmt::format("cannot analyse '{}': no such file", file.string()));
    }
    std::ranges::for_each(named, add);
    return;
  }
  std::set<FilePath> edited;
  for (const changes::Edit& edit : edits->all()) edited.insert(edits->path_of(edit));
  for (const changes::ChangedFile& file : revision->files) {
    // Data has no comments, and the includers of a header that is gone do not compile.
    const FilePath& path = file.new_path.empty() ? file.old_path : file.new_path;
    if (is_input(request, path) || file.old_path.extension() != file.new_path.extension() || file.new_path.empty())
      edited.insert(path);
  }
  if (std::ranges::count(revision->not_compared, settings) != 0) edited.insert(settings);
  for (const FilePath& file : revision->binary_files) {
    if (is_input(request, file)) changes_settings_ = edited.insert(file).second;
  }
  std::ranges::for_each(edited, add);
}

changes::ChangeReach& ChangeScope::reach() {
  if (!reach_ && edits_ != nullptr) reach_.emplace(repository_.map(), *edits_, files_);
  if (!reach_) reach_.emplace(repository_.map(), files_);
  return *reach_;
}

Request ChangeScope::narrowed(std::vector<std::string>& notes) {
  Request request = request_;
  Selection& selection = request.selection;
  const bool names_files = !request.sources.files.empty();
  if (!selection.is_change &&
      (names_files || selection.keeps_unchanged || changes_inputs_ || !selection.searches_project))
    return request;
  selection.skips_unlisted = edits_ != nullptr;
  request.sources.files.clear();
  std::ranges::copy_if(
      files_, std::back_inserter(request.sources.files),
      [&](const FilePath& file) { return exists(file) && !is_input(request_, file); });
  // That selects every scenario.
  if (changes_inputs_ && !request.configuration.file.empty())
    request.sources.files.push_back(request.configuration.file);
  if (selection.is_change) choose_programs(request, notes);
  std::ranges::transform(request.sources.files, request.sources.files.begin(), shown);
  if (request.sources.files.empty() && !selection.is_change) return request_;
  return request;
}

/// Unless the user says how, a program that lacks a header has neither a peak nor a quick answer.
bool ChangeScope::can_have_peak(const FileIds& members) {
  return std::ranges::all_of(members,
                             [&](FileId id) { return repository_.guess(id).missing.empty(); });
}

void ChangeScope::choose_programs(Request& request, std::vector<std::string>& notes) {
  project::SourceMap& map = repository_.map();
  Selection& selection = request.selection;
  const bool has_database = database_for(request_).has_value();
  const std::set<FileId>& touched = reach().touched();
  const auto is_touched = [&](FileId id) { return touched.contains(id); };
  const auto is_edited = [&](FileId id) { return reach().edited().contains(id); };
  const bool takes_all = selection.whole_programs || (!has_database && names_programs(request)) ||
                         std::ranges::any_of(files_, is_fortran);
  std::set<FileId> units;
  std::vector<std::string> left_out;
  std::multimap<bool, FileIds, std::greater<>> programs;
  for (const FileId main : takes_all || touched.empty() ? FileIds() : map.mains()) {
    const FileIds members = map.linked_with(main, 8 * most_files_of_program);
    if (std::ranges::any_of(members, is_touched) &&
        std::ranges::any_of(members, [&](FileId id) { return map.may_use_gpu(id); }))
      programs.emplace(std::ranges::any_of(members, is_edited), members);
  }
  std::size_t count = 0;
  for (const auto& [is_first, members] : programs) {
    if (members.size() > most_files_of_program || count == most_programs_of_change ||
        (edits_ != nullptr && !has_database && !can_have_peak(members))) {
      left_out.push_back(project::program_name(map.path(members.front())));
      continue;
    }
    ++count;
    units.insert(members.begin(), members.end());
  }
  for (FileId id = 0; id < map.size(); ++id) {
    const bool is_named = edits_ == nullptr && is_edited(id);
    if (is_source(map.path(id)) && (takes_all || is_named) && is_file(map.path(id)))
      units.insert(id);
  }
  selection.is_confined = !takes_all;
  if (!takes_all && edits_ != nullptr && request.configuration.scenarios.empty() && !request.run.effort)
    request.budgets.steps /= unasked_budget_divisor;
  std::vector<std::string> switches;
  for (const FileId id : units) {
    const bool is_guessed = !has_database && !is_fortran(map.path(id));
    GuessedCommand& command = selection.units[map.path(id)];
    if (is_guessed) command.flags = repository_.guess(id).flags;
    if (!is_guessed || !is_touched(id)) continue;
    const std::vector<project::FileLine> off = switched_off_allocations(map, id, command.flags);
    append_new(repository_.turning_on(id, command.flags, edits_ ? reach().lines() : off).switches,
               switches);
  }
  // The files of a program must agree on their macros.
  for (auto& [file, command] : selection.units) {
    command.switches = switches;
    append_new(switches, command.flags);
  }
  const auto is_in_scenario = [&](const std::string& name) {
    return std::ranges::any_of(request.configuration.scenarios, [&](const auto& each) {
      return each.program == name ||
             (!each.files.empty() && project::program_name(each.files[0]) == name);
    });
  };
  std::erase_if(left_out, is_in_scenario);
  if (!left_out.empty()) notes.push_back(left_out_note(left_out));
}

}  // namespace vramfit::pipeline
