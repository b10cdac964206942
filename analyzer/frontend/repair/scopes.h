#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include <map>

#include "analyzer/frontend/repair/syntax.h"

namespace clang {
class ASTContext;
class Decl;
class FunctionDecl;
class NamedDecl;
}  // namespace clang

namespace vramfit {

struct FunctionBody {
  size_t brace = 0;
  const clang::FunctionDecl* function = nullptr;
};

/// What the names in broken code refer to, as far as the AST around it can say.
class Scopes {
 public:
  Scopes(clang::ASTContext& context, std::span<const Token> tokens, const Syntax& syntax);

  /// The token at `place`, or the last one before it.
  [[nodiscard]] std::optional<size_t> token_at(clang::SourceLocation place) const;
  /// Innermost first.
  [[nodiscard]] std::vector<FunctionBody> bodies_around(size_t token) const;
  [[nodiscard]] const std::set<size_t>& type_braces() const { return type_braces_; }
  /// What the region itself declares, for the code after it.
  [[nodiscard]] std::vector<const clang::NamedDecl*> declared_in(const SourceRegion& region) const;
  /// Expressions for the address of all that the region could change.
  [[nodiscard]] std::set<std::string> addresses_in(const SourceRegion& region) const;
  /// Whether `name` is a global function that returns a status or nothing.
  [[nodiscard]] bool returns_status(llvm::StringRef name) const;

 private:
  void add(const clang::Decl& decl);
  [[nodiscard]] bool is_visible(size_t declared_at, const SourceRegion& region) const;
  [[nodiscard]] const clang::NamedDecl* local_named(llvm::StringRef name,
                                                    const SourceRegion& region) const;
  void add_addresses(size_t token, const SourceRegion& region,
                     std::set<std::string>& addresses) const;

  clang::ASTContext& context_;
  std::span<const Token> tokens_;
  const Syntax& syntax_;
  llvm::DenseMap<clang::SourceLocation, size_t> token_indexes_;
  /// By the token that names each. A template stands for its instantiations.
  std::map<size_t, const clang::NamedDecl*> declarations_;
  llvm::StringMap<std::vector<size_t>> declarations_by_name_;
  std::map<size_t, const clang::FunctionDecl*> bodies_;
  std::set<size_t> type_braces_;
};

}  // namespace vramfit
