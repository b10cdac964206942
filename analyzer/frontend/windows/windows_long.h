#pragma once

#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/StringRef.h>

namespace clang {
class Preprocessor;
}

namespace vramfit {

/// Gives `long` 32 bits in the program's own files, as they are read. Call it before parsing.
void narrow_long(clang::Preprocessor& preprocessor);

/// `piece`, a part of the file that holds `place`, as it was before `narrow_long`.
llvm::StringRef as_written(llvm::StringRef piece, clang::SourceLocation place,
                           const clang::SourceManager& sources);

}  // namespace vramfit
