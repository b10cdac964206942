#pragma once

#include "driver/project/build/build.h"

namespace vramfit::project {

class Reach;

/// Does what the linker would: starts from the candidate's own units, and adds those that define
/// what is needed. A choice that it cannot make becomes a doubt.
Assembly assemble(const Candidate& candidate, const Build& build, SourceIndex& index, Reach& reach);

}  // namespace vramfit::project
