#include "driver/pipeline/repository.h"

#include "analyzer/support/lists.h"
#include "driver/changes/git/git.h"
#include "driver/changes/reach/change_reach.h"

namespace vramfit::pipeline {
namespace {

namespace fs = std::filesystem;
using project::FileId;
using project::FileLine;

constexpr int deepest_generated_header = 5;

/// What a configured build has generated, which git ignores.
void add_generated_headers(const FilePath& top, std::vector<FilePath>& files) {
  for (const FilePath& folder : entries_of(top)) {
    if (!is_file(folder / "CMakeCache.txt")) continue;
    std::error_code error;
    for (fs::recursive_directory_iterator next(folder, error), end; !error && next != end;
         next.increment(error)) {
      if (next->path().filename() == "CMakeFiles" || next.depth() == deepest_generated_header)
        next.disable_recursion_pending();
      if (is_header(next->path())) files.push_back(next->path());
    }
  }
}

bool lacks_header(project::SourceMap& map, FileId source) {
  return std::ranges::any_of(map.with_headers(source), [&](FileId id) {
    return std::ranges::any_of(map.links(id), [](const project::SourceMap::Link& link) {
      return !link.is_beside && !link.is_systems;
    });
  });
}

}  // namespace

project::SourceMap& Repository::map() {
  if (map_) return *map_;
  std::vector<FilePath> files;
  const std::vector<FilePath>& named = request_.sources.files;
  if (const std::optional<FilePath> top = changes::repository_of(named.empty() ? "." : named[0])) {
    files = changes::files_of(*top);
    add_generated_headers(*top, files);
  }
  map_ = std::make_unique<project::SourceMap>(files);
  return *map_;
}

project::GuessedFlags Repository::guess(FileId source) {
  const std::optional<FilePath>& cache = request_.sources.cache_dir;
  if (!cache && !scratch_) scratch_ = std::make_unique<ScratchFolder>();
  return project::guess_flags(map(), source, cache ? *cache : scratch_->path());
}

GuessedCommand Repository::turning_on(FileId source, std::vector<std::string> flags,
                                      std::span<const FileLine> lines) {
  std::vector<FileLine> own;
  std::ranges::copy_if(lines, std::back_inserter(own), [&](const FileLine& each) {
    return map().is_or_includes(source, each.file);
  });
  std::vector<std::string> all = flags;
  all.insert(all.end(), request_.sources.flags.begin(), request_.sources.flags.end());
  GuessedCommand command{std::move(flags)};
  if (!own.empty())
    command.switches = project::Conditions(map(), source, project::macros_in(all)).turn_on(own);
  append_new(command.switches, command.flags);
  return command;
}

std::map<FilePath, GuessedCommand> Repository::mend_named_files() {
  std::map<FilePath, GuessedCommand> commands;
  if (!need_repository(request_.sources.files)) return commands;
  bool has_helped = false;
  for (const FilePath& file : request_.sources.files) {
    if (!is_source(file) || is_fortran(file)) continue;
    const FileId id = map().id_of(real_path(file));
    std::vector<std::string> flags = guess(id).flags;
    const std::vector<FileLine> off = switched_off_allocations(map(), id, flags);
    has_helped |= !switched_off_allocations(map(), id, {}).empty() ||
                  std::ranges::any_of(flags, [](const std::string& flag) {
                    return flag.starts_with("-I") || flag.starts_with("-iquote");
                  });
    commands[real_path(file)] = turning_on(id, std::move(flags), off);
  }
  if (!has_helped) commands.clear();
  return commands;
}

bool need_repository(std::span<const FilePath> files) {
  // It has no other files, so that this costs no call of git.
  project::SourceMap alone({});
  return std::ranges::any_of(files, [&](const FilePath& file) {
    if (!is_source(file) || is_fortran(file)) return false;
    const FileId id = alone.id_of(real_path(file));
    return lacks_header(alone, id) || !switched_off_allocations(alone, id, {}).empty();
  });
}

std::vector<FileLine> switched_off_allocations(project::SourceMap& map, FileId source,
                                               std::span<const std::string> flags) {
  std::vector<FileLine> lines;
  if (map.text(source).find("#if") == std::string::npos) return lines;
  const project::Conditions conditions(map, source, project::macros_in(flags));
  for (const project::Lines& statement : changes::allocating_statements(map.listing(source))) {
    const FileLine place{source, statement.last};
    if (!conditions.is_off(place)) return {};
    if (!conditions.is_for_other_build(place)) lines.push_back(place);
  }
  return lines;
}

}  // namespace vramfit::pipeline
