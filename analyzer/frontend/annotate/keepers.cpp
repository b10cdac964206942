#include "analyzer/frontend/annotate/keepers.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>

#include "analyzer/frontend/annotate/spelling.h"
#include "analyzer/program/owners.h"

namespace vramfit {
namespace {

using notes::Keeper;

constexpr unsigned most_keeper_steps = 4;

/// An expression as a variable, and the members and elements after it.
struct AccessPath {
  const clang::Expr* root = nullptr;
  std::string rest;
};

AccessPath access_path(const clang::Expr* expr, const Speller& speller) {
  expr = bare(expr);
  const auto below = [&](const clang::Expr* base, const std::string& step) {
    AccessPath path = access_path(base, speller);
    path.rest += step;
    return path;
  };
  if (const auto* member = dyn_cast<clang::MemberExpr>(expr)) {
    const std::string name = member->getMemberDecl()->getNameAsString();
    return below(member->getBase(), name.empty() ? "" : (member->isArrow() ? "->" : ".") + name);
  }
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr))
    return below(element->getBase(), "[" + speller.text(element->getIdx()) + "]");
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr))
    return below(unary->getSubExpr(), "");
  const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expr);
  if (call && call->getOperator() == clang::OO_Subscript && call->getNumArgs() == 2)
    return below(call->getArg(0), "[" + speller.text(call->getArg(1)) + "]");
  if (call && call->getNumArgs() == 1 &&
      llvm::is_contained({clang::OO_Arrow, clang::OO_Star}, call->getOperator()))
    return below(call->getArg(0), "");
  return {expr, ""};
}

const clang::ValueDecl* variable_in(const clang::Expr* expr) {
  const auto* reference = dyn_cast<clang::DeclRefExpr>(bare(expr));
  return reference ? dyn_cast<clang::VarDecl>(reference->getDecl()) : nullptr;
}

/// Whether a standard container or smart pointer takes the call's first argument.
bool keeps_argument(const clang::CXXMemberCallExpr& call) {
  const clang::CXXMethodDecl* method = call.getMethodDecl();
  return method && method->getIdentifier() && call.getNumArgs() > 0 &&
         llvm::is_contained({"reset", "push_back", "emplace_back", "push", "insert"},
                            method->getName());
}

bool may_keep_pointer(clang::QualType type) {
  return !type.isNull() && !type.getNonReferenceType()->isRealFloatingType() &&
         !type.getNonReferenceType()->isFunctionType();
}

}  // namespace

Keepers::Keepers(const Speller& speller, const clang::FunctionDecl* function)
    : speller_(speller), function_(function) {
  if (function) study(function->getBody());
}

void Keepers::add_flow(const clang::Expr* from, const clang::Expr* to, bool is_member) {
  from = bare(from);
  const auto* call = dyn_cast<clang::CallExpr>(from);
  if (const clang::ValueDecl* variable = variable_in(from)) {
    flows_[variable].push_back({from->getExprLoc(), to, is_member});
  } else if (call && call->isCallToStdMove()) {
    add_flow(call->getArg(0), to, is_member);
  } else if (isa<clang::CXXConstructExpr, clang::InitListExpr>(from)) {
    const auto is_holder = [](const clang::Stmt* part) {
      const auto* value = dyn_cast_or_null<clang::Expr>(part);
      return value && !value->getType().isNull() && !value->getType()->isArithmeticType();
    };
    const bool are_several = llvm::count_if(from->children(), is_holder) > 1;
    for (const clang::Stmt* part : from->children()) {
      if (is_holder(part)) add_flow(cast<clang::Expr>(part), to, is_member || are_several);
    }
  }
}

void Keepers::study(const clang::Stmt* statement) {
  if (!statement || isa<clang::LambdaExpr>(statement)) return;
  const auto* exit = dyn_cast<clang::ReturnStmt>(statement);
  const auto* binary = dyn_cast<clang::BinaryOperator>(statement);
  const auto* assignment = dyn_cast<clang::CXXOperatorCallExpr>(statement);
  const auto* method = dyn_cast<clang::CXXMemberCallExpr>(statement);
  const auto* call = dyn_cast<clang::CallExpr>(statement);
  if (exit && exit->getRetValue()) {
    add_flow(exit->getRetValue(), nullptr);
  } else if (binary && binary->getOpcode() == clang::BO_Assign) {
    add_flow(binary->getRHS(), binary->getLHS());
  } else if (assignment && assignment->getOperator() == clang::OO_Equal) {
    add_flow(assignment->getArg(1), assignment->getArg(0));
  } else if (method && keeps_argument(*method)) {
    add_flow(method->getArg(0), method->getImplicitObjectArgument());
  } else if (call && !call->isCallToStdMove() &&
             (isa<clang::CUDAKernelCallExpr>(call) || call->getNumArgs() == 1)) {
    for (const clang::Expr* argument : call->arguments()) used_.insert(variable_in(argument));
  }
  for (const clang::Stmt* child : statement->children()) study(child);
}

