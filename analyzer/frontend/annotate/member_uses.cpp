#include "analyzer/frontend/annotate/member_uses.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>

#include "analyzer/frontend/annotate/source_queries.h"
#include "analyzer/frontend/annotate/spelling.h"

namespace vramfit {
namespace {

class UseFinder {
 public:
  UseFinder(const clang::ASTContext& context, MemberUses& uses) : context_(context), uses_(uses) {}

  /// `call` is the innermost around `statement`, whose line a use counts for.
  void walk(const clang::Stmt* statement, const clang::Expr* call) {
    if (!statement || isa<clang::UnaryExprOrTypeTraitExpr>(statement)) return;
    if (isa<clang::CallExpr, clang::CXXConstructExpr>(statement))
      call = cast<clang::Expr>(statement);
    if (const auto* member = dyn_cast<clang::MemberExpr>(statement)) note(*member, call);
    const clang::Expr* passed_over = operand_not_read(*statement);
    for (const clang::Stmt* child : statement->children()) {
      if (!passed_over || child != passed_over || !isa<clang::MemberExpr>(bare(passed_over)))
        walk(child, call);
    }
  }

 private:
  /// What `statement` only sets or tests.
  static const clang::Expr* operand_not_read(const clang::Stmt& statement) {
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(&statement))
      return binary->getOpcode() == clang::BO_Assign || binary->isEqualityOp() ? binary->getLHS()
                                                                               : nullptr;
    const auto* conversion = dyn_cast<clang::CastExpr>(&statement);
    return conversion && conversion->getCastKind() == clang::CK_PointerToBoolean
               ? conversion->getSubExpr()
               : nullptr;
  }

  void note(const clang::MemberExpr& member, const clang::Expr* call) {
    const auto found = uses_.find(dyn_cast<clang::FieldDecl>(member.getMemberDecl()));
    if (found == uses_.end()) return;
    const clang::SourceManager& sources = context_.getSourceManager();
    found->second.push_back(
        location_of(sources.getFileLoc(call ? call->getExprLoc() : member.getExprLoc()), sources));
  }

  const clang::ASTContext& context_;
  MemberUses& uses_;
};

/// Whether the member holds code that is not among the methods.
bool hides_code(const clang::Decl* member) {
  const auto* nested = dyn_cast<clang::CXXRecordDecl>(member);
  return isa<clang::FunctionTemplateDecl, clang::ClassTemplateDecl>(member) ||
         (nested && !nested->isImplicit() && !nested->isLambda());
}

}  // namespace

MemberUses closed_members(const clang::CXXRecordDecl& record) {
  MemberUses uses;
  for (const clang::FieldDecl* field : record.fields()) {
    if (field->getAccess() == clang::AS_private && field->getType()->isPointerType()) uses[field];
  }
  if (uses.empty() || record.hasFriends() || llvm::any_of(record.decls(), hides_code)) return {};
  UseFinder finder(record.getASTContext(), uses);
  for (const clang::CXXMethodDecl* method : record.methods()) {
    if (method->isDefaulted() || method->isDeleted() || method->isPureVirtual()) continue;
    const clang::FunctionDecl* definition = nullptr;
    if (!method->hasBody(definition) || definition->hasSkippedBody()) return {};
    finder.walk(definition->getBody(), nullptr);
    if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(definition)) {
      for (const clang::CXXCtorInitializer* each : constructor->inits())
        finder.walk(each->getInit(), nullptr);
    }
  }
  return uses;
}

}  // namespace vramfit
