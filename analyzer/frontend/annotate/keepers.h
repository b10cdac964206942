#pragma once

#include <clang/AST/Expr.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include "analyzer/program/notes.h"

namespace vramfit {

class Speller;

/// Finds where one function keeps a pointer in the end, past the local variables on its way.
class Keepers {
 public:
  /// `function` is null for the initialisers of global variables.
  Keepers(const Speller& speller, const clang::FunctionDecl* function);

  /// Of what `expr` is if `is_assigned`, and else of what it names or points to.
  [[nodiscard]] notes::Keeper of(const clang::Expr* expr, bool is_assigned,
                                 unsigned depth = 0) const;
  /// Of the value that `variable` is declared with.
  [[nodiscard]] notes::Keeper of(const clang::ValueDecl& variable) const;

 private:
  struct Flow {
    clang::SourceLocation place;
    const clang::Expr* to = nullptr;  ///< Null for a `return`.
    bool is_member = false;           ///< It becomes one of several members there.
  };

  void study(const clang::Stmt* statement);
  void add_flow(const clang::Expr* from, const clang::Expr* to, bool is_member = false);
  [[nodiscard]] notes::Keeper of_variable(const clang::ValueDecl& variable,
                                          clang::SourceLocation after, unsigned depth) const;

  const Speller& speller_;
  const clang::FunctionDecl* function_;
  llvm::DenseMap<const clang::ValueDecl*, llvm::SmallVector<Flow, 1>> flows_;
  /// The function launches or releases with these, so they are more than a step on the way.
  llvm::DenseSet<const clang::ValueDecl*> used_;
};

}  // namespace vramfit
