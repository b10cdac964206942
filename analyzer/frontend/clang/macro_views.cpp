#include "analyzer/frontend/clang/macro_views.h"

#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/frontend/command/predefined_macros.h"
#include "analyzer/frontend/command/search_folders.h"

namespace vramfit {
namespace {

using clang::IdentifierInfo;
using clang::MacroInfo;
using clang::SourceLocation;
using llvm::StringRef;

/// The definition that is out of sight is kept under this prefix. All the state is in macros, so
/// that a precompiled header carries it.
constexpr StringRef hidden_prefix = "__vramfit_hidden_";
/// Defined in the program's view, and hidden in the system's.
constexpr StringRef view_mark = "__vramfit_program_view";

class MacroSwitcher : public clang::PPCallbacks {
 public:
  MacroSwitcher(clang::Preprocessor& preprocessor, const Source& source)
      : preprocessor_(preprocessor), source_(source), macros_(program_macros(source)) {
    macros_[view_mark.str()] = "1";
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID previous,
                        SourceLocation) override {
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    const bool is_main = file == sources.getMainFileID();
    // The main file is entered once before the predefined macros are read.
    if (is_main && previous.isInvalid()) return;
    const clang::OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
    const bool is_program =
        is_main || (entry && !lies_under(entry->getName(), source_.system_folders));
    if (is_program != preprocessor_.isMacroDefined(view_mark))
      swap_views(sources.getLocForStartOfFile(file));
  }

 private:
  void swap_views(SourceLocation place) {
    const bool is_first = !preprocessor_.isMacroDefined(view_mark) &&
                          !preprocessor_.isMacroDefined((hidden_prefix + view_mark).str());
    for (const auto& [name, value] : macros_) {
      IdentifierInfo* shown = preprocessor_.getIdentifierInfo(name);
      IdentifierInfo* hidden = preprocessor_.getIdentifierInfo(hidden_prefix.str() + name);
      MacroInfo* next = preprocessor_.getMacroInfo(hidden);
      if (is_first && value) next = make_macro(*value, place);
      set(hidden, preprocessor_.getMacroInfo(shown), place);
      set(shown, next, place);
    }
  }

  void set(IdentifierInfo* name, MacroInfo* macro, SourceLocation place) {
    if (macro) {
      preprocessor_.appendDefMacroDirective(name, macro, place);
    } else if (preprocessor_.isMacroDefined(name)) {
      preprocessor_.appendMacroDirective(
          name, new (preprocessor_.getPreprocessorAllocator()) clang::UndefMacroDirective(place));
    }
  }

  /// The tokens of a macro must lie in one piece of text.
  MacroInfo* make_macro(StringRef value, SourceLocation place) {
    clang::Token whole;
    whole.startToken();
    preprocessor_.CreateString(value, whole);
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    const auto [file, offset] = sources.getDecomposedLoc(whole.getLocation());
    const char* text = sources.getCharacterData(whole.getLocation());
    clang::Lexer lexer(sources.getLocForStartOfFile(file), preprocessor_.getLangOpts(),
                       text - offset, text, text + value.size());
    llvm::SmallVector<clang::Token> tokens;
    for (bool is_last = false; !is_last;) is_last = lexer.LexFromRawLexer(tokens.emplace_back());
    tokens.front().clearFlag(clang::Token::StartOfLine);
    MacroInfo* macro = preprocessor_.AllocateMacroInfo(place);
    macro->setTokens(tokens, preprocessor_.getPreprocessorAllocator());
    macro->setDefinitionEndLoc(place);
    return macro;
  }

  clang::Preprocessor& preprocessor_;
  const Source& source_;
  Macros macros_;
};

}  // namespace

void switch_macros(clang::Preprocessor& preprocessor, const Source& source) {
  preprocessor.addPPCallbacks(std::make_unique<MacroSwitcher>(preprocessor, source));
}

}  // namespace vramfit
