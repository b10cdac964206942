#include "analyzer/frontend/annotate/spelling.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/frontend/windows/windows_long.h"

namespace vramfit {
namespace {

using notes::Receiver;

constexpr unsigned depth_limit = 4;
constexpr size_t text_limit = 200;

/// The variable, or the field of `this`, that `expr` is.
const clang::ValueDecl* named_by(const clang::Expr* expr) {
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(expr)) return reference->getDecl();
  const auto* member = dyn_cast<clang::MemberExpr>(expr);
  const bool is_own = member && isa<clang::CXXThisExpr>(bare(member->getBase()));
  return is_own ? member->getMemberDecl() : nullptr;
}

/// The whole that `expr` is a part of, or the pointer that leads to it.
const clang::Expr* container_of(const clang::Expr* expr) {
  if (const auto* member = dyn_cast<clang::MemberExpr>(expr)) return member->getBase();
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr)) return element->getBase();
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr)) return unary->getSubExpr();
  if (const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expr)) return call->getArg(0);
  return nullptr;
}

/// Visits the variables whose value `expr` holds, as `Buffer{p, n}` holds `p`.
void for_each_carried(const clang::Expr* expr,
                      llvm::function_ref<void(const clang::ValueDecl*)> visit) {
  expr = bare(expr);
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(expr)) visit(reference->getDecl());
  const auto* call = dyn_cast<clang::CallExpr>(expr);
  const bool holds_parts = isa<clang::CXXConstructExpr, clang::InitListExpr>(expr) ||
                           (call && call->getType()->isRecordType());
  if (!holds_parts) return;
  for (const clang::Stmt* part : expr->children()) {
    if (const auto* value = dyn_cast_or_null<clang::Expr>(part)) for_each_carried(value, visit);
  }
}

struct Printer : clang::PrinterHelper {
  llvm::function_ref<std::string(const clang::Expr*)> replacement;

  bool handledStmt(clang::Stmt* statement, llvm::raw_ostream& out) override {
    const auto* expr = dyn_cast<clang::Expr>(statement);
    const std::string text = expr ? replacement(expr) : "";
    out << text;
    return !text.empty();
  }
};

}  // namespace

const clang::Expr* bare(const clang::Expr* expr) {
  for (const clang::Expr* last = nullptr; expr != last;) {
    last = expr;
    expr = expr->IgnoreParenCasts()->IgnoreImplicit();
    if (const auto* given = dyn_cast<clang::CXXDefaultArgExpr>(expr)) expr = given->getExpr();
  }
  return expr;
}

Speller::Speller(const clang::ASTContext& context, const clang::FunctionDecl* function)
    : context_(context), function_(function) {
  if (const auto* constructor = dyn_cast_or_null<clang::CXXConstructorDecl>(function)) {
    for (const clang::CXXCtorInitializer* initializer : constructor->inits()) {
      if (initializer->isWritten() && initializer->getMember()) {
        definitions_.try_emplace(initializer->getMember(), initializer->getInit());
      }
    }
  }
  if (function) study(function->getBody());
}

void Speller::study(const clang::Stmt* statement) {
  if (!statement || isa<clang::LambdaExpr>(statement)) return;
  const auto flows = [&](const clang::Expr* from, const clang::Expr* to) {
    for_each_carried(from, [&](const clang::ValueDecl* v) { destinations_.try_emplace(v, to); });
  };
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
    for (const clang::Decl* decl : declarations->decls()) {
      const auto* variable = dyn_cast<clang::VarDecl>(decl);
      if (variable && variable->getInit()) definitions_.try_emplace(variable, variable->getInit());
    }
  } else if (const auto* exit = dyn_cast<clang::ReturnStmt>(statement)) {
    if (exit->getRetValue()) flows(exit->getRetValue(), nullptr);
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(statement)) {
    const auto* variable = binary->isAssignmentOp() ? named_by(bare(binary->getLHS())) : nullptr;
    const bool assigns = binary->getOpcode() == clang::BO_Assign;
    if (variable && (!assigns || !definitions_.try_emplace(variable, binary->getRHS()).second ||
                     isa<clang::ParmVarDecl>(variable)))
      reassigned_.insert(variable);
    if (assigns) flows(binary->getRHS(), binary->getLHS());
  } else if (const auto* op = dyn_cast<clang::CXXOperatorCallExpr>(statement)) {
    if (op->getOperator() == clang::OO_Equal) flows(op->getArg(1), op->getArg(0));
  } else if (const auto* call = dyn_cast<clang::CXXMemberCallExpr>(statement)) {
    // As in `owner.reset(p)`.
    if (call->getNumArgs() > 0) flows(call->getArg(0), call->getImplicitObjectArgument());
  }
  for (const clang::Stmt* child : statement->children()) study(child);
}

/// Empty where a macro's body supplies only part of it.
std::string Speller::written(const clang::Expr* expr) const {
  const llvm::StringRef source =
      clang::Lexer::getSourceText(clang::CharSourceRange::getTokenRange(expr->getSourceRange()),
                                  context_.getSourceManager(), context_.getLangOpts());
  if (source.contains("//") || source.contains("/*")) return "";
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(as_written(source, expr->getBeginLoc(), context_.getSourceManager()), words);
  return llvm::join(words, " ");
}

std::string Speller::pattern_of_name(const clang::Expr* expr, unsigned depth) const {
  const clang::ValueDecl* decl = named_by(expr);
  if (!decl) return "";
  const auto* parameter = dyn_cast<clang::ParmVarDecl>(decl);
  if (parameter && parameter->getDeclContext() == function_) {
    return notes::placeholder(parameter->getFunctionScopeIndex());
  }
  const clang::Expr* definition = definitions_.lookup(decl);
  if (!definition || depth == depth_limit) return "";
  const std::string value = pattern(definition, depth + 1);
  if (!notes::has_placeholder(value)) return "";
  return isa<clang::BinaryOperator, clang::ConditionalOperator>(definition->IgnoreImpCasts())
             ? "(" + value + ")"
             : value;
}

