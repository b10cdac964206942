#pragma once

#include <llvm/ADT/StringSet.h>

#include <string>

#include "analyzer/frontend/compile.h"

namespace vramfit::project {

/// What a lexical scan of one file finds, in every branch of each `#if`. It decides which files are
/// worth compiling to answer a question; the compiler then gives the answer.
struct Outline {
  enum class Main { None, Conditional, Certain };

  llvm::StringSet<> outer;  ///< The names outside all bodies: what the file may define.
  llvm::StringSet<> inner;  ///< The names in bodies, macros and initialisers: what it may use.
  llvm::StringSet<> definitions;  ///< Functions and variables that other files could link to.
  llvm::StringSet<> in_macros;
  Main main = Main::None;
  bool may_run_at_startup = false;
  bool expands_outer_macro = false;  ///< So it may define names that it does not spell.
  bool names_gpu_api = false;
};

/// For C, C++ and CUDA.
Outline outline_of(llvm::StringRef text);
/// The name by which source text would refer to a mangled symbol. `operator` stands for any.
std::string source_name(const std::string& symbol);

/// A Fortran file cannot be compiled before the modules that it uses are found, so its symbols come
/// from its text. A module is a symbol too, and the main program is `main`.
FileSummary fortran_summary(llvm::StringRef text);
Outline fortran_outline(llvm::StringRef text);

}  // namespace vramfit::project
