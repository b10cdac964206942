#pragma once

#include "analyzer/exec/code/image.h"

namespace vramfit {

/// Moves the variables of `function` into registers, and the bodies of a library's small leaf
/// functions into it. At -O0, `*it` and `v[i]` are calls, which cost ten times their work.
/// An inlined instruction takes the place of its call, so sites stay in the caller.
void simplify(Function& function, Image& image);
/// Whether any code but a library's own names `function`, or did before it was inlined.
bool is_named_by_program(const llvm::Function& function);

}  // namespace vramfit
