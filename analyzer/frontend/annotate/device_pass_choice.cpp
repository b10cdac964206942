#include "analyzer/frontend/annotate/device_pass_choice.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/IR/Module.h>

#include "analyzer/frontend/annotate/library_kernels.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

bool is_written_for_device(const clang::FunctionDecl& function) {
  const auto* device = function.getAttr<clang::CUDADeviceAttr>();
  return device && !device->isImplicit();
}

std::vector<const clang::FunctionDecl*> library_kernels_of(clang::CodeGenerator& host) {
  std::vector<const clang::FunctionDecl*> kernels;
  for (const llvm::Function& stub : *host.GetModule()) {
    if (!stub.getName().contains(notes::stub_prefix) || stub.isDeclaration() ||
        notes::is_users(stub))
      continue;
    if (const clang::Decl* kernel = host.GetDeclForMangledName(stub.getName()))
      kernels.push_back(kernel->getAsFunction());
  }
  return kernels;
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
                              clang::CodeGenerator& host) {
  if (may_be_demanding(library_kernels_of(host), user_declarations)) return DevicePass::Whole;
  const bool has_own = llvm::any_of(user_declarations, [](const clang::Decl* decl) {
    const auto* function = dyn_cast<clang::FunctionDecl>(decl);
    return function && function->isThisDeclarationADefinition() &&
           (function->hasAttr<clang::CUDAGlobalAttr>() || is_written_for_device(*function)) &&
           !is_private_helper(*function);
  });
  return has_own ? DevicePass::OwnKernels : DevicePass::None;
}

}  // namespace vramfit
