#include "analyzer/frontend/repair/adapt.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/Builtins.h>
#include <clang/Basic/DiagnosticAST.h>
#include <clang/Basic/DiagnosticFrontend.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "analyzer/frontend/annotate/source_queries.h"
#include "analyzer/frontend/cache/file_view.h"
#include "analyzer/frontend/repair/transcript.h"

namespace vramfit {
namespace {

namespace diag = clang::diag;
using clang::SourceLocation;
using llvm::StringRef;

constexpr StringRef any_operator = "__vramfit_operator";

class Adapter {
 public:
  Adapter(clang::ASTContext& context, Repairs& repairs)
      : context_(context), sources_(context.getSourceManager()), repairs_(repairs) {}

  bool run(const Transcript& transcript) {
    const size_t builtins_before = repairs_.own_builtins.size();
    for (const CompileError& error : transcript.errors) adapt(error);
    for (const auto& [path, file] : edits_) {
      std::string text = file.text.str();
      for (const auto& [span, replacement] : llvm::reverse(file.replacements))
        text.replace(span.first, span.second, replacement);
      repairs_.texts[path] = std::move(text);
    }
    return !edits_.empty() || repairs_.own_builtins.size() > builtins_before;
  }

 private:
  struct FileEdits {
    StringRef text;
    /// By offset and length. Every instance of a template asks for the same one.
    std::map<std::pair<unsigned, unsigned>, std::string> replacements;
  };

  void adapt(const CompileError& error) {
    if (error.origin.isInvalid()) return;
    for (const CompileError::Note& note : error.notes) adapt_constant(note);
    fold_math(error.notes);
    switch (error.id) {
      case diag::err_static_non_static:
      case diag::err_builtin_definition:
      case diag::err_builtin_redeclare:
      case diag::err_conflicting_types:
      case diag::err_ovl_diff_return_type:
        return rename_builtin(token_at(error.origin));
      case diag::err_typecheck_pointer_arith_void_type:
        for (const clang::CharSourceRange& pointer : error.ranges)
          enclose(pointer, "__vramfit_in_bytes(", ")");
        return;
      case diag::err_variable_object_no_init:
        return clear_array(error.origin);
      case diag::err_ovl_deleted_init:
        for (const clang::CharSourceRange& value : error.ranges) convert_built_in_variable(value);
        return;
      case diag::err_expected:
        return separate_operands(error.origin);
      case diag::err_asm_invalid_escape:
      case diag::err_asm_invalid_operand_number:
        return escape_registers(error.origin);
      case diag::err_no_member:
      case diag::err_ovl_no_viable_function_in_call:
      case diag::err_ovl_no_viable_member_function_in_call:
      case diag::err_ovl_ambiguous_call:
      case diag::err_ovl_ambiguous_member_call:
        if (is_about_tensors(error)) call_by_name(error.origin);
        return;
      default:
        return;
    }
  }

  [[nodiscard]] bool is_about_tensors(const CompileError& error) const {
    if (error.scope != nullptr)
      return !error.scope->lookup(&context_.Idents.get(any_operator)).empty();
    return llvm::any_of(error.notes, [&](const CompileError::Note& note) {
      return note.place.isValid() && sources_.getFilename(sources_.getFileLoc(note.place))
                                         .starts_with((built_in_folder + "torch").str());
    });
  }

  /// An operator that PyTorch's stand-in lacks, or lacks in this form, becomes a named term.
  void call_by_name(SourceLocation place) {
    static const llvm::Regex call("^(([a-z_]*::)*)([a-z_][a-z_0-9]*) *\\(");
    llvm::SmallVector<StringRef> parts;
    if (!call.match(text_from(place, 100), &parts) || parts[3] == any_operator) return;
    replace(sources_.getSpellingLoc(place).getLocWithOffset(static_cast<int>(parts[1].size())),
            parts[3].size(), fmt::format("{}(\"{}\")", any_operator.str(), parts[3].str()));
  }

