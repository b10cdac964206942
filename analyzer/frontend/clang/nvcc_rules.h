#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
class Sema;
}  // namespace clang

namespace vramfit {

/// Makes Clang treat declarations as nvcc does, where they differ:
/// - A function has one execution space, that of all its declarations together. To Clang, those
///   with different spaces are overloads or errors.
/// - A deduction guide has none, and a defaulted member has both.
/// - A trait tells an extended lambda from others.
/// - No constructor runs for a `__shared__` variable. Clang refuses one that would.
std::unique_ptr<clang::ASTConsumer> make_nvcc_rules();

/// nvcc lets a `__host__ __device__` function call one that has only one of the two, for the side
/// that can. This takes back the errors that Clang has deferred for that.
void allow_calls_across_spaces(clang::Sema& sema);

}  // namespace vramfit
