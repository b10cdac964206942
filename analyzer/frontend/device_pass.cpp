#include "analyzer/frontend/device_pass.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>

#include "analyzer/frontend/source_queries.h"

namespace vramfit {
namespace {

/// Smaller variables leave room in the stack that every thread has anyway.
constexpr std::int64_t large_variable_bytes = 512;

bool is_large_local(const clang::Decl* decl) {
  const auto* variable = dyn_cast<clang::VarDecl>(decl);
  if (!variable || !variable->hasLocalStorage()) return false;
  const auto size = variable->isTemplated()
                        ? std::nullopt
                        : decl->getASTContext().getTypeSizeInCharsIfKnown(variable->getType());
  return size && size->getQuantity() >= large_variable_bytes;
}

bool takes_memory(const clang::Stmt* statement) {
  if (!statement) return false;
  if (isa<clang::CXXNewExpr>(statement)) return true;
  if (const auto* call = dyn_cast<clang::CallExpr>(statement)) {
    const clang::FunctionDecl* callee = call->getDirectCallee();
    if (callee && callee->getIdentifier() &&
        (callee->getName().contains_insensitive("malloc") || callee->getName() == "printf")) {
      return true;
    }
  }
  const auto* declarations = dyn_cast<clang::DeclStmt>(statement);
  return (declarations && llvm::any_of(declarations->decls(), is_large_local)) ||
         llvm::any_of(statement->children(), takes_memory);
}

}  // namespace

DevicePass choose_device_pass(clang::ASTContext& context) {
  DevicePass pass = DevicePass::None;
  for_each_user_declaration(context, [&](clang::Decl& decl) {
    const auto* function = dyn_cast<clang::FunctionDecl>(&decl);
    if (!function || !function->isThisDeclarationADefinition()) return;
    const auto* device = function->getAttr<clang::CUDADeviceAttr>();
    if (!function->hasAttr<clang::CUDAGlobalAttr>() && (!device || device->isImplicit())) return;
    const bool is_demanding = function->hasSkippedBody() || takes_memory(function->getBody());
    pass = std::max(pass, is_demanding ? DevicePass::Whole : DevicePass::OwnKernels);
  });
  return pass;
}

}  // namespace vramfit
