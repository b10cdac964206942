#include "driver/project/build/cmake_records.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/StringSwitch.h>

namespace vramfit::project {
namespace {

using llvm::StringRef;
using Family = CompilerFamily;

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

}  // namespace

std::optional<FilePath> recorded_build_folder(const FilePath& build) {
  const std::string cache = read_text(build / "CMakeCache.txt").value_or("");
  const StringRef folder =
      StringRef(cache).split("\nCMAKE_CACHEFILE_DIR:INTERNAL=").second.split('\n').first.trim();
  return folder.empty() ? std::nullopt : std::optional<FilePath>(folder.str());
}

std::map<std::string, HostCompiler> recorded_compilers(const FilePath& build) {
  std::map<std::string, HostCompiler> compilers;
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
      if (family != Family::Unknown && version)
        compilers[value_of(script, prefix + "COMPILER").str()] = {family, *version};
    }
  }
  return compilers;
}

}  // namespace vramfit::project
