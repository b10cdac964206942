#pragma once

#include <clang/AST/Expr.h>

#include "analyzer/footprint/element.h"

namespace vramfit {

/// Has no bytes for a type that says nothing of a buffer's contents, such as `void`.
Element describe_element(clang::QualType type, const clang::ASTContext& context);

/// The type of what `call` would make a buffer of, were it an allocation; null where it shows
/// none. `converted_to` is what its result is cast to, and may be null.
clang::QualType element_type_of(const clang::Expr& call,
                                llvm::ArrayRef<const clang::Expr*> arguments,
                                clang::QualType converted_to);

}  // namespace vramfit
