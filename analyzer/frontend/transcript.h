#pragma once

#include <clang/Basic/SourceLocation.h>
#include <clang/Basic/TokenKinds.h>
#include <llvm/ADT/StringRef.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analyzer/frontend/program.h"

namespace clang {
class DiagnosticConsumer;
class Preprocessor;
}  // namespace clang

namespace vramfit {

/// A token as the parser saw it, after macro expansion.
struct Token {
  clang::tok::TokenKind kind = clang::tok::unknown;
  llvm::StringRef name;  ///< Of an identifier or a keyword.
  clang::SourceLocation place;
  /// The text that produced it: itself, or the whole use of a macro.
  clang::FileID file;
  unsigned begin = 0;
  unsigned end = 0;
};

struct CompileError {
  clang::SourceLocation place;  ///< In user code; invalid where none is involved.
  std::string message;
  bool is_unknown_name = false;
  bool is_at_include = false;  ///< All that is known is the library header that it lies in.
};

struct MissingHeader {
  clang::SourceLocation place;
  std::string name;
};

/// What one run of Clang met in user code.
struct Transcript {
  std::vector<Token> tokens;
  std::vector<CompileError> errors;
  std::vector<MissingHeader> missing_headers;
  /// Conditions on macros that a missing header could have defined.
  std::vector<Omission> doubtful_conditions;
};

std::unique_ptr<clang::DiagnosticConsumer> record_errors(Transcript& transcript);

/// Also makes a missing header harmless.
void record_headers(clang::Preprocessor& preprocessor, Transcript& transcript);

void record_tokens(clang::Preprocessor& preprocessor, Transcript& transcript);

}  // namespace vramfit
