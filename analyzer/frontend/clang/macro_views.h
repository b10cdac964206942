#pragma once

// Clang parses every file, but the program must take the branches that it takes with its own
// compiler. The C and C++ libraries and CUDA's headers, told that Clang is GCC 12, would use what
// Clang lacks. So a few macros have two definitions, and the file that is being read picks one.

#include "analyzer/frontend/command/source.h"

namespace clang {
class Preprocessor;
}

namespace vramfit {

/// From here on, files outside the source's system folders see its `program_macros`.
void switch_macros(clang::Preprocessor& preprocessor, const Source& source);

}  // namespace vramfit
