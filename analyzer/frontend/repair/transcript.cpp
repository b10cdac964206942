#include "analyzer/frontend/repair/transcript.h"

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include <bit>

#include "analyzer/frontend/annotate/source_queries.h"

namespace vramfit {
namespace {

using clang::SourceLocation;

bool is_unknown_name(unsigned id) {
  namespace diag = clang::diag;
  return id == diag::err_undeclared_var_use || id == diag::err_unknown_typename ||
         id == diag::err_unavailable_message || id == diag::err_no_template ||
         id == diag::err_no_member || id == diag::err_typename_nested_not_found ||
         id == diag::err_typecheck_decl_incomplete_type;
}

const clang::NamedDecl* subject_of(const clang::Diagnostic& info) {
  for (unsigned i = 0; i < info.getNumArgs(); ++i) {
    if (info.getArgKind(i) == clang::DiagnosticsEngine::ak_nameddecl)
      return std::bit_cast<const clang::NamedDecl*>(info.getRawArg(i));
  }
  return nullptr;
}

const clang::DeclContext* scope_of(const clang::Diagnostic& info) {
  for (unsigned i = 0; i < info.getNumArgs(); ++i) {
    if (info.getArgKind(i) == clang::DiagnosticsEngine::ak_declcontext)
      return std::bit_cast<const clang::DeclContext*>(info.getRawArg(i));
  }
  return nullptr;
}

class ErrorRecorder : public clang::DiagnosticConsumer {
 public:
  explicit ErrorRecorder(std::vector<CompileError>& errors) : errors_(errors) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& info) override {
    DiagnosticConsumer::HandleDiagnostic(level, info);
    const bool is_error = level >= clang::DiagnosticsEngine::Error;
    if (is_error) {
      llvm::SmallString<128> message;
      info.FormatDiagnostic(message);
      errors_.push_back({.place = {},
                         .message = message.str().str(),
                         .id = info.getID(),
                         .origin = info.getLocation(),
                         .ranges = info.getRanges(),
                         .scope = scope_of(info),
                         .is_unknown_name = is_unknown_name(info.getID())});
      wants_place_ = true;
    } else if (level != clang::DiagnosticsEngine::Note) {
      wants_place_ = false;
    } else if (!errors_.empty()) {
      errors_.back().notes.push_back({info.getID(), info.getLocation(), subject_of(info)});
    }
    if (!wants_place_ || info.getLocation().isInvalid()) return;
    // An error in a library belongs to the code that instantiated it, which a note names, or else
    // to the line that included it.
    const clang::SourceManager& sources = info.getSourceManager();
    SourceLocation place = info.getLocation();
    wants_place_ = !is_user_code(place, sources);
    if (wants_place_ && !is_error) return;
    while (place.isValid() && !is_user_code(place, sources)) {
      place = sources.getIncludeLoc(sources.getFileID(sources.getExpansionLoc(place)));
    }
    errors_.back().place = place;
    errors_.back().is_at_include = wants_place_;
  }

 private:
  std::vector<CompileError>& errors_;
  bool wants_place_ = false;
};

/// Names of the compiler, the platform and the build, which no header of a project defines.
bool is_set_from_outside(llvm::StringRef macro) {
  return (macro.starts_with("_") && !macro.ends_with("_H") && !macro.ends_with("_H_") &&
          !macro.ends_with("_H__")) ||
         llvm::is_contained({"NDEBUG", "WIN32", "WIN64", "defined", "true", "false"}, macro);
}

class HeaderWatcher : public clang::PPCallbacks {
 public:
  HeaderWatcher(clang::Preprocessor& preprocessor, Transcript& transcript)
      : preprocessor_(preprocessor),
        sources_(preprocessor.getSourceManager()),
        transcript_(transcript) {}

  void InclusionDirective(SourceLocation hash, const clang::Token&, llvm::StringRef name, bool,
                          clang::CharSourceRange, clang::OptionalFileEntryRef file, llvm::StringRef,
                          llvm::StringRef, const clang::Module*, bool,
                          clang::SrcMgr::CharacteristicKind) override {
    if (!file) transcript_.missing_headers.push_back({hash, name.str()});
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID previous,
                        SourceLocation) override {
    // The prelude is left out, since it may be precompiled.
    is_past_prelude_ |= file == sources_.getMainFileID() && previous.isValid();
    if (is_past_prelude_ && reason == LexedFileChangeReason::EnterFile)
      transcript_.header_bytes += sources_.getFileIDSize(file);
  }

  void Ifdef(SourceLocation place, const clang::Token& name,
             const clang::MacroDefinition& macro) override {
    if (!macro) doubt(place, name.getIdentifierInfo()->getName());
  }

  void Ifndef(SourceLocation place, const clang::Token& name,
              const clang::MacroDefinition& macro) override {
    if (!macro && !is_include_guard(name)) doubt(place, name.getIdentifierInfo()->getName());
  }

  void If(SourceLocation place, clang::SourceRange, ConditionValueKind) override {
    check_condition(place);
  }

  void Elif(SourceLocation place, clang::SourceRange, ConditionValueKind value,
            SourceLocation) override {
    if (value != CVK_NotEvaluated) check_condition(place);
  }

 private:
  [[nodiscard]] clang::Lexer lexer_at(SourceLocation place) const {
    const auto [file, offset] = sources_.getDecomposedExpansionLoc(place);
    const llvm::StringRef text = sources_.getBufferData(file);
    return {sources_.getLocForStartOfFile(file), preprocessor_.getLangOpts(), text.begin(),
            text.begin() + offset, text.end()};
  }

