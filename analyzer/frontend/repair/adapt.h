#pragma once

// What g++ or nvcc takes and Clang refuses, made to compile with the same meaning. Nothing is
// dropped here: that is left to `repair`.

#include "analyzer/frontend/repair/repair.h"

namespace clang {
class DiagnosticsEngine;
}

namespace vramfit {

/// Silences the errors after which Clang goes on with the code's whole meaning.
void overlook_harmless_errors(clang::DiagnosticsEngine& diagnostics);

/// Rewrites the code at each error of a known kind, in any file. False where there is none.
bool adapt(clang::ASTContext& context, const Transcript& transcript, Repairs& repairs);

}  // namespace vramfit
