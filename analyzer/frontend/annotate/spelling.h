#pragma once

#include <clang/AST/Expr.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include "analyzer/frontend/annotate/keepers.h"
#include "analyzer/program/notes.h"

namespace vramfit {

/// Looks through parentheses, casts and temporaries.
const clang::Expr* bare(const clang::Expr* expr);

/// Spells the expressions of one function, and knows how values enter and leave it.
class Speller {
 public:
  /// `function` is null for the initialisers of global variables.
  Speller(const clang::ASTContext& context, const clang::FunctionDecl* function);

  /// As written, on one line.
  [[nodiscard]] std::string text(const clang::Expr* expr) const;
  /// With placeholders for the function's parameters, seen through variables and fields.
  [[nodiscard]] std::string pattern(const clang::Expr* expr, unsigned depth = 0) const;
  /// What `expr` names or points to.
  [[nodiscard]] notes::Receiver target(const clang::Expr* expr, unsigned depth = 0) const;
  [[nodiscard]] notes::Receiver target(const clang::ValueDecl& variable, unsigned depth = 0) const;
  /// The factors of a product, seen through variables that are set once. Anything else is its own
  /// only factor.
  [[nodiscard]] std::vector<const clang::Expr*> factors(const clang::Expr* expr,
                                                        unsigned depth = 0) const;

 private:
  void study(const clang::Stmt* statement);
  [[nodiscard]] std::string written(const clang::Expr* expr) const;
  [[nodiscard]] std::string print(const clang::Expr* expr, bool as_pattern, unsigned depth) const;
  [[nodiscard]] std::string pattern_of_name(const clang::Expr* expr, unsigned depth) const;
  [[nodiscard]] notes::Receiver::Exit exit_through_this() const;

  const clang::ASTContext& context_;
  const clang::FunctionDecl* function_;
  Keepers keepers_{*this, function_};
  /// The first value that each variable or field is given.
  llvm::DenseMap<const clang::ValueDecl*, const clang::Expr*> definitions_;
  llvm::DenseSet<const clang::ValueDecl*> reassigned_;
  /// Where each variable's value is stored; null where it is returned.
  llvm::DenseMap<const clang::ValueDecl*, const clang::Expr*> destinations_;
};

}  // namespace vramfit
