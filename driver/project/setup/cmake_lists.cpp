#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "driver/project/build/cmake_script.h"
#include "driver/project/setup/build_files.h"
#include "driver/project/sources/words.h"

namespace vramfit::project {
namespace {

using llvm::StringRef;

constexpr unsigned deepest_include = 4;

class CMakeReader {
 public:
  CMakeReader(const FilePath& source, BuildSettings& settings)
      : source_(source), settings_(settings), variables_(settings.variables) {}

  void read(const FilePath& file, unsigned depth) {
    variables_["CMAKE_CURRENT_LIST_DIR"] = file.parent_path();
    for (const CMakeCommand& command : cmake_commands(read_text(file).value_or(""))) {
      const std::vector<std::string> arguments = expanded(command.arguments);
      const std::vector<StringRef> words(arguments.begin(), arguments.end());
      if (steer(command.name, words) || words.empty() ||
          !llvm::all_of(levels_, [](Level each) { return each.is_on; }))
        continue;
      if (command.name != "include") {
        run(command.name, words);
      } else if (depth < deepest_include) {
        const FilePath folder = variables_["CMAKE_CURRENT_SOURCE_DIR"];
        const FilePath named = folder / arguments[0];
        read(is_file(named) ? named : folder / "cmake" / (arguments[0] + ".cmake"), depth + 1);
      }
    }
  }

 private:
  struct Level {
    bool is_on;
    bool was_on;
  };

  [[nodiscard]] std::vector<std::string> expanded(std::span<const std::string> arguments) const {
    std::vector<std::string> words;
    for (const std::string& argument : arguments) {
      const std::string text = with_variables(argument, "${", '}', variables_);
      for (const StringRef word : llvm::split(text, ';')) words.emplace_back(word);
    }
    return words;
  }

  [[nodiscard]] StringRef value_of(StringRef word) const {
    const auto found = variables_.find(word.str());
    return found != variables_.end() ? StringRef(found->second) : word;
  }

  [[nodiscard]] bool holds(Tokens words) const {
    for (const StringRef sign : {"OR", "AND"}) {
      int depth = 0;
      for (const auto& [i, word] : llvm::enumerate(words)) {
        depth += (word == "(" ? 1 : 0) - (word == ")" ? 1 : 0);
        if (depth != 0 || word != sign) continue;
        const bool left = holds(words.take_front(i));
        return left == (sign == "OR") ? left : holds(words.drop_front(i + 1));
      }
    }
    if (words.empty()) return false;
    if (words[0] == "NOT") return !holds(words.drop_front());
    if (words[0] == "(" && words.size() > 1) return holds(words.drop_front().drop_back());
    if (words.size() == 2) return words[0] == "DEFINED" && variables_.contains(words[1].str());
    if (words.size() == 3) {
      return has_any(words[1], {"STREQUAL", "EQUAL", "MATCHES"}) &&
             value_of(words[0]) == value_of(words[2]);
    }
    const StringRef value = value_of(words[0]);
    return is_gpu_switch(words[0]) ||
           (value != words[0] ? is_true_constant(value) : has_any(value, {"ON", "TRUE", "1"}));
  }

  /// Follows `if` and its kin, and passes over the bodies of loops and functions.
  bool steer(StringRef name, Tokens words) {
    if (has_any(name, {"if", "function", "macro", "foreach", "while"})) {
      const bool is_on = name == "if" && holds(words);
      levels_.push_back({is_on, is_on});
    } else if (!levels_.empty() && name.starts_with("else")) {
      Level& level = levels_.back();
      level.is_on = !level.was_on && (name == "else" || holds(words));
      level.was_on |= level.is_on;
    } else if (!levels_.empty() && name.starts_with("end")) {
      levels_.pop_back();
    } else {
      return false;
    }
    return true;
  }

