#include "driver/project/build/find_cuda.h"

#include <llvm/ADT/StringExtras.h>

#include <map>

#include "driver/project/build/cmake_script.h"

namespace vramfit::project {
namespace {

using Words = std::vector<std::string>;

/// The lists that a script starts with, before it goes on to change them.
std::map<std::string, Words> settings_of(const FilePath& script) {
  std::map<std::string, Words> settings;
  for (const CMakeCommand& command : cmake_commands(read_text(script).value_or(""))) {
    if (command.name != "set" || command.arguments.empty()) continue;
    Words words;
    for (const std::string& argument : llvm::drop_begin(command.arguments)) {
      for (const llvm::StringRef word : llvm::split(argument, ';')) {
        if (!word.empty()) words.emplace_back(word);
      }
    }
    settings.emplace(command.arguments.front(), std::move(words));
  }
  return settings;
}

/// A script is named `OBJECT.CONFIGURATION.cmake`, or `OBJECT.cmake` for the default.
std::string configuration_of(const FilePath& script, const FilePath& object) {
  const std::string stem = script.stem();
  llvm::StringRef rest = stem;
  return rest.consume_front(object.filename().native() + ".") ? rest.upper() : "DEBUG";
}

std::optional<nlohmann::json> entry_of(const FilePath& script) {
  std::map<std::string, Words> settings = settings_of(script);
  Words words = settings["CUDA_NVCC_EXECUTABLE"];
  const Words& source = settings["source_file"];
  const Words& object = settings["generated_file_internal"];
  if (words.size() != 1 || source.size() != 1 || object.size() != 1) return std::nullopt;
  const std::string configuration = "_" + configuration_of(script, object.front());
  const auto add = [&](const std::string& prefix, const std::string& list) {
    for (const std::string& word : settings[list]) words.push_back(prefix + word);
  };
  add("-ccbin=", "CUDA_HOST_COMPILER");
  for (const char* list : {"source_file", "cuda_language_flag", "format_flag", "nvcc_flags"})
    add("", list);
  add("-D", "CUDA_NVCC_COMPILE_DEFINITIONS");
  for (const std::string& suffix : {std::string(), configuration}) {
    add("-Xcompiler=", "CMAKE_HOST_FLAGS" + suffix);
    add("", "CUDA_NVCC_FLAGS" + suffix);
  }
  add("-I", "CUDA_NVCC_INCLUDE_DIRS");
  llvm::append_values(words, "-DNVCC", "-o", object.front());
  return nlohmann::json{{"directory", FilePath(object.front()).parent_path().native()},
                        {"file", source.front()},
                        {"arguments", words}};
}

}  // namespace

std::vector<nlohmann::json> find_cuda_entries(const FilePath& build) {
  std::vector<nlohmann::json> entries;
  const std::string cache = read_text(build / "CMakeCache.txt").value_or("");
  if (cache.find("\nCUDA_NVCC_EXECUTABLE:") == std::string::npos) return entries;
  for (const FilePath& script : glob(build, "**/CMakeFiles/*.dir/**/*_generated_*.cmake")) {
    if (std::optional<nlohmann::json> entry = entry_of(script))
      entries.push_back(*std::move(entry));
  }
  return entries;
}

}  // namespace vramfit::project