  /// To GCC, `__rdtsc` and `_mm_pause` are functions of a header, which a program may write itself.
  void rename_builtin(StringRef name) {
    const unsigned builtin = context_.Idents.get(name).getBuiltinID();
    if (builtin != 0 && name.starts_with("_") && !name.starts_with("__builtin"))
      repairs_.own_builtins.emplace(name);
  }

  /// The note says why an expression is not constant to Clang.
  void adapt_constant(const CompileError::Note& note) {
    const auto* enumeration = dyn_cast_or_null<clang::EnumDecl>(note.subject);
    if (note.id == diag::note_constexpr_this && token_at(note.place) == "this") {
      replace(note.place, token_at(note.place).size(), "__VRAMFIT_THIS");
    } else if (note.id == diag::note_constexpr_unscoped_enum_out_of_range && enumeration) {
      // With a fixed type, it has all of that type's values.
      replace(enumeration->getBraceRange().getBegin(), 0,
              " : " + enumeration->getPromotionType().getAsString());
    }
  }

  /// The first note is at a call that is not constant, and the rest are its callers. The innermost
  /// of the program's own calls may be of a function that g++ evaluates.
  void fold_math(std::span<const CompileError::Note> notes) {
    static const llvm::Regex folded(
        "^((std)?::)?(sqrt|cbrt|pow|exp|exp2|log|log2|log10|sin|cos|tan|atan|asin|acos|ceil|floor|"
        "round|trunc|fabs|abs|strlen)f?[[:space:]]*\\(");
    if (notes.empty() || (notes[0].id != diag::note_constexpr_invalid_function &&
                          notes[0].id != diag::note_invalid_subexpr_in_const_expr)) {
      return;
    }
    const clang::NamedDecl* callee = notes[0].subject;
    if (callee && !callee->isImplicit() && is_user_code(callee->getLocation(), sources_)) return;
    const auto call = llvm::find_if(
        notes, [&](const CompileError::Note& note) { return is_user_code(note.place, sources_); });
    llvm::SmallVector<StringRef> parts;
    if (call == notes.end() || !folded.match(text_from(call->place, 40), &parts)) return;
    replace(call->place, parts[1].size() + parts[3].size(), "__vramfit_folded::" + parts[3].str());
    repairs_.folds_math = true;
  }

  /// g++ takes `int a[n] = {0}`. A second declarator can clear the array. The error is at `n`.
  void clear_array(SourceLocation size) {
    static const llvm::Regex name("([A-Za-z_][A-Za-z_0-9]*) *(\\[[^][]*\\] *)*\\[ *$");
    static const llvm::Regex zeros("^[^;{=]*\\] *(=? *\\{[{ ]*(0[0.]*[fFuUlL]*|false)?[ }]*\\})");
    const auto [file, offset] = sources_.getDecomposedExpansionLoc(size);
    const StringRef text = sources_.getBufferData(file);
    llvm::SmallVector<StringRef> before;
    llvm::SmallVector<StringRef> after;
    if (!name.match(text.take_front(offset).take_back(200), &before) ||
        !zeros.match(text.substr(offset, 200), &after)) {
      return;
    }
    replace(sources_.getComposedLoc(file, after[1].data() - text.data()), after[1].size(),
            fmt::format(", *__vramfit_{0} = (__builtin_memset({0}, 0, sizeof {0}), nullptr)",
                        before[1].str()));
  }

  /// To nvcc, `threadIdx` is a `uint3` and `blockDim` a `dim3`, and both can be copied.
  void convert_built_in_variable(const clang::CharSourceRange& range) {
    const StringRef name = token_at(range.getBegin());
    if (name == "threadIdx" || name == "blockIdx") enclose(range, "uint3(", ")");
    if (name == "blockDim" || name == "gridDim") enclose(range, "dim3(", ")");
  }

