#include "analyzer/frontend/annotate/unused_functions.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <llvm/IR/Module.h>

#include "analyzer/frontend/annotate/source_queries.h"

namespace vramfit {
namespace {

/// Says which functions lead to a call that may take or release GPU memory. It only saves the time
/// of lowering the others, so it may err towards yes.
class MemoryCalls {
 public:
  bool made_by(const clang::FunctionDecl& function) {
    const clang::ASTContext& context = function.getASTContext();
    if (!is_user_code(function.getLocation(), context.getSourceManager()))
      return is_memory_api(function);
    const clang::FunctionDecl* definition = nullptr;
    if (!function.hasBody(definition) || is_device_only(*definition)) return false;
    if (const auto [known, is_new] = known_.try_emplace(definition, false); !is_new)
      return known->second;
    bool found = made_in(definition->getBody());
    if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(definition)) {
      for (const clang::CXXCtorInitializer* each : constructor->inits())
        found = found || made_in(each->getInit());
    }
    return known_[definition] = found;
  }

  bool made_by(const clang::CXXRecordDecl& record) {
    return llvm::any_of(record.methods(), [&](const auto* method) { return made_by(*method); });
  }

 private:
  static bool is_memory_api(const clang::FunctionDecl& function) {
    const llvm::StringRef name = function.getIdentifier() ? function.getName() : "";
    const auto starts = [&](const char* prefix) { return name.starts_with(prefix); };
    const auto has = [&](const char* word) { return name.contains(word); };
    if (llvm::any_of(std::array{"cu", "cl", "hip", "nccl"}, starts)) {
      return llvm::any_of(std::array{"lloc", "Create", "Plan", "Register", "Instantiate", "Free",
                                     "Destroy", "Release"},
                          has);
    }
    const std::string qualified = function.getQualifiedNameAsString();
    return qualified.starts_with("at::") || qualified.starts_with("c10::") ||
           (isa<clang::CXXMethodDecl>(function) && qualified.starts_with("thrust::"));
  }

  bool made_in(const clang::Stmt* statement) {
    if (!statement) return false;
    const clang::FunctionDecl* callee = nullptr;
    if (const auto* call = dyn_cast<clang::CallExpr>(statement)) callee = call->getDirectCallee();
    if (const auto* creation = dyn_cast<clang::CXXConstructExpr>(statement))
      callee = creation->getConstructor();
    return (callee && made_by(*callee)) ||
           llvm::any_of(statement->children(), [&](const auto* child) { return made_in(child); });
  }

  llvm::DenseMap<const clang::FunctionDecl*, bool> known_;
};

clang::GlobalDecl to_lower(const clang::FunctionDecl& function) {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
  const bool is_base = method && method->getParent()->isAbstract();
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&function))
    return {constructor, is_base ? clang::Ctor_Base : clang::Ctor_Complete};
  if (const auto* destructor = dyn_cast<clang::CXXDestructorDecl>(&function))
    return {destructor, is_base ? clang::Dtor_Base : clang::Dtor_Complete};
  return &function;
}

class WithUnused : public clang::MultiplexConsumer {
 public:
  WithUnused(clang::CodeGenerator& generator, std::unique_ptr<clang::ASTConsumer> owner,
             std::function<std::vector<clang::Decl*>()> declarations)
      : MultiplexConsumer(std::move(owner)),
        generator_(generator),
        declarations_(std::move(declarations)) {}

  void HandleTranslationUnit(clang::ASTContext& context) override {
    std::vector<std::string> symbols;
    if (!context.getDiagnostics().hasErrorOccurred()) {
      for (const clang::Decl* decl : declarations_()) {
        const auto* function = dyn_cast<clang::FunctionDecl>(decl);
        if (!function || !is_wanted(*function)) continue;
        symbols.push_back(generator_.GetAddrOfGlobal(to_lower(*function), false)->getName().str());
      }
    }
    MultiplexConsumer::HandleTranslationUnit(context);
    // The linker would leave out what nothing calls.
    for (const std::string& symbol : symbols) {
      llvm::Module* module = generator_.GetModule();
      llvm::Function* function = module ? module->getFunction(symbol) : nullptr;
      if (function && function->hasLinkOnceODRLinkage())
        function->setLinkage(llvm::GlobalValue::WeakODRLinkage);
    }
  }

 private:
  bool is_wanted(const clang::FunctionDecl& function) {
    const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
    if (!function.doesThisDeclarationHaveABody() || function.isTemplated() ||
        function.isTemplateInstantiation() || function.isInvalidDecl() || function.isDefaulted() ||
        function.isDeleted() || function.isConsteval() || is_device_only(function) ||
        (method && method->getParent()->isLambda()) ||
        (!function.isInlined() && function.isExternallyVisible()))
      return false;
    if (!method) return calls_.made_by(function);
    return method->isVirtual() || calls_.made_by(*method->getParent());
  }

  clang::CodeGenerator& generator_;
  std::function<std::vector<clang::Decl*>()> declarations_;
  MemoryCalls calls_;
};

}  // namespace

std::unique_ptr<clang::ASTConsumer> with_unused_functions(
    std::unique_ptr<clang::CodeGenerator> generator,
    std::function<std::vector<clang::Decl*>()> declarations) {
  clang::CodeGenerator& lowering = *generator;
  return std::make_unique<WithUnused>(lowering, std::move(generator), std::move(declarations));
}

}  // namespace vramfit
