#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
}

namespace vramfit {

/// Abandons the task where macros or templates multiply as no real program's do.
std::unique_ptr<clang::ASTConsumer> make_expansion_guard();

}  // namespace vramfit
