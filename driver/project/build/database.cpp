#include "driver/project/build/database.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "analyzer/frontend/command/toolchains.h"
#include "analyzer/support/input_error.h"
#include "analyzer/support/strings.h"
#include "driver/project/build/command_line.h"
#include "driver/project/build/find_cuda.h"
#include "driver/project/build/relocation.h"
#include "driver/project/build/shell_words.h"

namespace vramfit::project {
namespace {

namespace fs = std::filesystem;
using llvm::StringRef;
using Family = CompilerFamily;
using Words = std::vector<std::string>;

constexpr const char* database_name = "compile_commands.json";
constexpr std::uintmax_t largest_database = std::uintmax_t{1} << 30;

/// One entry, with its paths as they were where the database was written.
struct Entry {
  WrittenPlace place;
  CommandLine line;
  FilePath output;
};

bool has_drive(std::string_view path) {
  return path.size() > 2 && path[1] == ':' && (path[2] == '/' || path[2] == '\\');
}

/// As `/` does, for paths of Windows too.
FilePath joined(const FilePath& directory, const FilePath& path) {
  FilePath whole = has_drive(path.native()) ? path : directory / path;
  std::error_code ignored;
  // After a symbolic link, `..` cannot be removed lexically.
  const bool climbs = llvm::is_contained(whole, "..") && fs::exists(whole.parent_path(), ignored);
  if (climbs) whole = real_path(whole.parent_path()) / whole.filename();
  whole = whole.lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

class EntryReader {
 public:
  EntryReader(const nlohmann::json& entry, std::size_t number) : entry_(entry), number_(number) {}

  Entry read(const FilePath& folder) {
    is_for_windows_ = has_drive(text_of("directory"));
    const FilePath start = joined(folder, path_of("directory"));
    const FilePath named = path_of("file");
    Entry result{{}, command_for(named, words()), {}};
    const FilePath directory = joined(start, result.line.directory);
    result.place = {directory, joined(is_file(start / named) ? start : directory, named)};
    result.output = result.line.output();
    if (result.output.empty() && entry_.contains("output")) result.output = path_of("output");
    if (!result.output.empty()) result.output = joined(directory, result.output);
    return result;
  }

 private:
  [[nodiscard]] std::string text_of(const char* key) const {
    if (entry_.contains(key) && entry_[key].is_string()) return entry_[key];
    throw InputError(fmt::format("entry {} has no `{}`", number_, key));
  }

  [[nodiscard]] std::string with_slashes(std::string word) const {
    const bool is_macro = word.starts_with("-D") || word.starts_with("/D");
    if (is_for_windows_ && !is_macro) std::ranges::replace(word, '\\', '/');
    return word;
  }

  [[nodiscard]] FilePath path_of(const char* key) const { return with_slashes(text_of(key)); }

  [[nodiscard]] Words words() const {
    Words words;
    if (!entry_.contains("arguments")) {
      words = is_for_windows_
                  ? split_windows_words(text_of("command"))
                  : split_shell_words(text_of("command"), fmt::format("entry {}", number_));
    } else if (const nlohmann::json& given = entry_["arguments"];
               given.is_array() && std::ranges::all_of(given, &nlohmann::json::is_string)) {
      words = given;
    } else {
      throw InputError(fmt::format("`arguments` of entry {} is not a list of words", number_));
    }
    for (std::string& word : words) word = with_slashes(std::move(word));
    return words;
  }

  const nlohmann::json& entry_;
  std::size_t number_;
  bool is_for_windows_ = false;
};

FilePath group_of(const FilePath& output) {
  for (FilePath folder = output.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (is_cmake_group(folder)) return folder;
  }
  return is_object(output) || output == "/dev/null" ? FilePath() : output;
}

StringRef value_of(StringRef script, const std::string& name) {
  return script.split("set(" + name + " \"").second.split('"').first;
}

Family family_with_id(StringRef id) {
  return llvm::StringSwitch<Family>(id)
      .Case("GNU", Family::Gcc)
      .Case("Clang", Family::Clang)
      .Case("MSVC", Family::Msvc)
      .Case("Intel", Family::Intel)
      .Case("IntelLLVM", Family::IntelLlvm)
      .Case("NVHPC", Family::Nvhpc)
      .Default(Family::Unknown);
}

/// What CMake wrote down of a compiler when it configured the build, perhaps on another machine.
struct RecordedCompiler {
  std::optional<HostCompiler> host;  ///< The one whose macros its host code sees.
  FilePath toolkit;                  ///< Its own path does not tell where it is a wrapper script.
};

/// By their paths.
std::map<std::string, RecordedCompiler> recorded_compilers(const FilePath& build) {
  std::map<std::string, RecordedCompiler> compilers;
  for (const FilePath& folder : entries_of(build / "CMakeFiles")) {
    if (!parse_version(folder.filename().native())) continue;
    for (const std::string language : {"C", "CXX", "CUDA"}) {
      const std::string script =
          read_text(folder / ("CMake" + language + "Compiler.cmake")).value_or("");
      const std::string prefix = "CMAKE_" + language + "_";
      const bool is_nvcc = value_of(script, prefix + "COMPILER_ID") == "NVIDIA";
      const std::string host = prefix + (is_nvcc ? "SIMULATE" : "COMPILER");
      const Family family = family_with_id(value_of(script, host + "_ID"));
      const std::optional<Version> version = parse_version(value_of(script, host + "_VERSION"));
      RecordedCompiler& compiler = compilers[value_of(script, prefix + "COMPILER").str()];
      if (family != Family::Unknown && version) compiler.host = {family, *version};
      if (is_nvcc) compiler.toolkit = value_of(script, prefix + "COMPILER_TOOLKIT_ROOT").str();
    }
  }
  return compilers;
}

class DatabaseReader {
 public:
  explicit DatabaseReader(FilePath file) { database_.file = std::move(file); }

  Database read(nlohmann::json entries) && {
    if (!entries.is_array()) throw InputError("it is not a list of commands");
    const FilePath folder = database_.file.parent_path();
    std::ranges::move(find_cuda_entries(folder), std::back_inserter(entries));
    std::vector<Entry> compilations;
    std::vector<Entry> links;
    std::vector<WrittenPlace> places;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      Entry entry = EntryReader(entries[i], i + 1).read(folder);
      if (entry.line.compiles_host_code(entry.place.file)) {
        places.push_back(entry.place);
        compilations.push_back(std::move(entry));
      } else if (is_object(entry.place.file) && !entry.output.empty()) {
        links.push_back(std::move(entry));
      }
    }
    database_.moved_folders = find_moved_folders(database_.file, places);
    compilers_ = recorded_compilers(folder);
    for (const Entry& entry : compilations) add(entry);
    group_by_link_lines(links);
    return std::move(database_);
  }

 private:
  [[nodiscard]] FilePath here(const FilePath& written) const {
    return moved(written, database_.moved_folders);
  }

  [[nodiscard]] FilePath object_at(const FilePath& written) const {
    return written.empty() ? written : real_path(here(written));
  }

  void add(const Entry& entry) {
    const CommandLine& line = entry.line;
    const FilePath directory = real_path(here(entry.place.directory));
    Unit unit = make_unit(here(entry.place.file), line.arguments, directory);
    Toolchain& toolchain = unit.command.toolchain;
    const bool is_path = line.tool.find('/') != std::string::npos;
    toolchain = {is_path ? here(joined(entry.place.directory, line.tool)).string() : line.tool,
                 std::nullopt, line.environment, database_.moved_folders};
    const RecordedCompiler& recorded = compilers_[line.tool];
    toolchain.recorded_host = recorded.host;
    if (!database_.toolkit && is_path && family_of(line.tool) == CompilerFamily::Nvcc) {
      database_.toolkit = toolkit_of_nvcc(recorded.toolkit.empty() ? FilePath(toolchain.compiler)
                                                                   : recorded.toolkit / "bin/nvcc");
    }
    unit.output = object_at(entry.output);
    unit.group = group_of(unit.output);
    // A target has a file once, though it may be listed for Debug and for Release.
    if (seen_.emplace(unit.file, unit.group.empty() ? line.arguments : Words{unit.group}).second)
      database_.units.push_back(std::move(unit));
  }

  /// `ninja -t compdb` and some generators list them. CMake's own files say more than these do.
  void group_by_link_lines(const std::vector<Entry>& links) {
    std::map<FilePath, std::set<FilePath>> groups;
    for (const Entry& link : links) {
      const bool is_program = !link.line.has_any({"-shared", "--shared", "-lib", "-dlink", "-r"}) &&
                              !is_object(link.output) && link.output.extension() != ".a";
      for (const std::string& word : link.line.arguments) {
        if (!is_object(word)) continue;
        groups[object_at(joined(link.place.directory, word))].insert(
            is_program ? object_at(link.output) : FilePath());
      }
    }
    for (Unit& unit : std::exchange(database_.units, {})) {
      const bool is_linked = unit.group.empty() && groups.contains(unit.output);
      for (const FilePath& group : is_linked ? groups[unit.output] : std::set{unit.group}) {
        unit.group = group;
        database_.units.push_back(unit);
      }
    }
  }

  Database database_;
  std::map<std::string, RecordedCompiler> compilers_;
  std::set<std::pair<FilePath, Words>> seen_;
};

/// Says why, where none of the sources is there.
void require_sources(const Database& database) {
  const auto exists = [](const Unit& unit) { return is_file(unit.file); };
  if (database.units.empty() || std::ranges::any_of(database.units, exists)) return;
  throw InputError(fmt::format(
      "none of the sources that '{}' lists is in this tree or on this machine, such as '{}': "
      "configure the project here, or run vramfit in the tree that the database describes",
      shown(database.file), database.units.front().file.string()));
}

/// The databases in `folder` and up to `depth` levels under it, by the time they were written.
void collect_databases(const FilePath& folder, unsigned depth,
                       std::multimap<fs::file_time_type, FilePath>& found) {
  std::error_code ignored;
  const FilePath file = folder / database_name;
  if (is_file(file)) {
    found.emplace(fs::last_write_time(file, ignored), file);
  } else if (depth > 0) {
    for (const FilePath& entry : entries_of(folder)) collect_databases(entry, depth - 1, found);
  }
}

std::optional<FilePath> database_at(const FilePath& folder) {
  for (const FilePath& file : {folder / database_name, folder / "build" / database_name}) {
    if (is_file(file)) return file;
  }
  std::error_code ignored;
  const bool is_project =
      std::ranges::any_of(Words{".git", "CMakeLists.txt", "Makefile", "meson.build"},
                          [&](const auto& name) { return fs::exists(folder / name, ignored); });
  if (!is_project) return std::nullopt;
  std::multimap<fs::file_time_type, FilePath> found;
  for (const FilePath& entry : entries_of(folder)) {
    const std::string name = lower_case(entry.filename().string());
    if (name == "out" || name.find("build") != std::string::npos)
      collect_databases(entry, 2, found);
  }
  return found.empty() ? std::nullopt : std::optional(found.rbegin()->second);
}

}  // namespace

Words flags_from(const FilePath& directory, Words flags) {
  if (flags.empty()) return flags;
  flags.insert(flags.begin(), "-working-directory=" + directory.string());
  flags.emplace_back("-working-directory=.");
  return flags;
}

Unit make_unit(const FilePath& file, Words flags, const FilePath& directory) {
  // A source that is a link finds its headers beside the link.
  const FilePath place = real_path(fs::absolute(file).parent_path()) / file.filename();
  return {{shown(place), flags_from(directory, std::move(flags))}, real_path(place)};
}

bool is_cmake_group(const FilePath& group) {
  return group.extension() == ".dir" && group.parent_path().filename() == "CMakeFiles";
}

std::string group_name(const FilePath& group) {
  return is_cmake_group(group) ? group.stem() : group.filename();
}

std::optional<FilePath> find_database(const FilePath& start) {
  for (const FilePath& folder : folders_upwards(start)) {
    if (auto file = database_at(folder)) return file;
  }
  return std::nullopt;
}

Database read_database(const FilePath& place) {
  const FilePath file = real_path(is_file(place) ? place : place / database_name);
  if (!is_file(file)) {
    throw InputError(fmt::format(
        "no {} in '{}': CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and other builds "
        "under `bear -- make`",
        database_name, shown(place)));
  }
  Database database;
  try {
    std::error_code ignored;
    if (fs::file_size(file, ignored) > largest_database)
      throw InputError("it is larger than 1 GiB");
    const std::optional<std::string> text = read_text(file);
    if (!text) throw InputError("it cannot be read");
    database = DatabaseReader(file).read(nlohmann::json::parse(*text));
  } catch (const nlohmann::json::parse_error& error) {
    throw InputError(fmt::format("'{}' is not a compile database: invalid JSON at byte {}",
                                 shown(file), error.byte));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("'{}' is not a compile database: {}", shown(file), error.what()));
  }
  require_sources(database);
  return database;
}

}  // namespace vramfit::project
