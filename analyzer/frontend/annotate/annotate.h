#pragma once

#include <span>

namespace clang {
class ASTContext;
class CodeGenerator;
class Decl;
}  // namespace clang

namespace vramfit {

/// Notes in the generated module what only the AST knows about functions, variables and types.
void annotate(clang::ASTContext& context, std::span<clang::Decl* const> user_declarations,
              clang::CodeGenerator& generator);

}  // namespace vramfit
