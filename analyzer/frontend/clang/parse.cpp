#include "analyzer/frontend/clang/parse.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <fmt/core.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/BuryPointer.h>

#include "analyzer/frontend/annotate/annotate.h"
#include "analyzer/frontend/annotate/argument_order.h"
#include "analyzer/frontend/annotate/call_notes.h"
#include "analyzer/frontend/annotate/source_queries.h"
#include "analyzer/frontend/annotate/unused_functions.h"
#include "analyzer/frontend/clang/macro_views.h"
#include "analyzer/frontend/clang/precompile.h"
#include "analyzer/frontend/offload/lower_offloading.h"
#include "analyzer/frontend/offload/openacc_pragmas.h"
#include "analyzer/frontend/repair/adapt.h"
#include "analyzer/frontend/repair/transcript.h"
#include "analyzer/frontend/windows/windows_long.h"
#include "analyzer/program/notes.h"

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
    if (compilation_.source->flags.for_windows) narrow_long(compiler.getPreprocessor());
    switch_macros(compiler.getPreprocessor(), *compilation_.source);
    offload::respell_openacc(compiler, compilation_.source->flags);
    record_headers(compiler.getPreprocessor(), transcript_);
    if (!compilation_.preamble) record_tokens(compiler.getPreprocessor(), transcript_);
    auto generator = clang::CreateLLVMCodeGen(compiler, file, llvm_context_);
    generator_ = generator.get();
    const auto own = [this] { return declarations(); };
    std::unique_ptr<clang::ASTConsumer> consumer =
        compilation_.pass == DevicePass::None ? with_unused_functions(std::move(generator), own)
                                              : std::move(generator);
    const CompilerFamily host = compilation_.source->host.family;
    if (compilation_.pass == DevicePass::None &&
        (host == CompilerFamily::Gcc || host == CompilerFamily::Msvc)) {
      consumer = with_arguments_from_right(std::move(consumer), own);
    }
    return view_for(compilation_.pass, std::move(consumer), repairs_);
  }

  void ExecuteAction() override {
    clang::CompilerInstance& compiler = getCompilerInstance();
    clang::ASTContext& context = compiler.getASTContext();
    ASTFrontendAction::ExecuteAction();
    if (transcript_.errors.empty()) {
      if (!compilation_.preamble || !has_lost_error()) write_bitcode(context);
      return;
    }
    if (compilation_.preamble) return;
    attempt_.header_bytes = transcript_.header_bytes;
    if (adapt(context, transcript_, repairs_)) {
      attempt_.next = Attempt::Next::Adapted;
      return;
    }
    if (repairs_.rounds == 0) repairs_.first_error = first_error(context.getSourceManager());
    if (repair(context, transcript_, repairs_)) attempt_.next = Attempt::Next::Repaired;
  }

 private:
  std::vector<clang::Decl*> declarations() {
    clang::CompilerInstance& compiler = getCompilerInstance();
    return user_declarations(compiler.getASTContext(),
                             load_declarations(compiler, compilation_.preamble.value_or("")));
  }

  [[nodiscard]] std::string first_error(const clang::SourceManager& sources) const {
    const CompileError& first = transcript_.errors.front();
    const Location where = location_of(first.place, sources);
    const std::string text = explain(first, transcript_, sources);
    return where.line == 0 ? text : fmt::format("{}:{}: {}", where.file, where.line, text);
  }

  /// nvcc leaves out a call that device code makes of the host's, so it takes no memory.
  void mark_host_functions(llvm::Module& module) const {
    for (llvm::Function& function : module) {
      const clang::Decl* decl = generator_->GetDeclForMangledName(function.getName());
      if (function.isDeclaration() && decl && !decl->hasAttr<clang::CUDADeviceAttr>() &&
          !decl->hasAttr<clang::CUDAGlobalAttr>()) {
        function.addFnAttr(notes::host_attribute);
      }
    }
  }

  /// Clang marks every function so when it does not optimise, but kernels are optimised later.
  void allow_inlining(llvm::Module& module) const {
    for (llvm::Function& function : module) {
      const clang::Decl* decl = generator_->GetDeclForMangledName(function.getName());
      if (!decl || !decl->hasAttr<clang::NoInlineAttr>())
        function.removeFnAttr(llvm::Attribute::NoInline);
    }
  }

  [[nodiscard]] bool has_lost_error() const {
    return llvm::any_of(*generator_->GetModule(), [&](const llvm::Function& function) {
      return had_deferred_error(generator_->GetDeclForMangledName(function.getName()));
    });
  }

  void write_bitcode(clang::ASTContext& context) {
    llvm::Module& module = *generator_->GetModule();
    if (compilation_.pass == DevicePass::None) {
      const std::vector<clang::Decl*> own = declarations();
      annotate(context, own, *generator_);
      attach_call_notes(context, own, *generator_);
      offload::lower_offloading(*compilation_.source, own, *generator_);
    } else {
      mark_host_functions(module);
      allow_inlining(module);
      for (const notes::DeviceError& error : repairs_.device_errors)
        notes::add_device_error(module, error);
    }
    for (const Omission& omission : repairs_.omissions) notes::add_omission(module, omission);
    for (const Omission& doubt : transcript_.doubtful_conditions)
      notes::add_omission(module, doubt);
    for (const auto* blamed : {&repairs_.missing_headers, &transcript_.doubted_headers}) {
      for (const auto& [what, header] : *blamed) notes::add_missing_header(module, what, header);
    }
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
  if (!transcript.errors.empty()) attempt.error = transcript.errors.front().message;
  attempt.lacks_headers = !transcript.missing_headers.empty();
  attempt.has_name_clash = llvm::any_of(transcript.errors, [](const CompileError& error) {
    return llvm::any_of(std::array{"ambiguous", "redefinition", "conflict"},
                        [&](const char* word) { return llvm::StringRef(error.message).contains(word); });
  });
  return attempt;
}

}  // namespace vramfit