std::string Speller::print(const clang::Expr* expr, bool as_pattern, unsigned depth) const {
  const auto replacement = [&](const clang::Expr* part) -> std::string {
    if (!as_pattern) return written(part);
    // A constant keeps the name of its macro.
    const bool is_constant = part->getBeginLoc().isMacroID() && !part->isValueDependent() &&
                             part->isIntegerConstantExpr(context_);
    return is_constant ? written(part) : pattern_of_name(part, depth);
  };
  Printer printer;
  printer.replacement = replacement;
  clang::PrintingPolicy policy = context_.getPrintingPolicy();
  policy.SuppressImplicitBase = true;
  std::string result;
  llvm::raw_string_ostream out(result);
  expr->printPretty(out, &printer, policy);
  return result.size() > text_limit ? "" : result;
}

std::string Speller::text(const clang::Expr* expr) const {
  if (const auto* given = dyn_cast<clang::CXXDefaultArgExpr>(expr)) expr = given->getExpr();
  return print(expr->IgnoreParenImpCasts(), false, 0);
}

std::string Speller::pattern(const clang::Expr* expr, unsigned depth) const {
  expr = expr->IgnoreParenImpCasts();
  const clang::Expr* definition = definitions_.lookup(named_by(expr));
  if (definition && depth < depth_limit && !isa<clang::ParmVarDecl>(named_by(expr))) {
    std::string value = pattern(definition, depth + 1);
    if (notes::has_placeholder(value)) return value;
  }
  return print(expr, true, depth);
}

std::vector<const clang::Expr*> Speller::factors(const clang::Expr* expr, unsigned depth) const {
  expr = bare(expr);
  if (const auto* product = dyn_cast<clang::BinaryOperator>(expr);
      product && product->getOpcode() == clang::BO_Mul) {
    std::vector<const clang::Expr*> all = factors(product->getLHS(), depth);
    llvm::append_range(all, factors(product->getRHS(), depth));
    return all;
  }
  const clang::ValueDecl* name = named_by(expr);
  if (reassigned_.contains(name)) return {};
  const clang::Expr* definition = definitions_.lookup(name);
  if (const auto* constant = dyn_cast_or_null<clang::VarDecl>(name);
      constant && constant->hasGlobalStorage() && constant->getType().isConstQualified())
    definition = constant->getAnyInitializer();
  return definition && depth < depth_limit ? factors(definition, depth + 1) : std::vector{expr};
}

/// An object stands for its buffer while it is built, or if it can have no other.
Receiver::Exit Speller::exit_through_this() const {
  const auto* method = dyn_cast_or_null<clang::CXXMethodDecl>(function_);
  if (!method) return Receiver::Exit::None;
  const auto owners = llvm::count_if(method->getParent()->fields(), [](const auto* field) {
    return field->getType()->isPointerType() || field->getType().isDestructedType();
  });
  const bool stands_for_it = isa<clang::CXXConstructorDecl>(method) || owners <= 1;
  return stands_for_it ? Receiver::Exit::This : Receiver::Exit::None;
}

Receiver Speller::target(const clang::ValueDecl& variable, unsigned depth) const {
  Receiver receiver;
  const auto destination = destinations_.find(&variable);
  const auto* local = dyn_cast<clang::VarDecl>(&variable);
  if (isa<clang::FieldDecl>(variable)) {
    receiver.exit = exit_through_this();
  } else if (local && local->hasLocalStorage() && destination != destinations_.end()) {
    if (!destination->second) {
      receiver.exit = Receiver::Exit::Returned;
    } else if (depth < depth_limit) {
      receiver = target(destination->second, depth + 1);
    }
  }
  receiver.name = variable.getNameAsString();
  receiver.keeper = keepers_.of(variable);
  return receiver;
}

Receiver Speller::target(const clang::Expr* expr, unsigned depth) const {
  const clang::Expr* given = expr;
  expr = bare(expr);
  bool is_variable_itself = depth > 0 && named_by(expr);
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr)) {
    expr = bare(unary->getSubExpr());
    is_variable_itself = unary->getOpcode() == clang::UO_AddrOf && named_by(expr);
  }
  const clang::Expr* root = expr;
  while (const clang::Expr* container = container_of(root)) root = bare(container);

  Receiver receiver;
  const clang::ValueDecl* variable = named_by(root);
  const auto* parameter = dyn_cast_or_null<clang::ParmVarDecl>(variable);
  const clang::QualType type = parameter ? parameter->getType() : clang::QualType();
  if (isa<clang::CXXThisExpr>(root)) {
    receiver.exit = exit_through_this();
  } else if (!variable || isa<clang::FunctionDecl, clang::EnumConstantDecl>(variable)) {
    return receiver;
  } else if (parameter && parameter->getDeclContext() == function_ &&
             (type->isReferenceType() || (type->isPointerType() && !is_variable_itself))) {
    receiver.exit = Receiver::Exit::Parameter;
    receiver.parameter = parameter->getFunctionScopeIndex();
  } else {
    receiver = target(*variable, depth);
  }
  const clang::ValueDecl* whole = named_by(expr);
  receiver.name = whole                           ? whole->getNameAsString()
                  : isa<clang::CXXThisExpr>(expr) ? ""
                                                  : text(expr);
  receiver.keeper = keepers_.of(given, depth > 0);
  return receiver;
}

}  // namespace vramfit
