#include "analyzer/frontend/annotate/source_queries.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

class Walker {
 public:
  explicit Walker(const clang::SourceManager& sources) : sources_(sources) {}

  std::vector<clang::Decl*> found;

  void walk(clang::Decl* decl) {
    if (!decl || !is_user_code(decl->getLocation(), sources_) || !seen_.insert(decl).second) return;
    found.push_back(decl);
    if (auto* pattern = dyn_cast<clang::TemplateDecl>(decl)) walk(pattern->getTemplatedDecl());
    if (auto* befriended = dyn_cast<clang::FriendDecl>(decl)) walk(befriended->getFriendDecl());
    walk_instances<clang::FunctionTemplateDecl>(decl);
    walk_instances<clang::ClassTemplateDecl>(decl);
    walk_instances<clang::VarTemplateDecl>(decl);
    if (auto* scope = dyn_cast<clang::DeclContext>(decl)) {
      for (clang::Decl* member : scope->decls()) walk(member);
    }
  }

 private:
  template <typename Template>
  void walk_instances(clang::Decl* decl) {
    if (auto* pattern = dyn_cast<Template>(decl)) {
      for (clang::Decl* instance : pattern->specializations()) walk(instance);
    }
  }

  const clang::SourceManager& sources_;
  llvm::DenseSet<const clang::Decl*> seen_;
};

}  // namespace

Location location_of(clang::SourceLocation place, const clang::SourceManager& sources) {
  const clang::PresumedLoc presumed = sources.getPresumedLoc(place);
  if (presumed.isInvalid()) return {};
  return {notes::tidy_path(presumed.getFilename()), presumed.getLine(), presumed.getColumn()};
}

bool is_user_code(clang::SourceLocation place, const clang::SourceManager& sources) {
  return place.isValid() && !sources.isInSystemHeader(place) &&
         sources.getFileEntryRefForID(sources.getFileID(sources.getExpansionLoc(place)));
}

bool is_device_only(const clang::FunctionDecl& function) {
  return function.hasAttr<clang::CUDAGlobalAttr>() ||
         (function.hasAttr<clang::CUDADeviceAttr>() && !function.hasAttr<clang::CUDAHostAttr>());
}

bool is_managed(const clang::VarDecl& variable) {
  return llvm::any_of(variable.specific_attrs<clang::AnnotateAttr>(),
                      [](const auto* note) { return note->getAnnotation() == "vramfit.managed"; });
}

std::vector<clang::Decl*> user_declarations(clang::ASTContext& context,
                                            std::span<clang::Decl* const> precompiled) {
  Walker walker(context.getSourceManager());
  for (clang::Decl* decl : precompiled) walker.walk(decl);
  // Asking for all would load every declaration of the precompiled libraries.
  for (clang::Decl* decl : context.getTranslationUnitDecl()->noload_decls()) walker.walk(decl);
  return std::move(walker.found);
}

}  // namespace vramfit
