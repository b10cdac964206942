#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "driver/project/build/database.h"

namespace vramfit::project {

class SourceIndex;

/// What may be a program, as far as one can say without compiling.
struct Candidate {
  std::string name;
  FilePath file{};   ///< The executable, where the build says.
  UnitIds own{};     ///< Linked for sure. The one with `main`, if known, is the first.
  UnitIds loaded{};  ///< Of shared libraries and whole archives.
  /// Linked where they define a symbol that is needed. Never null.
  std::shared_ptr<const UnitIds> pool = std::make_shared<UnitIds>();
  /// If false, `pool` holds all that no other program owns, in no order.
  bool links_are_known = true;
  /// It has no `main`, and is analysed by its entries unless a program uses it.
  bool is_library = false;
  /// The build makes a shared library that it does not link, and that it may look for at run time.
  bool may_have_plugins = false;
  std::string scenario{};  ///< The scenario whose `files` these are, if any.
};

/// The file's stem, or its folder's name where the stem is `main`.
std::string program_name(const FilePath& file);

/// The executables, and the libraries that may be left over, among the units of one database.
/// Their names differ, and they are sorted by them.
std::vector<Candidate> find_candidates(std::span<const Unit> units, SourceIndex& index);

}  // namespace vramfit::project