  /// `#ifndef NAME`, then `#define NAME` without a value.
  [[nodiscard]] bool is_include_guard(const clang::Token& name) const {
    clang::Lexer lexer = lexer_at(name.getLocation());
    std::array<clang::Token, 5> next;
    for (clang::Token& token : next) lexer.LexFromRawLexer(token);
    const auto spells = [](const clang::Token& token, llvm::StringRef text) {
      return token.is(clang::tok::raw_identifier) && token.getRawIdentifier() == text;
    };
    return spells(next[2], "define") && spells(next[3], name.getIdentifierInfo()->getName()) &&
           next[4].isAtStartOfLine();
  }

  void check_condition(SourceLocation place) {
    if (transcript_.missing_headers.empty()) return;
    clang::Lexer lexer = lexer_at(place);
    clang::Token token;
    lexer.LexFromRawLexer(token);
    for (lexer.LexFromRawLexer(token); !token.isAtStartOfLine() && token.isNot(clang::tok::eof);
         lexer.LexFromRawLexer(token)) {
      if (token.isNot(clang::tok::raw_identifier)) continue;
      if (token.getRawIdentifier().starts_with("__has_")) return;
      check_name(place, token.getRawIdentifier(), 0);
    }
  }

  /// A macro that is defined may still expand to one that is not.
  void check_name(SourceLocation place, llvm::StringRef name, unsigned depth) {
    const clang::MacroInfo* macro =
        preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(name));
    if (!macro) return doubt(place, name);
    if (depth == 4) return;
    for (const clang::Token& token : macro->tokens()) {
      if (token.is(clang::tok::identifier) &&
          macro->getParameterNum(token.getIdentifierInfo()) < 0) {
        check_name(place, token.getIdentifierInfo()->getName(), depth + 1);
      }
    }
  }

  /// One condition for each missing header is enough to say why.
  void doubt(SourceLocation place, llvm::StringRef macro) {
    if (transcript_.missing_headers.size() == headers_blamed_ || is_set_from_outside(macro) ||
        !is_user_code(place, sources_)) {
      return;
    }
    headers_blamed_ = transcript_.missing_headers.size();
    transcript_.doubtful_conditions.push_back(
        {location_of(place, sources_),
         fmt::format("whether the missing header `{}` defines `{}`",
                     transcript_.missing_headers.back().name, macro.str()),
         true});
    transcript_.doubted_headers[transcript_.doubtful_conditions.back().what] =
        transcript_.missing_headers.back().name;
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  Transcript& transcript_;
  size_t headers_blamed_ = 0;
  bool is_past_prelude_ = false;
};

}  // namespace

std::vector<std::string> headers_missed_by(const CompileError& error, const Transcript& transcript,
                                           const clang::SourceManager& sources) {
  std::vector<std::string> headers;
  for (const MissingHeader& header : transcript.missing_headers) {
    if (headers.size() < 3 && !llvm::is_contained(headers, header.name) && error.origin.isValid() &&
        sources.isBeforeInTranslationUnit(header.place, error.origin))
      headers.push_back(header.name);
  }
  return headers;
}

std::string explain(const CompileError& error, const Transcript& transcript,
                    const clang::SourceManager& sources) {
  std::string text = error.message;
  if (error.origin.isValid() && !is_user_code(error.origin, sources)) {
    const Location where = location_of(error.origin, sources);
    text += fmt::format(", at {}:{}", where.file, where.line);
  }
  const std::vector<std::string> headers = headers_missed_by(error, transcript, sources);
  if (headers.empty()) return text;
  return fmt::format("`{}` {} not found: add the folder with -I; then: {}",
                     llvm::join(headers, "`, `"), headers.size() == 1 ? "was" : "were", text);
}

std::unique_ptr<clang::DiagnosticConsumer> record_errors(Transcript& transcript) {
  return std::make_unique<ErrorRecorder>(transcript.errors);
}

void record_headers(clang::Preprocessor& preprocessor, Transcript& transcript) {
  preprocessor.SetSuppressIncludeNotFoundError(true);
  preprocessor.addPPCallbacks(std::make_unique<HeaderWatcher>(preprocessor, transcript));
}

void record_tokens(clang::Preprocessor& preprocessor, Transcript& transcript) {
  preprocessor.setTokenWatcher([&preprocessor, &transcript](const clang::Token& token) {
    const clang::SourceManager& sources = preprocessor.getSourceManager();
    const bool is_pragma_bound =
        token.isOneOf(clang::tok::annot_pragma_openmp, clang::tok::annot_pragma_openmp_end);
    if ((token.isAnnotation() && !is_pragma_bound) || token.is(clang::tok::eof) ||
        !is_user_code(token.getLocation(), sources)) {
      return;
    }
    const clang::CharSourceRange text = sources.getExpansionRange(token.getLocation());
    const auto [file, begin] = sources.getDecomposedLoc(text.getBegin());
    const unsigned last_length =
        clang::Lexer::MeasureTokenLength(text.getEnd(), sources, preprocessor.getLangOpts());
    const clang::IdentifierInfo* word = is_pragma_bound ? nullptr : token.getIdentifierInfo();
    const bool is_line_end =
        token.is(clang::tok::annot_pragma_openmp_end) && text.getEnd() == token.getLocation();
    transcript.tokens.push_back(
        {token.getKind(), word ? word->getName() : "", token.getLocation(), file, begin,
         sources.getFileOffset(text.getEnd()) + (is_line_end ? 0 : last_length)});
  });
}

}  // namespace vramfit
