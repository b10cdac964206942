#pragma once

#include <functional>
#include <memory>
#include <vector>

namespace clang {
class ASTConsumer;
class CodeGenerator;
class Decl;
}  // namespace clang

namespace vramfit {

/// Clang lowers an inline or a static function only where the file calls it. This also lowers those
/// that use a GPU, the other members of their classes, and virtual functions.
std::unique_ptr<clang::ASTConsumer> with_unused_functions(
    std::unique_ptr<clang::CodeGenerator> generator,
    std::function<std::vector<clang::Decl*>()> declarations);

}  // namespace vramfit
