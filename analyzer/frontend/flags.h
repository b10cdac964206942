#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace vramfit {

enum class Language { C, Cxx, Cuda };

/// What a user's flags say about the meaning of the source. Everything else is left out, so no
/// flag can load a plugin, run a tool or write a file.
struct Flags {
  std::vector<std::string> preprocessor;  ///< Search paths, macros and forced includes, for Clang.
  std::vector<std::string> dialect;       ///< Other flags, for Clang.
  std::string c_standard = "gnu17";
  std::string cxx_standard = "gnu++17";
  std::optional<Language> language;  ///< From `-x`.
  std::optional<std::filesystem::path> cuda_path;
  bool relocatable = false;
  bool extended_lambdas = false;
  bool relaxed_constexpr = false;
  bool for_windows = false;  ///< From the request; no flag sets it.
};

/// An absolute path, made relative if it lies under the working directory.
std::filesystem::path from_working_directory(const std::filesystem::path& path);

/// Reads nvcc's and Clang's spellings, as if they followed those of `earlier`. Relative paths start
/// at `directory`, or at that of the last `-working-directory` before them. Throws `InputError`.
Flags read_flags(std::span<const std::string> words, const std::filesystem::path& directory = {},
                 Flags earlier = {});

}  // namespace vramfit
