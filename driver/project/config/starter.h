#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/project/build/build.h"

namespace vramfit::project {

/// What a first `vramfit.toml` in the working directory can say. Paths start there.
struct Starter {
  struct Entry {
    std::string name;
    std::vector<std::string> files{};  ///< Empty where a database has them.
    std::vector<std::string> flags{};
  };

  std::optional<std::string> database;
  std::vector<Entry> programs;  ///< Those that may use a GPU.
  std::vector<std::string> vendored_folders;
  bool has_cmake = false;
  bool has_extensions = false;  ///< The programs are PyTorch extensions.
};

/// Without a database, it compiles the sources under the working directory to tell which belong
/// together, unless they are many. Throws `InputError`.
Starter survey_project(const std::optional<FilePath>& database, const CompileRequest& request,
                       const IsSupplied& is_supplied);
std::string starter_text(const Starter& starter, std::vector<std::string> devices);
/// What was found and what to do now, in whole sentences.
std::string next_step(const Starter& starter);

}  // namespace vramfit::project
