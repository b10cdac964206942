#include "project/database.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "analyzer/footprint/input_error.h"
#include "analyzer/target/text.h"
#include "project/shell_words.h"

namespace vramfit::project {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr const char* database_name = "compile_commands.json";
constexpr std::uintmax_t largest_database = std::uintmax_t{1} << 30;

struct Command {
  Path directory;
  Words words;
};

bool has_any(const Words& words, std::initializer_list<std::string_view> choices) {
  return std::ranges::find_first_of(words, choices) != words.end();
}

/// Of commands that a shell would run one after another, the first that names `file`.
Command command_for(const Path& file, const Words& words, Path directory) {
  const std::string name = file.filename();
  const auto ends_command = [](const std::string& word) { return word == "&&" || word == ";"; };
  const auto names_file = [&](const std::string& word) { return word.ends_with(name); };
  for (auto start = words.begin(); start != words.end();) {
    const auto end = std::find_if(start, words.end(), ends_command);
    if (end - start == 2 && *start == "cd") {
      directory /= start[1];
    } else if (end == words.end() || std::any_of(start, end, names_file)) {
      return {directory, {start, end}};
    }
    start = end == words.end() ? end : end + 1;
  }
  return {directory, {}};
}

std::string output_of(const Words& words) {
  auto word = std::ranges::find_if(
      words, [](const std::string& each) { return each == "-o" || each == "--output-file"; });
  if (words.end() - word < 2) return "";
  ++word;
  // CMake's Ninja generator does not quote this path.
  std::string whole = *word;
  for (auto next = word + 1; !whole.ends_with(".o") && next != words.end(); ++next) {
    whole += ' ' + *next;
  }
  return whole.ends_with(".o") && whole.find("CMakeFiles/") != std::string::npos ? whole : *word;
}

Path group_of(const Path& output) {
  for (Path folder = output.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (is_cmake_group(folder)) return folder;
  }
  const bool is_object = has_any({output.extension()}, {".o", ".obj", ".lo", ".os", ".s", ".bc"});
  return is_object || output == "/dev/null" ? Path() : output;
}

bool gives_host_code(const Path& file, const Words& words, const Path& output) {
  if (has_any(words, {"-E", "-M", "-MM", "-cc1", "-ptx", "--ptx", "-cubin", "--cubin", "-fatbin",
                      "--fatbin", "-optix-ir", "--optix-ir", "--cuda-device-only",
                      "--offload-device-only", "c++-header", "c-header"})) {
    return false;
  }
  // Bear also records the compilers that nvcc starts.
  for (const Path& path : {file, output}) {
    if (path.filename().string().starts_with("tmpxft_")) return false;
  }
  return is_source(file) || has_any(words, {"cu", "cuda", "c++", "-xcuda", "-xc++", "-x=cu"});
}

std::optional<Path> toolkit_of(const Command& command) {
  for (const std::string& word : command.words) {
    if (!word.starts_with('/') || !word.ends_with("/nvcc")) continue;
    Path root = real_path(word).parent_path().parent_path();
    if (is_file(root / "include/cuda_runtime.h")) return root;
  }
  return std::nullopt;
}

class DatabaseReader {
 public:
  explicit DatabaseReader(Path file) { database_.file = std::move(file); }

  Database read(const nlohmann::json& entries) && {
    if (!entries.is_array()) throw InputError("it is not a list of commands");
    for (const nlohmann::json& entry : entries) {
      ++number_;
      add(entry);
    }
    return std::move(database_);
  }

 private:
  [[nodiscard]] std::string text_of(const nlohmann::json& entry, const char* key) const {
    if (entry.contains(key) && entry[key].is_string()) return entry[key];
    throw InputError(fmt::format("entry {} has no `{}`", number_, key));
  }

  [[nodiscard]] Words words_of(const nlohmann::json& entry) const {
    if (!entry.contains("arguments")) {
      return split_shell_words(text_of(entry, "command"), fmt::format("entry {}", number_));
    }
    const nlohmann::json& words = entry["arguments"];
    if (words.is_array() && std::ranges::all_of(words, &nlohmann::json::is_string)) return words;
    throw InputError(fmt::format("`arguments` of entry {} is not a list of words", number_));
  }

