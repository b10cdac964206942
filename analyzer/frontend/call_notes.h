#pragma once

namespace clang {
class ASTContext;
class CodeGenerator;
}  // namespace clang

namespace vramfit {

/// Attaches to each call in user code how the source spells its arguments and its receiver.
void attach_call_notes(clang::ASTContext& context, clang::CodeGenerator& generator);

}  // namespace vramfit
