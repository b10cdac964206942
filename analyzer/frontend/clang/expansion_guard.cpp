#include "analyzer/frontend/clang/expansion_guard.h"

#include <clang/AST/Decl.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>
#include <fmt/core.h>

#include "analyzer/frontend/annotate/source_queries.h"
#include "analyzer/frontend/cache/child_processes.h"

namespace vramfit {
namespace {

using clang::SourceLocation;

constexpr std::size_t most_tokens_of_one_use = 2'000'000;
constexpr std::size_t most_classes_of_one_declaration = 100'000;
constexpr std::size_t most_function_instances = 300'000;

[[noreturn]] void abandon_at(SourceLocation place, const clang::SourceManager& sources,
                             const std::string& why) {
  const Location where = location_of(place, sources);
  abandon_task(fmt::format("{}:{}: {}", where.file, where.line, why));
}

class MacroGuard : public clang::PPCallbacks {
 public:
  explicit MacroGuard(const clang::SourceManager& sources) : sources_(sources) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro,
                    clang::SourceRange, const clang::MacroArgs*) override {
    if (name.getLocation().isFileID()) {
      use_ = name.getLocation();
      tokens_ = 0;
    }
    tokens_ += 1 + macro.getMacroInfo()->getNumTokens();
    if (tokens_ <= most_tokens_of_one_use) return;
    abandon_at(use_, sources_,
               fmt::format("a macro expands to more than {} tokens", most_tokens_of_one_use));
  }

 private:
  const clang::SourceManager& sources_;
  SourceLocation use_;
  std::size_t tokens_ = 0;
};

class ExpansionGuard : public clang::SemaConsumer {
 public:
  void InitializeSema(clang::Sema& sema) override {
    sources_ = &sema.getSourceManager();
    sema.getPreprocessor().addPPCallbacks(std::make_unique<MacroGuard>(*sources_));
  }

  bool HandleTopLevelDecl(clang::DeclGroupRef) override {
    classes_ = 0;
    return true;
  }

  void HandleTagDeclDefinition(clang::TagDecl* type) override {
    if (++classes_ <= most_classes_of_one_declaration) return;
    abandon_at(
        type->getLocation(), *sources_,
        fmt::format("one declaration needs more than {} classes", most_classes_of_one_declaration));
  }

  void HandleCXXImplicitFunctionInstantiation(clang::FunctionDecl* function) override {
    if (++functions_ <= most_function_instances) return;
    abandon_at(function->getLocation(), *sources_,
               fmt::format("templates give more than {} functions", most_function_instances));
  }

 private:
  const clang::SourceManager* sources_ = nullptr;
  std::size_t classes_ = 0;
  std::size_t functions_ = 0;
};

}  // namespace

std::unique_ptr<clang::ASTConsumer> make_expansion_guard() {
  return std::make_unique<ExpansionGuard>();
}

}  // namespace vramfit
