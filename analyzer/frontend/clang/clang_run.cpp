#include "analyzer/frontend/clang/clang_run.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BuryPointer.h>

#include "analyzer/frontend/annotate/source_queries.h"
#include "analyzer/frontend/cache/child_processes.h"
#include "analyzer/frontend/clang/nvcc_rules.h"
#include "analyzer/frontend/command/system_headers.h"
#include "analyzer/frontend/repair/adapt.h"
#include "analyzer/frontend/repair/transcript.h"

namespace vramfit {
namespace {

using clang::SourceLocation;
using llvm::StringRef;

std::string cuda_wrapper_path() { return clang_headers() + "/__clang_cuda_runtime_wrapper.h"; }

/// Clang's wrapper of CUDA's headers, made to bring in no more than nvcc does, and to find them in
/// `cuda_headers` whatever names the program's own headers have.
std::string cuda_wrapper_for(const std::filesystem::path& cuda_headers,
                             llvm::vfs::FileSystem& files) {
  const auto original = files.getBufferForFile(cuda_wrapper_path());
  if (!original) return "#error cannot read Clang's wrapper of CUDA's headers\n";
  std::string text;
  for (const StringRef line : llvm::split((*original)->getBuffer(), '\n')) {
    StringRef name = line;
    const bool is_include = name.consume_front("#include \"") && name.consume_back("\"");
    if (is_include && !name.starts_with("__clang")) {
      if (name != "cuda.h" && !name.starts_with("curand"))
        text += "#include \"" + (cuda_headers / name.str()).string() + '"';
    } else if (const auto [before, after] = line.split("void __assert_fail("); !after.empty()) {
      // The prelude declares nvcc's, which the host shares.
      text += (before + "void __clang_assert_fail(" + after).str();
    } else {
      text += line;
    }
    text += '\n';
  }
  return text;
}

constexpr std::size_t most_tokens_of_one_use = 2'000'000;
constexpr std::size_t most_classes_of_one_declaration = 100'000;
constexpr std::size_t most_function_instances = 300'000;

[[noreturn]] void abandon_at(SourceLocation place, const clang::SourceManager& sources,
                             const std::string& why) {
  const Location where = location_of(place, sources);
  abandon_task(fmt::format("{}:{}: {}", where.file, where.line, why));
}

class MacroGuard : public clang::PPCallbacks {
 public:
  explicit MacroGuard(const clang::SourceManager& sources) : sources_(sources) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro,
                    clang::SourceRange, const clang::MacroArgs*) override {
    if (name.getLocation().isFileID()) {
      use_ = name.getLocation();
      tokens_ = 0;
    }
    tokens_ += 1 + macro.getMacroInfo()->getNumTokens();
    if (tokens_ <= most_tokens_of_one_use) return;
    abandon_at(use_, sources_,
               fmt::format("a macro expands to more than {} tokens", most_tokens_of_one_use));
  }

 private:
  const clang::SourceManager& sources_;
  SourceLocation use_;
  std::size_t tokens_ = 0;
};

/// Abandons the task where macros or templates multiply as no real program's do.
class ExpansionGuard : public clang::SemaConsumer {
 public:
  void InitializeSema(clang::Sema& sema) override {
    sources_ = &sema.getSourceManager();
    sema.getPreprocessor().addPPCallbacks(std::make_unique<MacroGuard>(*sources_));
  }

  bool HandleTopLevelDecl(clang::DeclGroupRef) override {
    classes_ = 0;
    return true;
  }

  void HandleTagDeclDefinition(clang::TagDecl* type) override {
    if (++classes_ <= most_classes_of_one_declaration) return;
    abandon_at(
        type->getLocation(), *sources_,
        fmt::format("one declaration needs more than {} classes", most_classes_of_one_declaration));
  }

  void HandleCXXImplicitFunctionInstantiation(clang::FunctionDecl* function) override {
    if (++functions_ <= most_function_instances) return;
    abandon_at(function->getLocation(), *sources_,
               fmt::format("templates give more than {} functions", most_function_instances));
  }

 private:
  const clang::SourceManager* sources_ = nullptr;
  std::size_t classes_ = 0;
  std::size_t functions_ = 0;
};

bool has_broken_body(const clang::FunctionDecl& function, const Repairs& repairs) {
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  return !repairs.skipped_bodies.empty() &&
         repairs.skipped_bodies.contains(
             {location_of(function.getLocation(), sources), function.getNameAsString()});
}

std::vector<std::unique_ptr<clang::ASTConsumer>> guarded(std::unique_ptr<clang::ASTConsumer> one) {
  std::vector<std::unique_ptr<clang::ASTConsumer>> all;
  all.push_back(std::make_unique<ExpansionGuard>());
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
    return !is_user_code(function->getLocation(), sources) || has_broken_body(*function, repairs_);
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
    if (function->hasAttr<clang::CUDADeviceAttr>() || function->hasAttr<clang::CUDAGlobalAttr>())
      return has_broken_body(*function, repairs_);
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
    replace(cuda_wrapper_path(),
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
