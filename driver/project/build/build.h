#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "driver/project/programs/candidates.h"

// Finds a project's programs, and the files of each, without running its build. A `Unit` is one
// entry of the compile database. A `Candidate` is an executable or a library, found from CMake's
// link commands or from a `main`. An `Assembly` is the units that a linker would take for it:
//
//   main.cpp   defines `main`, calls `solve`    the candidate's own unit
//   solver.cu  defines `solve`                  joins, since `solve` is needed
//   plot.cu    defines `plot`                   stays out
//
// If a second file also defined `solve`, and no link command chose between them, the assembly would
// hold a `Doubt`, which marks the result as incomplete.
namespace vramfit::project {

/// A source file that the build does not list: it is newer than the database, or only in an
/// overlay.
struct Spare {
  UnitId unit = 0;
  UnitId model = 0;  ///< The unit that is most like it, whose flags it has.
};

/// All that may be compiled, and the programs that it may make.
struct Build {
  std::vector<Unit> units;
  std::vector<Candidate> candidates;
  std::vector<Spare> spares;
};

/// Whether the system or CUDA supplies a symbol. A definition in the project, such as a test's
/// mock, then counts only where a link command says so.
using IsSupplied = std::function<bool(const std::string& symbol)>;

/// The files of one program.
struct Assembly {
  /// A part of the program that is missing or ambiguous, and how the user can supply it.
  struct Doubt {
    Omission omission;
    std::string help;
  };

  /// False for a library that a program uses, and for a program that an overlay takes away.
  bool exists = true;
  UnitIds members;
  UnitIds doubtful;  ///< They may be members.
  std::vector<Doubt> doubts;
  std::vector<std::string> assumptions;
  std::vector<std::string> hints;  ///< What may explain a function without a definition.
};

}  // namespace vramfit::project
