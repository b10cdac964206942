#pragma once

#include <string>
#include <vector>

#include "analyzer/frontend/command/flags.h"

namespace vramfit::offload {

/// Whether the directives of a file with these flags go to the GPU.
bool offloads_openmp(const Flags& flags, Language language);
bool offloads_openacc(const Flags& flags);
/// Whether only the compiler's installation decides where OpenMP's directives go.
bool may_offload_openmp(const Flags& flags, Language language);

/// The marks of offload_calls.h that such a file gives its program. None if it offloads nothing.
std::vector<std::string> marks_of(const Flags& flags, Language language);

/// What Clang needs to lower the directives in such a file's host code.
std::vector<std::string> arguments_for(const Flags& flags, Language language);

}  // namespace vramfit::offload
