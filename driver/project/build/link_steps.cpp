#include "driver/project/build/link_steps.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <nlohmann/json.hpp>
#include <set>

#include "analyzer/support/input_error.h"
#include "driver/project/build/shell_words.h"

namespace vramfit::project {
namespace {

using llvm::StringRef;
using nlohmann::json;
using Kind = LinkStep::Kind;
using Steps = std::vector<LinkStep>;
using Words = std::vector<std::string>;

FilePath normal(const FilePath& directory, const FilePath& path) {
  return (directory / path).lexically_normal();
}

/// With the content of each `@FILE` in its place. Throws `InputError`.
Words link_words(StringRef line, const FilePath& directory) {
  Words words;
  for (const std::string& word : split_shell_words(line, "a link command")) {
    if (!word.starts_with('@') && !word.ends_with(".rsp")) {
      words.push_back(word);
      continue;
    }
    const auto text = read_text(directory / word.substr(word.starts_with('@') ? 1 : 0));
    if (!text) throw InputError("a link command names a file that is not there");
    llvm::append_range(words, split_shell_words(*text, "a link command"));
  }
  return words;
}

void add_inputs(const Words& words, const FilePath& directory, LinkStep& step) {
  bool is_whole = false;
  for (const std::string& word : words) {
    const bool is_list = word.starts_with("-Wl,") || word.starts_with("-Xlinker=");
    for (StringRef part : llvm::split(word, is_list ? "," : "\n")) {
      part.consume_front("-Xlinker=");
      if (part == "--whole-archive") is_whole = true;
      if (part == "--no-whole-archive" || part == "--pop-state") is_whole = false;
      if (part.consume_front("-l")) {
        step.inputs.push_back({"lib" + part.str(), is_whole});
      } else if (!part.starts_with("-") && (!is_list || part.ends_with(".a"))) {
        step.inputs.push_back({normal(directory, part.str()), is_whole});
      }
    }
  }
}

std::optional<Kind> kind_named(StringRef type) {
  if (type.ends_with("EXECUTABLE")) return Kind::Executable;
  if (type.ends_with("STATIC_LIBRARY")) return Kind::Archive;
  if (type.ends_with("SHARED_LIBRARY") || type.ends_with("MODULE_LIBRARY")) {
    return Kind::SharedLibrary;
  }
  return std::nullopt;
}

json read_json(const FilePath& file) { return json::parse(read_text(file).value_or("")); }

void add_reply_target(const json& target, const FilePath& source, const FilePath& build,
                      bool is_ninja, Steps& steps) {
  const std::optional<Kind> kind = kind_named(target.at("type").get<std::string>());
  if (!kind) return;
  const FilePath folder = normal(build, target.at("paths").at("build").get<std::string>());
  LinkStep step{normal(folder, "CMakeFiles/" + target.at("name").get<std::string>() + ".dir"),
                *kind,
                normal(build, target.at("artifacts").at(0).at("path").get<std::string>()),
                {}};
  for (const json& file : target.value("sources", json::array())) {
    const std::string path = file.at("path");
    if (path.ends_with(".o")) step.inputs.push_back({real_path(source / path)});
  }
  const FilePath directory = is_ninja ? build : folder;
  Words words;
  for (const json& part : target.value("/link/commandFragments"_json_pointer, json::array())) {
    llvm::append_range(words, link_words(part.at("fragment").get<std::string>(), directory));
  }
  add_inputs(words, directory, step);
  steps.push_back(std::move(step));
}

Steps read_reply(const FilePath& build) {
  const FilePath reply = build / ".cmake/api/v1/reply";
  FilePath newest;
  for (const FilePath& file : entries_of(reply)) {
    if (file.filename().string().starts_with("index-")) newest = file;
  }
  if (newest.empty()) return {};
  const json index = read_json(newest);
  const std::string generator = index.at("cmake").at("generator").at("name");
  Steps steps;
  for (const json& object : index.at("objects")) {
    if (object.at("kind") != "codemodel") continue;
    const json model = read_json(reply / object.at("jsonFile").get<std::string>());
    for (const json& target : model.at("configurations").at(0).at("targets")) {
      add_reply_target(read_json(reply / target.at("jsonFile").get<std::string>()),
                       model.at("paths").at("source").get<std::string>(), build,
                       generator.starts_with("Ninja"), steps);
    }
  }
  return steps;
}

/// The Makefile generator's: `ar qc libNAME.a OBJECTS`, or a compiler's command with `-o`.
Steps read_link_scripts(const std::set<FilePath>& groups) {
  Steps steps;
  for (const FilePath& group : groups) {
    const std::string text = read_text(group / "link.txt").value_or("");
    const FilePath directory = group.parent_path().parent_path();
    Words words = link_words(text, directory);
    auto artifact = std::ranges::find(words, "-o");
    Kind kind = llvm::is_contained(words, "-shared") ? Kind::SharedLibrary : Kind::Executable;
    if (artifact != words.end()) {
      ++artifact;
    } else {
      artifact = llvm::find_if(words, [](const std::string& word) { return word.ends_with(".a"); });
      kind = Kind::Archive;
    }
    if (artifact == words.end()) continue;
    steps.push_back({group, kind, normal(directory, *artifact), {}});
    std::erase(words, std::string(*artifact));
    add_inputs(words, directory, steps.back());
  }
  return steps;
}

/// Undoes Ninja's escapes, and ends a word at each space and colon that has none.
Words ninja_words(StringRef text) {
  Words words(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '$' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (text[i] != ' ' && text[i] != ':') {
      words.back() += text[i];
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

/// `build ARTIFACT: CXX_EXECUTABLE_LINKER__NAME_ OBJECTS | ...`, and then its variables.
Steps read_ninja(const FilePath& build) {
  Steps steps;
  bool in_step = false;
  const std::string text = read_text(build / "build.ninja").value_or("");
  for (StringRef line : llvm::split(text, '\n')) {
    if (line.consume_front("build ")) {
      const std::optional<Kind> kind =
          line.contains("_LINKER__") ? kind_named(line.split("_LINKER__").first) : std::nullopt;
      in_step = kind.has_value();
      if (!in_step) continue;
      steps.push_back({{}, *kind, normal(build, ninja_words(line).front()), {}});
      add_inputs(ninja_words(line.split("_LINKER__").second.split(" |").first), build,
                 steps.back());
    } else if (in_step && line.consume_front("  LINK_LIBRARIES = ")) {
      add_inputs(link_words(line, build), build, steps.back());
    } else if (in_step && line.consume_front("  OBJECT_DIR = ")) {
      steps.back().group = normal(build, line.trim("\"\r").str());
    }
  }
  return steps;
}

std::optional<FilePath> build_folder_of(const FilePath& group) {
  for (FilePath folder = group; folder.has_relative_path(); folder = folder.parent_path()) {
    if (is_file(folder / "CMakeCache.txt") || !entries_of(folder / ".cmake/api").empty()) {
      return folder;
    }
  }
  return std::nullopt;
}

}  // namespace

Steps read_link_steps(std::span<const Unit> units) {
  std::set<FilePath> groups;
  for (const Unit& unit : units) {
    if (is_cmake_group(unit.group)) groups.insert(unit.group);
  }
  const auto build = groups.empty() ? std::nullopt : build_folder_of(*groups.begin());
  if (!build) return {};
  try {
    Steps steps = read_reply(*build);
    if (steps.empty()) steps = read_ninja(*build);
    return steps.empty() ? read_link_scripts(groups) : steps;
  } catch (const std::exception&) {
    // These files are internal to CMake. If they cannot be read, symbols find the programs.
    return {};
  }
}

}  // namespace vramfit::project
