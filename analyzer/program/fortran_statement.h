#pragma once

#include <llvm/ADT/StringRef.h>

namespace vramfit::fortran {

/// The metadata that names the statement behind a call, which is what a Fortran programmer knows.
/// The result in that call's `notes::Call` is the variable, and its one argument the size.
inline constexpr llvm::StringLiteral statement_metadata = "vramfit.statement";

}  // namespace vramfit::fortran
