#pragma once

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/TokenKinds.h>
#include <llvm/ADT/StringRef.h>

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analyzer/program/program.h"

namespace clang {
class DeclContext;
class NamedDecl;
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
  struct Note {
    unsigned id = 0;
    clang::SourceLocation place;
    const clang::NamedDecl* subject = nullptr;  ///< The first declaration that it names.
  };

  clang::SourceLocation place;  ///< In user code; invalid where none is involved.
  std::string message;
  unsigned id = 0;                 ///< One of `clang::diag`.
  clang::SourceLocation origin{};  ///< Where Clang reports it, which may be in a library.
  std::vector<clang::CharSourceRange> ranges{};
  std::vector<Note> notes{};
  const clang::DeclContext* scope = nullptr;  ///< That lacks the member which it names.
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
  std::map<std::string, std::string> doubted_headers;  ///< By the text of such a condition.
  /// Of the headers that the file includes. It stands for the cost of the run, and unlike time it
  /// is the same on every machine.
  std::uint64_t header_bytes = 0;
};

/// The first few that the error may follow from.
std::vector<std::string> headers_missed_by(const CompileError& error, const Transcript& transcript,
                                           const clang::SourceManager& sources);
/// The error's message, after the missing headers that it may follow from. One in a library is
/// given its place there.
std::string explain(const CompileError& error, const Transcript& transcript,
                    const clang::SourceManager& sources);

std::unique_ptr<clang::DiagnosticConsumer> record_errors(Transcript& transcript);

/// Also makes a missing header harmless.
void record_headers(clang::Preprocessor& preprocessor, Transcript& transcript);

void record_tokens(clang::Preprocessor& preprocessor, Transcript& transcript);

}  // namespace vramfit
