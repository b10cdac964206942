#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "analyzer/frontend/compile.h"
#include "analyzer/frontend/fortran/unit.h"

namespace vramfit {
class FileView;
}

namespace vramfit::fortran {

/// One file as it was read, and all that gives it meaning.
struct FortranSource {
  std::string path;
  std::string text;
  /// For Flang. None of the user's flags is passed on as it is, so none can run or load anything.
  std::vector<std::string> options{};
  std::vector<std::filesystem::path> include_folders{};
  Memory default_memory = Memory::Host;
  bool is_built_in = false;
  /// The directives that the flags turn on, and that take GPU memory in ways without a model.
  std::vector<std::string> offload_directives{};
  std::vector<Omission> omissions{};

  /// Whether its text may be less than what is compiled.
  [[nodiscard]] bool needs_preprocessing() const;
};

/// Reads nvfortran's flags, and Flang's and gfortran's. Throws `InputError`.
FortranSource read_fortran_source(const SourceCommand& command, const CompileRequest& request,
                                  FileView& files);

/// What orders the files. A submodule `b` of `a` is named `a-b`, as its module file is.
struct ModuleNames {
  std::set<std::string> defined;
  std::set<std::string> used;
};
ModuleNames scan_modules(std::string_view text);
/// Marks the source if `text` has any of its `offload_directives`.
void note_offloading(std::string_view text, FortranSource& source);

}  // namespace vramfit::fortran
