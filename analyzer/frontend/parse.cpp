#include "analyzer/frontend/parse.h"

#include <clang/AST/ASTContext.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <fmt/core.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/BuryPointer.h>

#include "analyzer/frontend/annotate.h"
#include "analyzer/frontend/call_notes.h"
#include "analyzer/frontend/notes.h"
#include "analyzer/frontend/precompile.h"
#include "analyzer/frontend/source_queries.h"
#include "analyzer/frontend/transcript.h"
#include "analyzer/frontend/windows_long.h"

namespace vramfit {
namespace {

class LowerAction : public clang::ASTFrontendAction {
 public:
  LowerAction(const Compilation& compilation, Transcript& transcript, Repairs& repairs,
              Attempt& attempt)
      : compilation_(compilation), transcript_(transcript), repairs_(repairs), attempt_(attempt) {}

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    if (compilation_.narrows_long) narrow_long(compiler.getPreprocessor());
    record_headers(compiler.getPreprocessor(), transcript_);
    if (!compilation_.preamble) record_tokens(compiler.getPreprocessor(), transcript_);
    auto generator = clang::CreateLLVMCodeGen(compiler, file, llvm_context_);
    generator_ = generator.get();
    return view_for(compilation_.pass, std::move(generator), repairs_);
  }

  void ExecuteAction() override {
    clang::CompilerInstance& compiler = getCompilerInstance();
    clang::ASTContext& context = compiler.getASTContext();
    ASTFrontendAction::ExecuteAction();
    if (transcript_.errors.empty()) {
      if (!compilation_.preamble || !has_lost_error()) write_bitcode(context);
      return;
    }
    const CompileError& first = transcript_.errors.front();
    const Location where = location_of(first.place, context.getSourceManager());
    if (where.line != 0) {
      attempt_.first_error = fmt::format("{}:{}: {}", where.file, where.line, first.message);
    }
    attempt_.repaired = !compilation_.preamble && repair(context, transcript_, repairs_);
  }

 private:
  [[nodiscard]] bool has_lost_error() const {
    return llvm::any_of(*generator_->GetModule(), [&](const llvm::Function& function) {
      return had_deferred_error(generator_->GetDeclForMangledName(function.getName()));
    });
  }

  void write_bitcode(clang::ASTContext& context) {
    llvm::Module& module = *generator_->GetModule();
    if (compilation_.pass == DevicePass::None) {
      const std::vector<clang::Decl*> declarations = user_declarations(
          context, load_declarations(getCompilerInstance(), compilation_.preamble.value_or("")));
      annotate(context, declarations, *generator_);
      attach_call_notes(context, declarations, *generator_);
    }
    for (const Omission& omission : repairs_.omissions) notes::add_omission(module, omission);
    for (const Omission& doubt : transcript_.doubtful_conditions)
      notes::add_omission(module, doubt);
    attempt_.is_empty = module.empty() && module.global_empty();
    llvm::raw_string_ostream stream(attempt_.bitcode.emplace());
    llvm::WriteBitcodeToFile(module, stream);
    // The process has little left to do, and taking a syntax tree apart is slow.
    getCompilerInstance().getFrontendOpts().DisableFree = true;
  }

  const Compilation& compilation_;
  Transcript& transcript_;
  Repairs& repairs_;
  Attempt& attempt_;
  llvm::LLVMContext llvm_context_;
  clang::CodeGenerator* generator_ = nullptr;
};

}  // namespace

Attempt parse(const Compilation& compilation, Repairs& repairs) {
  Transcript transcript;
  Attempt attempt;
  auto action = std::make_unique<LowerAction>(compilation, transcript, repairs, attempt);
  run_clang(*action, compilation, repairs, transcript);
  if (attempt.bitcode) llvm::BuryPointer(std::move(action));
  if (attempt.first_error.empty() && !transcript.errors.empty()) {
    attempt.first_error = transcript.errors.front().message;
  }
  return attempt;
}

}  // namespace vramfit
