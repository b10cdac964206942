#pragma once

#include <span>

namespace clang {
class ASTContext;
class CodeGenerator;
class Decl;
}  // namespace clang

namespace vramfit {

/// Attaches to each call in user code how the source spells its arguments and its receiver.
void attach_call_notes(clang::ASTContext& context, std::span<clang::Decl* const> user_declarations,
                       clang::CodeGenerator& generator);

}  // namespace vramfit
