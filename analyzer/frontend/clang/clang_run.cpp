#include "analyzer/frontend/clang/clang_run.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Support/BuryPointer.h>

#include "analyzer/frontend/annotate/source_queries.h"
#include "analyzer/frontend/clang/cuda_wrapper.h"
#include "analyzer/frontend/clang/expansion_guard.h"
#include "analyzer/frontend/clang/nvcc_rules.h"
#include "analyzer/frontend/repair/adapt.h"
#include "analyzer/frontend/repair/transcript.h"

namespace vramfit {
namespace {

std::vector<std::unique_ptr<clang::ASTConsumer>> guarded(std::unique_ptr<clang::ASTConsumer> one) {
  std::vector<std::unique_ptr<clang::ASTConsumer>> all;
  all.push_back(make_expansion_guard());
  all.push_back(make_nvcc_rules());
  all.push_back(std::move(one));
  return all;
}

/// Shows its consumer what the host needs of a CUDA file.
class HostView : public clang::MultiplexConsumer {
 public:
  HostView(std::unique_ptr<clang::ASTConsumer> consumer, const Repairs& repairs)
      : MultiplexConsumer(guarded(std::move(consumer))), repairs_(repairs) {}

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
      : MultiplexConsumer(guarded(std::move(consumer))), pass_(pass), repairs_(repairs) {}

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

}  // namespace

std::unique_ptr<clang::ASTConsumer> view_for(DevicePass pass,
                                             std::unique_ptr<clang::ASTConsumer> consumer,
                                             const Repairs& repairs) {
  if (pass == DevicePass::None) return std::make_unique<HostView>(std::move(consumer), repairs);
  return std::make_unique<DeviceView>(std::move(consumer), pass, repairs);
}

void run_clang(clang::FrontendAction& action, const Compilation& compilation,
               const Repairs& repairs, Transcript& transcript) {
  auto compiler = std::make_unique<clang::CompilerInstance>(
      std::make_shared<clang::CompilerInvocation>(*compilation.invocation));
  clang::FrontendOptions& options = compiler->getFrontendOpts();
  options.SkipFunctionBodies = true;
  options.DisableFree = false;
  compiler->getCodeGenOpts().ClearASTBeforeBackend = false;
  const auto replace = [&](llvm::StringRef path, llvm::StringRef text) {
    compiler->getPreprocessorOpts().addRemappedFile(
        path, llvm::MemoryBuffer::getMemBufferCopy(text, path).release());
  };
  replace(options.Inputs.front().getFile(), compilation.text);
  if (compilation.source->language == Language::Cuda &&
      compiler->getPreprocessorOpts().ImplicitPCHInclude.empty()) {
    replace(cuda_wrapper_path,
            cuda_wrapper_for(compilation.source->cuda_headers, *compilation.files));
  }
  for (const auto& [path, text] : repairs.texts) replace(path, text);
  for (const std::string& name : repairs.own_builtins)
    compiler->getPreprocessorOpts().addMacroDef(name + "=__vramfit_own" + name);
  if (repairs.folds_math) {
    std::vector<std::string>& includes = compiler->getPreprocessorOpts().Includes;
    includes.insert(includes.begin(), built_in_folder.str() + "constant_math.inc");
  }
  compiler->setVirtualFileSystem(compilation.files);
  compiler->createDiagnostics(record_errors(transcript).release());
  overlook_harmless_errors(compiler->getDiagnostics());
  compiler->ExecuteAction(action);
  if (options.DisableFree) llvm::BuryPointer(std::move(compiler));
}

}  // namespace vramfit
