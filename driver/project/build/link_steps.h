#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/project/build/database.h"

namespace vramfit::project {

/// How CMake makes one target out of objects and libraries.
struct LinkStep {
  enum class Kind { Executable, Archive, SharedLibrary };
  struct Input {
    FilePath path;          ///< Absolute and normal. For `-lNAME`, just `libNAME`.
    bool is_whole = false;  ///< It follows `--whole-archive`.
  };

  FilePath group;  ///< As `Unit::group`.
  Kind kind = Kind::Executable;
  FilePath artifact;
  std::vector<Input> inputs;  ///< In the linker's order. The target's own objects may be left out.
};

/// What configuring left beside the units' objects: the file API's reply, or else the link commands
/// of the Makefile or Ninja generator. Targets that none of them describes are left out.
std::vector<LinkStep> read_link_steps(std::span<const Unit> units);

}  // namespace vramfit::project
