#include "analyzer/frontend/annotate/exports.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/IR/Module.h>

#include "analyzer/frontend/annotate/source_queries.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

bool is_registry(clang::QualType type) {
  const clang::CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl();
  const auto* space = record ? dyn_cast<clang::NamespaceDecl>(record->getDeclContext()) : nullptr;
  return space && record->getIdentifier() &&
         llvm::is_contained({"pybind11", "torch", "c10"}, space->getName()) &&
         llvm::is_contained({"module_", "Library", "RegisterOperators"}, record->getName());
}

class ExportFinder {
 public:
  explicit ExportFinder(clang::CodeGenerator& generator) : generator_(generator) {}

  /// Whatever the code that fills a registry names, and does not call, is offered.
  void walk(const clang::Stmt* statement) {
    if (!statement) return;
    if (const auto* text = dyn_cast<clang::StringLiteral>(statement); text && text->isOrdinary())
      name_ = text->getString().split('(').first;
    if (const auto* reference = dyn_cast<clang::DeclRefExpr>(statement))
      add(dyn_cast<clang::FunctionDecl>(reference->getDecl()));
    if (const auto* lambda = dyn_cast<clang::LambdaExpr>(statement)) {
      if (llvm::Function* function = add(lambda->getCallOperator()))
        function->addFnAttr(notes::name_attribute, name_);
      return;
    }
    const auto* call = dyn_cast<clang::CallExpr>(statement);
    for (const clang::Stmt* child : statement->children()) {
      if (!call || isa<clang::CXXMemberCallExpr>(call) || child != call->getCallee()) walk(child);
    }
  }

 private:
  llvm::Function* add(const clang::FunctionDecl* decl) {
    if (!decl || decl->isTemplated() ||
        !is_user_code(decl->getLocation(), decl->getASTContext().getSourceManager()))
      return nullptr;
    llvm::Function* function = generator_.GetModule()->getFunction(generator_.GetMangledName(decl));
    if (function) notes::add_export(*function);
    return function;
  }

  clang::CodeGenerator& generator_;
  llvm::StringRef name_;
};

}  // namespace

void note_exports(std::span<clang::Decl* const> user_declarations,
                  clang::CodeGenerator& generator) {
  ExportFinder finder(generator);
  for (const clang::Decl* decl : user_declarations) {
    if (decl->isTemplated() || decl->isInvalidDecl()) continue;
    const auto* variable = dyn_cast<clang::VarDecl>(decl);
    if (variable && variable->isFileVarDecl() && is_registry(variable->getType()))
      finder.walk(variable->getInit());
    const auto* function = dyn_cast<clang::FunctionDecl>(decl);
    if (function && function->doesThisDeclarationHaveABody() && function->getNumParams() > 0 &&
        is_registry(function->getParamDecl(0)->getType()))
      finder.walk(function->getBody());
  }
}

}  // namespace vramfit
