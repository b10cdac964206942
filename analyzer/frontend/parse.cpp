#include "analyzer/frontend/parse.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Serialization/ASTWriter.h>
#include <fmt/core.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "analyzer/frontend/annotate.h"
#include "analyzer/frontend/call_notes.h"
#include "analyzer/frontend/notes.h"
#include "analyzer/frontend/repair.h"
#include "analyzer/frontend/source_queries.h"
#include "analyzer/frontend/transcript.h"

namespace vramfit {
namespace {

std::vector<std::unique_ptr<clang::ASTConsumer>> only(std::unique_ptr<clang::ASTConsumer> one) {
  std::vector<std::unique_ptr<clang::ASTConsumer>> all;
  all.push_back(std::move(one));
  return all;
}

/// Shows its consumer what the host needs of a CUDA file.
class HostView : public clang::MultiplexConsumer {
 public:
  HostView(std::unique_ptr<clang::ASTConsumer> consumer, const Repairs& repairs)
      : MultiplexConsumer(only(std::move(consumer))), repairs_(repairs) {}

  /// The user's device code is parsed for its static variables, as long as it compiles.
  bool shouldSkipFunctionBody(clang::Decl* decl) override {
    const clang::FunctionDecl* function = decl->getAsFunction();
    if (!function || !is_device_only(*function)) return false;
    const clang::SourceManager& sources = decl->getASTContext().getSourceManager();
    return !is_user_code(function->getLocation(), sources) ||
           repairs_.skipped_bodies.contains(
               {location_of(function->getLocation(), sources), function->getNameAsString()});
  }

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl* decl : group) {
      give_kernels_a_body(*decl);
      auto* variable = dyn_cast<clang::VarDecl>(decl);
      if (variable && is_managed(*variable)) {
        managed_.push_back(variable);
      } else {
        MultiplexConsumer::HandleTopLevelDecl(clang::DeclGroupRef(decl));
      }
    }
    return true;
  }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    // The host reads a managed variable's initial value, which a device variable's shadow lacks.
    for (clang::VarDecl* variable : managed_) variable->dropAttr<clang::CUDADeviceAttr>();
    for (clang::VarDecl* variable : managed_) {
      MultiplexConsumer::HandleTopLevelDecl(clang::DeclGroupRef(variable));
    }
    MultiplexConsumer::HandleTranslationUnit(context);
  }

 private:
  /// Clang emits a launch stub only for a kernel that has a body.
  static void give_kernels_a_body(clang::Decl& decl) {
    if (isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(decl)) {
      for (clang::Decl* member : cast<clang::DeclContext>(decl).decls())
        give_kernels_a_body(*member);
    }
    clang::FunctionDecl* function = decl.getAsFunction();
    if (!function || !function->hasSkippedBody() || !function->hasAttr<clang::CUDAGlobalAttr>()) {
      return;
    }
    const clang::SourceLocation place = function->getLocation();
    function->setHasSkippedBody(false);
    function->setBody(clang::CompoundStmt::Create(decl.getASTContext(), {}, {}, place, place));
  }

  const Repairs& repairs_;
  std::vector<clang::VarDecl*> managed_;
};

/// Shows its consumer what the GPU needs of a CUDA file.
class DeviceView : public clang::MultiplexConsumer {
 public:
  DeviceView(std::unique_ptr<clang::ASTConsumer> consumer, DevicePass pass, const Repairs& repairs)
      : MultiplexConsumer(only(std::move(consumer))), pass_(pass), repairs_(repairs) {}

  /// Host code matters for the kernels that it instantiates.
  bool shouldSkipFunctionBody(clang::Decl* decl) override {
    const clang::FunctionDecl* function = decl->getAsFunction();
    if (!function) return false;
    const clang::SourceManager& sources = decl->getASTContext().getSourceManager();
    if (function->hasAttr<clang::CUDADeviceAttr>() || function->hasAttr<clang::CUDAGlobalAttr>()) {
      return !repairs_.skipped_bodies.empty() &&
             repairs_.skipped_bodies.contains(
                 {location_of(function->getLocation(), sources), function->getNameAsString()});
    }
    return pass_ != DevicePass::Whole && !is_user_code(function->getLocation(), sources);
  }

 private:
  DevicePass pass_;
  const Repairs& repairs_;
};

std::unique_ptr<clang::ASTConsumer> view_for(DevicePass pass,
                                             std::unique_ptr<clang::ASTConsumer> consumer,
                                             const Repairs& repairs) {
  if (pass == DevicePass::None) return std::make_unique<HostView>(std::move(consumer), repairs);
  return std::make_unique<DeviceView>(std::move(consumer), pass, repairs);
}

