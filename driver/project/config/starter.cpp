#include "driver/project/config/starter.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

#include "analyzer/support/input_error.h"
#include "analyzer/support/lists.h"
#include "driver/project/config/configuration.h"
#include "driver/project/config/extensions.h"
#include "driver/project/config/source_tree.h"
#include "driver/project/programs/workspace.h"
#include "driver/project/setup/guessed_flags.h"

namespace vramfit::project {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Past this, a list of files is no longer a short configuration, nor quick to make.
constexpr std::size_t most_sources = 60;
constexpr std::size_t most_names = 8;

std::vector<Starter::Entry> programs_in_tree(const CompileRequest& request,
                                             const IsSupplied& is_supplied) {
  const SourceTree tree = read_source_tree();
  if (tree.sources.size() > most_sources || !tree.is_whole) return {};
  Build build;
  SourceMap map = map_of(tree);
  for (const FilePath& source : tree.sources) {
    const FilePath file = real_path(source);
    build.units.push_back({{source, guess_flags(map, map.id_of(file), std::nullopt).flags}, file});
  }
  Workspace workspace(build, request, is_supplied);
  workspace.find_programs();
  std::vector<Starter::Entry> programs;
  for (const Candidate& candidate : workspace.build().candidates) {
    if (candidate.is_library || !workspace.has_main(candidate.own.front())) continue;
    const Assembly assembly = workspace.assemble(candidate);
    if (!workspace.may_use_gpu(assembly.members) && !workspace.may_use_gpu(assembly.doubtful))
      continue;
    Starter::Entry& program = programs.emplace_back(Starter::Entry{candidate.name});
    for (const UnitId id : assembly.members) {
      program.files.push_back(build.units[id].command.file);
      append_new(build.units[id].command.flags, program.flags);
    }
  }
  return programs;
}

/// TOML's basic strings are JSON's.
std::string quoted(const std::string& text) {
  std::string result;
  llvm::raw_string_ostream(result)
      << llvm::json::Value(llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text));
  return result;
}

std::string list_of(const Words& words) {
  return "[" + llvm::join(llvm::map_range(words, quoted), ", ") + "]";
}

std::string key_of(const std::string& name) {
  const auto is_bare = [](char letter) {
    return llvm::isAlnum(letter) || letter == '_' || letter == '-';
  };
  return llvm::all_of(name, is_bare) ? name : quoted(name);
}

std::string programs_text(const Starter& starter) {
  std::string text =
      "# A scenario is one way to run a program. Without `args` the arguments are unknown, and "
      "the\n"
      "# result is a formula in them; `args = \"\"` means none.\n";
  if (starter.has_extensions) {
    text =
        "# A scenario is one extension. Without `entry`, each function that it exports gets a "
        "formula.\n";
  }
  if (starter.database || starter.programs.empty()) {
    const std::string what =
        starter.database
            ? "program = " + quoted(starter.programs.empty() ? "solver" : starter.programs[0].name)
            : "files = [\"main.cpp\", \"solver.cu\"]\n# flags = [\"-Iinclude\"]";
    return text + fmt::format("# [scenarios.large]\n# {}\n# args = \"1024\"\n", what);
  }
  for (const Starter::Entry& program : starter.programs) {
    text +=
        fmt::format("{}[scenarios.{}]\nfiles = {}\n", &program == &starter.programs[0] ? "" : "\n",
                    key_of(program.name), list_of(program.files));
    if (!program.flags.empty()) text += fmt::format("flags = {}\n", list_of(program.flags));
    text += starter.has_extensions
                ? "# entry = \"forward\"\n# tensor = { x = \"float16[batch,1024]\" }\n"
                : "# args = \"\"\n";
  }
  return text;
}

}  // namespace

Starter survey_project(const std::optional<FilePath>& database, const CompileRequest& request,
                       const IsSupplied& is_supplied) {
  Starter starter;
  starter.has_cmake = is_file("CMakeLists.txt");
  for (const FilePath& entry : entries_of(".")) {
    if (is_vendored(entry) && !is_file(entry)) starter.vendored_folders.push_back(entry.filename());
  }
  if (!database) {
    if (is_python_project()) starter.programs = find_extensions(request, is_supplied);
    starter.has_extensions = !starter.programs.empty();
    // CMake knows the flags, and scenarios with files would check each program a second time.
    if (!starter.has_cmake && !starter.has_extensions)
      starter.programs = programs_in_tree(request, is_supplied);
    return starter;
  }
  Database content = read_database(*database);
  const bool is_usual = database->filename() == "compile_commands.json";
  starter.database = real_path(is_usual ? fs::absolute(*database).parent_path() : *database)
                         .lexically_relative(real_path("."));
  Workspace workspace({std::move(content.units), {}, {}}, request, is_supplied);
  workspace.find_programs();
  for (const Candidate& candidate : workspace.build().candidates) {
    if (candidate.is_library) continue;
    if (workspace.may_use_gpu(candidate.own) || workspace.may_use_gpu(*candidate.pool)) {
      starter.programs.push_back({candidate.name});
    }
  }
  return starter;
}

std::string starter_text(const Starter& starter, Words devices) {
  if (devices.empty()) devices.emplace_back("h100");
  const Words& vendored = starter.vendored_folders;
  return fmt::format(
      R"(# Settings for `vramfit check`. Its options win over them. Paths start at this file's folder.
version = {}

# The cards that every program must fit. `vramfit devices` lists the names.
devices = {}
# gpus = 1
# budget = "20 GiB"             # a limit of your own on each card

# The folder with compile_commands.json.
{}database = {}

# Programs and findings in these paths are left out.
{}exclude = {}

# fail_on = "error"             # or "warning", "never"
# regression_threshold = "5%"   # how much a peak may grow under --base; or a size

# "error", "warning", "note" or "off", for any rule of `vramfit explain`.
[rules]
# leak = "error"

{})",
      configuration_version, list_of(devices), starter.database ? "" : "# ",
      quoted(starter.database.value_or("build")), vendored.empty() ? "# " : "",
      list_of(vendored.empty() ? Words{"third_party"} : vendored), programs_text(starter));
}

std::string next_step(const Starter& starter) {
  if (starter.programs.empty() && !starter.database) {
    const char* peaks = starter.has_cmake ? "make a compile_commands.json with `cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`"
                        : is_file("meson.build") ? "make a compile_commands.json with `meson setup build`"
                        : is_file("Makefile") || is_file("makefile") || is_file("configure")
                            ? "make a compile_commands.json with `bear -- make`"
                            : "list its files in a scenario";
    return fmt::format(
        "These need nothing more:\n"
        "  vramfit check --changed --base HEAD   what your edits do to GPU memory\n"
        "  vramfit check FILE                    the functions of one file\n"
        "For the peak of a whole program, {}, and run `vramfit check`.",
        peaks);
  }
  Words names;
  for (const Starter::Entry& program : starter.programs) {
    if (names.size() < most_names) names.push_back(program.name);
  }
  const std::size_t more = starter.programs.size() - names.size();
  return fmt::format("{} found: {}{}.\nName your cards in it, then run `vramfit check`.",
                     starter.has_extensions ? "Extensions" : "Programs",
                     names.empty() ? "none" : llvm::join(names, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace vramfit::project