  void run(StringRef name, Tokens words) {
    if (name == "set" || (name == "list" && words.size() > 2 && words[0] == "APPEND")) {
      set(name == "set" ? words : words.drop_front(), name == "list");
    } else if (name == "option") {
      variables_.try_emplace(
          words[0].str(), is_gpu_switch(words[0]) ? "ON" : (words.size() > 2 ? words[2] : "OFF"));
    } else if (name == "project") {
      set_project(words);
    } else if (name.ends_with("add_library") || name.ends_with("add_executable")) {
      const auto is_ours = [&](StringRef word) {
        return word.ends_with(source_.filename().native());
      };
      const auto names_source = [](StringRef word) { return is_source(word.str()); };
      if (llvm::any_of(words, names_source) && llvm::none_of(words, is_ours))
        other_targets_.insert(words[0].str());
    } else if (name.starts_with("target_") && other_targets_.contains(words[0].str()) &&
               has_any(words, {"PRIVATE"})) {
      return;
    } else if (name.ends_with("compile_definitions")) {
      for (const StringRef word : words.drop_front(name.starts_with("target_") ? 1 : 0)) {
        if (!has_any(word, {"PRIVATE", "PUBLIC", "INTERFACE"}))
          add_flag((word.starts_with("-D") ? "" : "-D") + word.str());
      }
    } else if (name == "add_definitions" || name.ends_with("compile_options")) {
      add_flags(words);
    } else if (name == "target_compile_features" && has_any(words, {"cxx_std_20", "cuda_std_20"})) {
      add_flag("-std=c++20");
    }
  }

  void set(Tokens words, bool appends) {
    const StringRef name = words[0];
    const Tokens value = words.drop_front().take_until(
        [](StringRef word) { return word == "CACHE" || word == "PARENT_SCOPE"; });
    if (has_any(words, {"CACHE"}) && variables_.contains(name.str())) return;
    std::string& text = variables_[name.str()];
    text = (appends && !text.empty() ? text + ";" : "") + llvm::join(value, ";");
    if (has_any(name, {"CMAKE_CXX_STANDARD", "CMAKE_CUDA_STANDARD"})) add_flag("-std=c++" + text);
    if (name.ends_with("_FLAGS")) add_flags(value);
  }

  void set_project(Tokens words) {
    variables_["PROJECT_NAME"] = words[0];
    variables_["PROJECT_SOURCE_DIR"] = variables_["CMAKE_CURRENT_SOURCE_DIR"];
    const Tokens version = words.drop_until([](StringRef word) { return word == "VERSION"; });
    for (const std::string& prefix : {std::string("PROJECT"), words[0].str()}) {
      StringRef rest = version.size() > 1 ? version[1] : "0";
      variables_[prefix + "_VERSION"] = rest;
      for (const char* part : {"_VERSION_MAJOR", "_VERSION_MINOR", "_VERSION_PATCH"}) {
        variables_[prefix + part] = rest.empty() ? "0" : rest.split('.').first;
        rest = rest.split('.').second;
      }
    }
  }

  void add_flags(Tokens arguments) {
    for (const StringRef argument : arguments) {
      for (const StringRef word : llvm::split(argument, ' ')) add_flag(word.str());
    }
  }

  /// Only the build knows a generator expression, or a variable that it finds out.
  void add_flag(const std::string& flag) {
    if (flag.find('$') == std::string::npos && !flag.ends_with('=')) settings_.add_flag(flag);
  }

  const FilePath& source_;
  BuildSettings& settings_;
  Macros& variables_;
  std::vector<Level> levels_;
  std::set<std::string> other_targets_;  ///< They list their sources, and ours is not among them.
};

}  // namespace

void read_cmake(const FilePath& file, const FilePath& source, BuildSettings& settings) {
  if (!is_file(file)) return;
  settings.variables.insert({{"UNIX", "1"},
                             {"CMAKE_SYSTEM_NAME", "Linux"},
                             {"CMAKE_BUILD_TYPE", "Release"},
                             {"CMAKE_SOURCE_DIR", file.parent_path()}});
  settings.variables["CMAKE_CURRENT_SOURCE_DIR"] = file.parent_path();
  CMakeReader(source, settings).read(file, 0);
}

}  // namespace vramfit::project
