#pragma once

#include <span>

#include "analyzer/frontend/command/clang_command.h"

namespace vramfit {

/// Finds the toolkit and the host compiler that build each source. Throws `InputError` where one
/// needs CUDA's headers and there are none.
void resolve_toolchains(std::span<Source> sources, const CompileRequest& request,
                        const ClangEnvironment& environment, FileView& files);

}  // namespace vramfit
