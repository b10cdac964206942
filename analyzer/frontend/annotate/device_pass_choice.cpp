#include "analyzer/frontend/annotate/device_pass_choice.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/IR/Module.h>

#include "analyzer/program/notes.h"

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

bool is_library_stub(const llvm::Function& function) {
  return function.getName().contains(notes::stub_prefix) && !notes::is_users(function);
}

/// Only a kernel of the same file can lead to such a function.
bool is_private_helper(const clang::FunctionDecl& function) {
  return !function.hasAttr<clang::CUDAGlobalAttr>() &&
         (function.isTemplated() ||
          clang::isDiscardableGVALinkage(
              function.getASTContext().GetGVALinkageForFunction(&function)));
}

}  // namespace

DevicePass choose_device_pass(std::span<clang::Decl* const> user_declarations,
                              const llvm::Module& host) {
  const bool launches_library_kernels = llvm::any_of(host, is_library_stub);
  DevicePass pass = DevicePass::None;
  for (const clang::Decl* decl : user_declarations) {
    const auto* function = dyn_cast<clang::FunctionDecl>(decl);
    if (!function || !function->isThisDeclarationADefinition()) continue;
    const auto* device = function->getAttr<clang::CUDADeviceAttr>();
    if (!function->hasAttr<clang::CUDAGlobalAttr>() && (!device || device->isImplicit())) continue;
    if (launches_library_kernels &&
        (function->hasSkippedBody() || takes_memory(function->getBody()))) {
      return DevicePass::Whole;
    }
    if (!is_private_helper(*function)) pass = DevicePass::OwnKernels;
  }
  return pass;
}

}  // namespace vramfit