class LowerAction : public clang::ASTFrontendAction {
 public:
  LowerAction(DevicePass pass, Transcript& transcript, Repairs& repairs, Attempt& attempt)
      : pass_(pass), transcript_(transcript), repairs_(repairs), attempt_(attempt) {}

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    record_preprocessing(compiler.getPreprocessor(), transcript_);
    auto generator = clang::CreateLLVMCodeGen(compiler, file, llvm_context_);
    generator_ = generator.get();
    return view_for(pass_, std::move(generator), repairs_);
  }

  void ExecuteAction() override {
    ASTFrontendAction::ExecuteAction();
    clang::ASTContext& context = getCompilerInstance().getASTContext();
    if (transcript_.errors.empty()) return write_bitcode(context);
    const CompileError& first = transcript_.errors.front();
    const Location where = location_of(first.place, context.getSourceManager());
    if (where.line != 0) {
      attempt_.first_error = fmt::format("{}:{}: {}", where.file, where.line, first.message);
    }
    attempt_.repaired = repair(context, transcript_, repairs_);
  }

 private:
  void write_bitcode(clang::ASTContext& context) {
    llvm::Module& module = *generator_->GetModule();
    if (pass_ == DevicePass::None) {
      annotate(context, *generator_);
      attach_call_notes(context, *generator_);
    }
    for (const Omission& omission : repairs_.omissions) notes::add_omission(module, omission);
    for (const Omission& doubt : transcript_.doubtful_conditions)
      notes::add_omission(module, doubt);
    attempt_.is_empty = module.empty() && module.global_empty();
    llvm::raw_string_ostream stream(attempt_.bitcode.emplace());
    llvm::WriteBitcodeToFile(module, stream);
  }

  DevicePass pass_;
  Transcript& transcript_;
  Repairs& repairs_;
  Attempt& attempt_;
  llvm::LLVMContext llvm_context_;
  clang::CodeGenerator* generator_ = nullptr;
};

class PrecompileAction : public clang::ASTFrontendAction {
 public:
  explicit PrecompileAction(Transcript& transcript) : transcript_(transcript) {}

  std::shared_ptr<clang::PCHBuffer> output = std::make_shared<clang::PCHBuffer>();

 protected:
  clang::TranslationUnitKind getTranslationUnitKind() override { return clang::TU_Prefix; }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef) override {
    record_preprocessing(compiler.getPreprocessor(), transcript_);
    auto writer = std::make_unique<clang::PCHGenerator>(
        compiler.getPreprocessor(), compiler.getModuleCache(), "", "", output,
        compiler.getCodeGenOpts(), compiler.getFrontendOpts().ModuleFileExtensions);
    const bool for_device = compiler.getLangOpts().CUDAIsDevice;
    return view_for(for_device ? DevicePass::OwnKernels : DevicePass::None, std::move(writer),
                    no_repairs_);
  }

 private:
  Transcript& transcript_;
  Repairs no_repairs_;
};

void run(clang::FrontendAction& action, const clang::CompilerInvocation& invocation,
         llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files, const Repairs& repairs,
         Transcript& transcript) {
  clang::CompilerInstance compiler(std::make_shared<clang::CompilerInvocation>(invocation));
  compiler.getFrontendOpts().SkipFunctionBodies = true;
  compiler.getFrontendOpts().DisableFree = false;
  compiler.getCodeGenOpts().ClearASTBeforeBackend = false;
  for (const auto& [path, text] : repairs.texts) {
    compiler.getPreprocessorOpts().addRemappedFile(
        path, llvm::MemoryBuffer::getMemBufferCopy(text, path).release());
  }
  compiler.setVirtualFileSystem(std::move(files));
  compiler.createDiagnostics(record_errors(transcript).release());
  compiler.ExecuteAction(action);
}

}  // namespace

Attempt parse(const clang::CompilerInvocation& invocation,
              llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files, DevicePass pass,
              Repairs& repairs) {
  Transcript transcript;
  Attempt attempt;
  LowerAction action(pass, transcript, repairs, attempt);
  run(action, invocation, std::move(files), repairs, transcript);
  if (attempt.first_error.empty() && !transcript.errors.empty()) {
    attempt.first_error = transcript.errors.front().message;
  }
  return attempt;
}

std::optional<std::string> precompile(const clang::CompilerInvocation& invocation,
                                      llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files) {
  Transcript transcript;
  PrecompileAction action(transcript);
  run(action, invocation, std::move(files), {}, transcript);
  if (!action.output->IsComplete || !transcript.errors.empty() ||
      !transcript.missing_headers.empty()) {
    return std::nullopt;
  }
  return std::string(action.output->Data.begin(), action.output->Data.end());
}

}  // namespace vramfit