  /// nvcc needs no comma between the operands of an `asm` statement.
  void separate_operands(SourceLocation place) {
    static const llvm::Regex operand("^\"[=+]?[a-z]\" *\\(");
    if (operand.match(text_from(place, 20))) replace(place, 0, ",");
  }

  /// nvcc takes `%laneid` for `%%laneid`. The error is in the first such name of a statement.
  void escape_registers(SourceLocation place) {
    const auto [file, offset] = sources_.getDecomposedSpellingLoc(place);
    const StringRef text = sources_.getBufferData(file);
    bool is_in_string = true;
    for (size_t at = text.rfind('%', offset + 1); at < text.size() - 1; ++at) {
      if (!is_in_string && (text[at] == ':' || text[at] == ';')) return;
      is_in_string ^= text[at] == '"';
      if (!is_in_string || text[at] != '%') continue;
      ++at;
      if (llvm::isAlpha(text[at]) || text[at] == '_')
        replace(sources_.getComposedLoc(file, at), 0, "%");
    }
  }

  [[nodiscard]] StringRef text_from(SourceLocation place, size_t most) const {
    const auto [file, offset] = sources_.getDecomposedSpellingLoc(place);
    return sources_.getBufferData(file).substr(offset, most);
  }

  [[nodiscard]] StringRef token_at(SourceLocation place) const {
    if (place.isInvalid()) return "";
    const SourceLocation spelled = sources_.getSpellingLoc(place);
    return {sources_.getCharacterData(spelled),
            clang::Lexer::MeasureTokenLength(spelled, sources_, context_.getLangOpts())};
  }

  /// Inside a macro's definition, the text would change for its other uses too.
  void enclose(const clang::CharSourceRange& range, StringRef before, StringRef after) {
    const clang::CharSourceRange text =
        clang::Lexer::makeFileCharRange(range, sources_, context_.getLangOpts());
    if (text.isInvalid() || token_at(text.getBegin()) == before.drop_back()) return;
    replace(text.getBegin(), 0, before.str());
    replace(text.getEnd(), 0, after.str());
  }

  void replace(SourceLocation place, unsigned length, std::string text) {
    const auto [file, offset] = sources_.getDecomposedSpellingLoc(place);
    const clang::OptionalFileEntryRef entry = sources_.getFileEntryRefForID(file);
    if (!entry || entry->getName().starts_with(built_in_folder)) return;
    FileEdits& edits = edits_[entry->getName().str()];
    edits.text = sources_.getBufferData(file);
    edits.replacements[{offset, length}] = std::move(text);
  }

  clang::ASTContext& context_;
  const clang::SourceManager& sources_;
  Repairs& repairs_;
  std::map<std::string, FileEdits> edits_;
};

}  // namespace

void overlook_harmless_errors(clang::DiagnosticsEngine& diagnostics) {
  for (const unsigned id : std::initializer_list<unsigned>{
           // `make_nvcc_rules` leaves its attribute in force to the end.
           diag::err_pragma_attribute_no_pop_eof,
           // Clang ignores `#pragma GCC target`, and no instruction is ever selected.
           diag::err_builtin_needs_feature,
           diag::err_function_needs_feature,
           diag::err_avx_calling_convention,
           // Unrolling changes no meaning, and nvcc only warns.
           diag::err_pragma_loop_precedes_nonloop,
           diag::err_pragma_loop_invalid_argument_type,
           diag::err_requires_positive_value,
           diag::err_pragma_loop_compatibility,
           // `make_nvcc_rules` sets the attribute that Clang then leaves out.
           diag::err_cuda_extern_shared,
           // Clang goes on as if the keyword were there.
           diag::err_missing_dependent_template_keyword,
           diag::err_template_kw_missing,
       }) {
    diagnostics.setSeverity(id, diag::Severity::Ignored, {});
  }
}

bool adapt(clang::ASTContext& context, const Transcript& transcript, Repairs& repairs) {
  return Adapter(context, repairs).run(transcript);
}

}  // namespace vramfit
