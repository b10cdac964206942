#pragma once

#include <span>

namespace clang {
class CodeGenerator;
class Decl;
}  // namespace clang

namespace vramfit {

/// Notes the functions that `PYBIND11_MODULE`, `TORCH_LIBRARY` and `RegisterOperators` offer to
/// Python. A lambda among them gets the name that it is offered by.
void note_exports(std::span<clang::Decl* const> user_declarations, clang::CodeGenerator& generator);

}  // namespace vramfit
