#pragma once

// Compiling the kernels of Thrust and CUB takes longer than all the rest of a file, and by
// themselves they need no heap and no more than the default stack. What a program hands them may.
// A kernel's template arguments name all of that, so in
//
//   thrust::transform(x.begin(), x.end(), y.begin(), Scale{2});
//
// only `float`, `Scale` and what its members call are judged. Any doubt counts as a demand.

#include <span>

namespace clang {
class Decl;
class FunctionDecl;
}  // namespace clang

namespace vramfit {

/// Whether one of `kernels`, none of which is the user's, may take memory or pass a limit.
bool may_be_demanding(std::span<const clang::FunctionDecl* const> kernels,
                      std::span<clang::Decl* const> user_declarations);

}  // namespace vramfit
