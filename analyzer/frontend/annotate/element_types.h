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

/// The type that `factor` is the `sizeof` of, unless that is one byte. Otherwise null.
clang::QualType measured_by(const clang::Expr* factor, const clang::ASTContext& context);

/// Fills in `sized_as` where the one `sizeof` among the `factors` of a size cannot stand for
/// `type`.
void note_wrong_sizeof(clang::QualType type, llvm::ArrayRef<const clang::Expr*> factors,
                       const clang::ASTContext& context, Element& element);

/// Whether `callee` belongs to a container of Thrust's whose elements have more than one byte.
bool counts_elements(const clang::FunctionDecl* callee);

}  // namespace vramfit
