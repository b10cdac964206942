#pragma once

namespace clang {
class ASTContext;
class CodeGenerator;
}  // namespace clang

namespace vramfit {

/// Notes in the generated module what only the AST knows about functions, variables and types.
void annotate(clang::ASTContext& context, clang::CodeGenerator& generator);

}  // namespace vramfit
