#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/frontend/program.h"

namespace vramfit {

struct CompileRequest {
  std::vector<std::filesystem::path> files;
  std::vector<std::string> flags;  ///< nvcc's or Clang's.
  std::optional<std::filesystem::path> cuda_path;
  std::optional<std::filesystem::path> cache_dir;  ///< Empty turns the cache off.
  unsigned jobs = 0;                               ///< Zero is one for each core.
  /// Bitcode whose definitions are linked in where the program needs them and has none.
  std::vector<std::string_view> libraries;
  /// Contents that stand in for the disk's, by absolute path. An empty entry hides the file.
  std::map<std::filesystem::path, std::optional<std::string>> overlay;
};

/// vramfit's folder in the user's cache. Empty where the user has none.
std::optional<std::filesystem::path> default_cache_dir();

/// Throws `InputError` where there is nothing to analyse.
Program compile(const CompileRequest& request);

}  // namespace vramfit