  void add(const nlohmann::json& entry) {
    const Path directory = real_path(database_.file.parent_path() / text_of(entry, "directory"));
    const Path named = text_of(entry, "file");
    Command command = command_for(named, words_of(entry), directory);
    const Path file = (is_file(directory / named) ? directory : command.directory) / named;
    Path output = output_of(command.words);
    if (output.empty() && entry.contains("output")) output = text_of(entry, "output");
    if (!output.empty()) output = (command.directory / output).lexically_normal();
    if (!gives_host_code(file, command.words, output)) return;
    if (!database_.toolkit) database_.toolkit = toolkit_of(command);
    // The compiler, a launcher before it and the file are no flags, so reading flags skips them.
    Unit unit = make_unit(file, command.words, command.directory);
    unit.output = output;
    unit.group = group_of(output);
    // A target has a file once, though it may be listed for Debug and for Release.
    if (!unit.group.empty()) command.words = {unit.group};
    if (seen_.emplace(unit.file, command.words).second) database_.units.push_back(std::move(unit));
  }

  Database database_;
  std::size_t number_ = 0;
  std::set<std::pair<Path, Words>> seen_;
};

/// The databases in `folder` and up to `depth` levels under it, by the time they were written.
void collect_databases(const Path& folder, unsigned depth,
                       std::multimap<fs::file_time_type, Path>& found) {
  std::error_code ignored;
  const Path file = folder / database_name;
  if (is_file(file)) {
    found.emplace(fs::last_write_time(file, ignored), file);
  } else if (depth > 0) {
    for (const Path& entry : entries_of(folder)) collect_databases(entry, depth - 1, found);
  }
}

std::optional<Path> database_at(const Path& folder) {
  for (const Path& file : {folder / database_name, folder / "build" / database_name}) {
    if (is_file(file)) return file;
  }
  std::error_code ignored;
  const bool is_project =
      std::ranges::any_of(Words{".git", "CMakeLists.txt", "Makefile", "meson.build"},
                          [&](const auto& name) { return fs::exists(folder / name, ignored); });
  if (!is_project) return std::nullopt;
  std::multimap<fs::file_time_type, Path> found;
  for (const Path& entry : entries_of(folder)) {
    const std::string name = lower_case(entry.filename().string());
    if (name == "out" || name.find("build") != std::string::npos)
      collect_databases(entry, 2, found);
  }
  return found.empty() ? std::nullopt : std::optional(found.rbegin()->second);
}

}  // namespace

Words flags_from(const Path& directory, Words flags) {
  if (flags.empty()) return flags;
  flags.insert(flags.begin(), "-working-directory=" + directory.string());
  flags.emplace_back("-working-directory=.");
  return flags;
}

Unit make_unit(const Path& file, Words flags, const Path& directory) {
  // A source that is a link finds its headers beside the link.
  const Path place = real_path(fs::absolute(file).parent_path()) / file.filename();
  return {{shown(place), flags_from(directory, std::move(flags))}, real_path(place)};
}

bool is_cmake_group(const Path& group) {
  return group.extension() == ".dir" && group.parent_path().filename() == "CMakeFiles";
}

std::string group_name(const Path& group) {
  return is_cmake_group(group) ? group.stem() : group.filename();
}

std::optional<Path> find_database(const Path& start) {
  for (const Path& folder : folders_upwards(start)) {
    if (auto file = database_at(folder)) return file;
  }
  return std::nullopt;
}

Database read_database(const Path& place) {
  const Path file = real_path(is_file(place) ? place : place / database_name);
  if (!is_file(file)) {
    throw InputError(fmt::format(
        "no {} in '{}': CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and other builds "
        "under `bear -- make`",
        database_name, shown(place)));
  }
  try {
    std::error_code ignored;
    if (fs::file_size(file, ignored) > largest_database)
      throw InputError("it is larger than 1 GiB");
    const std::optional<std::string> text = read_text(file);
    if (!text) throw InputError("it cannot be read");
    return DatabaseReader(file).read(nlohmann::json::parse(*text));
  } catch (const nlohmann::json::parse_error& error) {
    throw InputError(fmt::format("'{}' is not a compile database: invalid JSON at byte {}",
                                 shown(file), error.byte));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("'{}' is not a compile database: {}", shown(file), error.what()));
  }
}

}  // namespace vramfit::project
