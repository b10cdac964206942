#include "analyzer/frontend/repair/scopes.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Stmt.h>
#include <clang/Basic/SourceManager.h>

#include "analyzer/frontend/annotate/source_queries.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

namespace tok = clang::tok;

std::string address_of(llvm::StringRef name) { return ("__builtin_addressof(" + name + ")").str(); }

bool can_change(const clang::NamedDecl& decl) {
  const auto* value = dyn_cast<clang::ValueDecl>(&decl);
  if (!isa<clang::VarDecl, clang::BindingDecl, clang::FieldDecl>(decl) || decl.isInvalidDecl() ||
      decl.isUnavailable() || value->getType().isNull()) {
    return false;
  }
  const clang::QualType type = value->getType().getNonReferenceType();
  return !(type.isConstQualified() && type->isArithmeticType());
}

/// The member function whose `this` is in scope.
const clang::CXXMethodDecl* method_among(std::span<const FunctionBody> bodies) {
  for (const FunctionBody& body : bodies) {
    const auto* method = dyn_cast<clang::CXXMethodDecl>(body.function);
    if (method && method->getParent()->isLambda()) continue;
    return method && method->isImplicitObjectMemberFunction() ? method : nullptr;
  }
  return nullptr;
}

}  // namespace

Scopes::Scopes(clang::ASTContext& context, std::span<const Token> tokens, const Syntax& syntax)
    : context_(context), tokens_(tokens), syntax_(syntax) {
  for (size_t i = 0; i < tokens.size(); ++i) token_indexes_.try_emplace(tokens[i].place, i);
  for (const clang::Decl* decl : user_declarations(context)) add(*decl);
}

void Scopes::add(const clang::Decl& decl) {
  const auto at_token = [&](clang::SourceLocation place, const auto& action) {
    if (place.isInvalid()) return;
    const auto found = token_indexes_.find(place);
    if (found != token_indexes_.end()) action(found->second);
  };
  const auto* function = dyn_cast<clang::FunctionDecl>(&decl);
  if (function && function->doesThisDeclarationHaveABody() && function->getBody()) {
    at_token(function->getBody()->getBeginLoc(), [&](size_t i) {
      // A function-try-block begins with its keyword.
      if (syntax_.is(i, tok::kw_try)) ++i;
      if (syntax_.is(i, tok::l_brace)) bodies_.emplace(i, function);
    });
  }
  if (const auto* type = dyn_cast<clang::TagDecl>(&decl)) {
    at_token(type->getBraceRange().getBegin(), [&](size_t i) { type_braces_.insert(i); });
  }
  const auto* named = dyn_cast<clang::NamedDecl>(&decl);
  if (!named || decl.isImplicit() || isa<clang::TemplateDecl>(decl)) return;
  at_token(decl.getLocation(), [&](size_t i) {
    if (declarations_.emplace(i, named).second && named->getIdentifier()) {
      declarations_by_name_[named->getName()].push_back(i);
    }
  });
}

std::optional<size_t> Scopes::token_at(clang::SourceLocation place) const {
  if (const auto exact = token_indexes_.find(place); exact != token_indexes_.end()) {
    return exact->second;
  }
  const auto [file, offset] = context_.getSourceManager().getDecomposedExpansionLoc(place);
  for (size_t i = tokens_.size(); i-- > 0;) {
    if (tokens_[i].file == file && tokens_[i].begin <= offset) return i;
  }
  return std::nullopt;
}

std::vector<FunctionBody> Scopes::bodies_around(size_t token) const {
  std::vector<FunctionBody> result;
  for (auto open = syntax_.parent(token); open; open = syntax_.parent(*open)) {
    const auto body = bodies_.find(*open);
    if (body != bodies_.end()) result.push_back({body->first, body->second});
  }
  return result;
}

std::vector<const clang::NamedDecl*> Scopes::declared_in(const SourceRegion& region) const {
  std::vector<const clang::NamedDecl*> result;
  for (auto entry = declarations_.lower_bound(region.begin);
       entry != declarations_.end() && entry->first < region.end; ++entry) {
    const std::optional<size_t> open = syntax_.parent(entry->first);
    if (!open || *open < region.begin || isa<clang::BindingDecl>(entry->second)) {
      result.push_back(entry->second);
    }
  }
  return result;
}

