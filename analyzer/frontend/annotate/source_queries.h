#pragma once

#include <clang/Basic/SourceLocation.h>

#include <span>
#include <vector>

#include "analyzer/footprint/site.h"

namespace clang {
class ASTContext;
class Decl;
class FunctionDecl;
class VarDecl;
}  // namespace clang

namespace vramfit {

/// Inside a macro, the place where the macro is used.
Location location_of(clang::SourceLocation place, const clang::SourceManager& sources);

/// Whether `place` is in a file of the program's own.
bool is_user_code(clang::SourceLocation place, const clang::SourceManager& sources);

/// A kernel or a `__device__` function that the host cannot call.
bool is_device_only(const clang::FunctionDecl& function);

bool is_managed(const clang::VarDecl& variable);

/// Every declaration in user code: local ones, lambdas and instantiations included. `precompiled`
/// are the outermost of those that a precompiled header holds.
std::vector<clang::Decl*> user_declarations(clang::ASTContext& context,
                                            std::span<clang::Decl* const> precompiled = {});

}  // namespace vramfit