Keeper Keepers::of_variable(const clang::ValueDecl& variable, clang::SourceLocation after,
                            unsigned depth) const {
  Keeper own{.name = variable.getNameAsString(),
             .is_pointer = variable.getType().getNonReferenceType()->isPointerType()};
  const auto* local = dyn_cast<clang::VarDecl>(&variable);
  if (!local || !local->hasLocalStorage() || depth == most_keeper_steps) return own;
  // A range's element comes from an iterator that the user never named.
  if (local->getType()->isLValueReferenceType() && local->getInit() &&
      !local->isCXXForRangeDecl() && !isa<clang::ParmVarDecl>(local)) {
    const Keeper referent = of(local->getInit(), true, depth + 1);
    return referent.name.empty() ? own : referent;
  }
  const auto flows = flows_.find(local);
  if (flows == flows_.end()) return own;
  const clang::SourceManager& sources = variable.getASTContext().getSourceManager();
  const auto* next = llvm::find_if(flows->second, [&](const Flow& flow) {
    return after.isValid() && flow.place.isValid() &&
           sources.isBeforeInTranslationUnit(sources.getFileLoc(after),
                                             sources.getFileLoc(flow.place));
  });
  if (next == flows->second.end()) return own;
  if (!next->to) {
    own.exit = notes::Exit::Returned;
    if (next->is_member) own.member = own.name;
    return own;
  }
  Keeper further = of(next->to, true, depth + 1);
  // An assignment to another local is as often a swap, or a second name.
  const auto* plain = dyn_cast_or_null<clang::VarDecl>(variable_in(next->to));
  const bool is_alias = plain && plain->isLocalVarDecl() && plain->getType()->isPointerType();
  if (further.name.empty() || is_alias ||
      (further.exit == notes::Exit::None && used_.contains(local)))
    return own;
  return next->is_member ? notes::member_of(further, own.name, own.is_pointer) : further;
}

Keeper Keepers::of(const clang::ValueDecl& variable) const {
  if (!may_keep_pointer(variable.getType())) return {};
  if (!isa<clang::FieldDecl>(variable)) return of_variable(variable, variable.getLocation(), 0);
  return notes::member_of({.exit = notes::Exit::This}, variable.getNameAsString(),
                          variable.getType()->isPointerType());
}

Keeper Keepers::of(const clang::Expr* expr, bool is_assigned, unsigned depth) const {
  // A count is never a buffer, unless it is assigned an address.
  if (!may_keep_pointer(expr->getType()) ||
      (expr->getType()->isIntegerType() && !is_assigned && !expr->isLValue()))
    return {};
  expr = bare(expr);
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr)) {
    is_assigned = unary->getOpcode() == clang::UO_AddrOf;
    expr = bare(unary->getSubExpr());
  }
  const AccessPath path = access_path(expr, speller_);
  const clang::ValueDecl* variable = variable_in(path.root);
  const auto* parameter = dyn_cast_or_null<clang::ParmVarDecl>(variable);
  Keeper root;
  if (isa<clang::CXXThisExpr>(path.root)) {
    root.exit = notes::Exit::This;
  } else if (!variable) {
    return {};
  } else if (const clang::QualType type = variable->getType();
             parameter && parameter->getDeclContext() == function_ &&
             (type->isReferenceType() ||
              (type->isPointerType() && (!is_assigned || !path.rest.empty())))) {
    root = {.name = parameter->getNameAsString(),
            .exit = notes::Exit::Parameter,
            .parameter = parameter->getFunctionScopeIndex(),
            .is_pointer = type.getNonReferenceType()->isPointerType()};
  } else {
    root = of_variable(*variable, expr->getExprLoc(), depth);
  }
  // A smart pointer is followed by an arrow too.
  if (variable && root.name == variable->getNameAsString() && path.rest.starts_with("->"))
    root.is_pointer = true;
  return path.rest.empty() ? root
                           : notes::member_of(root, path.rest, expr->getType()->isPointerType());
}

}  // namespace vramfit
