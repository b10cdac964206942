#pragma once

// The macros that the build's compilers predefine, where they differ from Clang's.

#include "analyzer/frontend/command/source.h"
#include "analyzer/program/device_pass.h"

namespace vramfit {

/// nvcc's, which every header sees.
Macros shared_macros(const Source& source, DevicePass pass);

/// The host compiler's identity and the effects of its flags, which only the program's own files
/// and its libraries see. Each value is a text in quotes, or numbers with commas between them.
Macros program_macros(const Source& source);

}  // namespace vramfit