bool Scopes::is_visible(size_t declared_at, const SourceRegion& region) const {
  const clang::NamedDecl* decl = declarations_.at(declared_at);
  const std::vector<FunctionBody> bodies = bodies_around(region.begin);
  const bool is_local = llvm::any_of(
      bodies, [&](const FunctionBody& body) { return decl->getDeclContext() == body.function; });
  if (!is_local || declared_at >= region.begin) return false;
  if (isa<clang::ParmVarDecl>(decl)) return true;
  // The innermost block or control statement around the declaration is its scope.
  for (const FunctionBody& body : bodies) {
    for (const SourceRegion& scope : syntax_.statements_around(body.brace, declared_at)) {
      if (scope.kind == SourceRegion::Kind::Statement &&
          llvm::is_contained(
              {tok::l_brace, tok::kw_for, tok::kw_if, tok::kw_while, tok::kw_switch, tok::kw_try},
              syntax_.at(scope.begin).kind)) {
        return scope.contains(region.begin);
      }
    }
  }
  return true;
}

const clang::NamedDecl* Scopes::local_named(llvm::StringRef name,
                                            const SourceRegion& region) const {
  std::optional<size_t> nearest;
  for (const size_t at : declarations_by_name_.lookup(name)) {
    if (at > nearest && is_visible(at, region)) nearest = at;
  }
  return nearest ? declarations_.at(*nearest) : nullptr;
}

void Scopes::add_addresses(size_t token, const SourceRegion& region,
                           std::set<std::string>& addresses) const {
  const llvm::StringRef name = tokens_[token].name;
  const std::string all_globals = address_of(notes::globals_placeholder);
  const bool is_member = syntax_.is(token - 1, tok::period) || syntax_.is(token - 1, tok::arrow);
  const bool is_plain = !is_member && !syntax_.is(token - 1, tok::coloncolon);
  if (name == notes::globals_placeholder) addresses.insert(all_globals);
  if (const clang::NamedDecl* local = is_plain ? local_named(name, region) : nullptr) {
    if (can_change(*local)) addresses.insert(address_of(name));
    return;
  }
  const clang::CXXMethodDecl* method = method_among(bodies_around(region.begin));
  for (const size_t at : declarations_by_name_.lookup(name)) {
    const clang::NamedDecl* decl = declarations_.at(at);
    const clang::DeclContext* scope = decl->getDeclContext()->getRedeclContext();
    const auto* field = dyn_cast<clang::FieldDecl>(decl);
    const auto* variable = dyn_cast<clang::VarDecl>(decl);
    if (isa<clang::FunctionDecl, clang::CXXRecordDecl>(decl)) {
      // The user's own functions may change any global.
      addresses.insert(all_globals);
      if (method && !is_member && isa<clang::CXXMethodDecl>(decl)) addresses.insert("this");
    } else if (field && method && !is_member) {
      const bool has_address = is_plain && scope == method->getParent() && !field->isBitField();
      if (can_change(*field)) addresses.insert(has_address ? address_of(name) : "this");
    } else if (variable && variable->isFileVarDecl() && can_change(*variable)) {
      const bool has_address = is_plain && scope->isTranslationUnit() && at < region.begin;
      addresses.insert(has_address ? address_of(name) : all_globals);
    }
  }
}

std::set<std::string> Scopes::addresses_in(const SourceRegion& region) const {
  std::set<std::string> addresses;
  const bool has_this = method_among(bodies_around(region.begin)) != nullptr;
  for (size_t i = region.begin; i < region.end; ++i) {
    if (syntax_.is(i, tok::kw_this) && has_this) addresses.insert("this");
    if (syntax_.is(i, tok::identifier)) add_addresses(i, region, addresses);
  }
  return addresses;
}

bool Scopes::returns_status(llvm::StringRef name) const {
  const auto found = context_.getTranslationUnitDecl()->lookup(&context_.Idents.get(name));
  return !found.empty() && llvm::all_of(found, [](const clang::NamedDecl* decl) {
    const clang::FunctionDecl* function = decl->getAsFunction();
    return function && (function->getReturnType()->isIntegralOrEnumerationType() ||
                        function->getReturnType()->isVoidType());
  });
}

}  // namespace vramfit
