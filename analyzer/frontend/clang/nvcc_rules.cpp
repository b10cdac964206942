#include "analyzer/frontend/clang/nvcc_rules.h"

#include <clang/AST/ASTMutationListener.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/ExternalSemaSource.h>
#include <clang/Sema/ParsedAttr.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>
#include <llvm/Support/Regex.h>

#include "analyzer/frontend/annotate/source_queries.h"

namespace vramfit {
namespace {

using clang::FunctionDecl;

/// Clang calls an attribute's handler between reading a declaration and checking it, and nothing
/// else. The prelude puts this one on CUDA's keywords, and `NvccRules` on every function.
constexpr const char* attribute_name = "vramfit_as_nvcc";
constexpr const char* shared_attribute_name = "vramfit_shared";

template <typename Attribute>
bool is_marked(const FunctionDecl& function) {
  const auto* attribute = function.getAttr<Attribute>();
  return attribute && !attribute->isImplicit();
}

struct Spaces {
  bool host = false;
  bool device = false;
  bool global = false;

  explicit Spaces(const FunctionDecl& function)
      : host(is_marked<clang::CUDAHostAttr>(function)),
        device(is_marked<clang::CUDADeviceAttr>(function)),
        global(is_marked<clang::CUDAGlobalAttr>(function)) {}
};

template <typename Attribute>
void mark(FunctionDecl& function) {
  function.dropAttr<Attribute>();
  function.addAttr(Attribute::Create(function.getASTContext(), function.getLocation()));
}

void mark_both(FunctionDecl& function) {
  mark<clang::CUDAHostAttr>(function);
  mark<clang::CUDADeviceAttr>(function);
}

/// Clang's own headers rely on overloads by space, so only what it would refuse is changed there.
void unite_spaces(FunctionDecl& earlier, FunctionDecl& later, clang::Sema& sema) {
  const Spaces was(earlier);
  const Spaces now(later);
  const clang::SourceManager& sources = sema.getSourceManager();
  const bool is_own = is_user_code(earlier.getLocation(), sources);
  const bool may_change = is_own && is_user_code(later.getLocation(), sources) &&
                          sema.getPreprocessor().isMacroDefined("__NVCC__");
  if (was.global || now.global) return;
  if (was.host && was.device) return mark_both(later);
  if (may_change && was.device && !now.host) return mark<clang::CUDADeviceAttr>(later);
  if ((is_own && now.host && now.device) || (may_change && was.device != now.device)) {
    for (FunctionDecl* each : earlier.redecls()) mark_both(*each);
    mark_both(later);
  }
}

void unite_with_earlier(FunctionDecl& function, clang::Sema& sema) {
  if (function.isInvalidDecl() || !function.getDeclName() ||
      function.isFunctionTemplateSpecialization())
    return;
  const Spaces now(function);
  for (clang::NamedDecl* found :
       function.getDeclContext()->getRedeclContext()->lookup(function.getDeclName())) {
    FunctionDecl* earlier = isa<clang::UsingShadowDecl>(found) ? nullptr : found->getAsFunction();
    if (!earlier || earlier == &function) continue;
    const Spaces was(*earlier);
    if ((was.device == now.device && was.global == now.global &&
         (!was.device || was.host == now.host)) ||
        sema.IsOverload(&function, earlier, false, /*ConsiderCudaAttrs=*/false)) {
      continue;
    }
    return unite_spaces(*earlier, function, sema);
  }
}

/// Clang has yet to read what follows the declarator.
bool is_defaulted_here(const FunctionDecl& function) {
  if (!isa<clang::CXXMethodDecl>(function) || function.isOutOfLine()) return false;
  static const llvm::Regex defaulted("^[^;{}]*=[[:space:]]*default[[:space:]]*;");
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  const auto [file, offset] = sources.getDecomposedSpellingLoc(function.getLocation());
  const llvm::StringRef rest = sources.getBufferData(file).substr(offset, 400);
  return rest.split(';').first.contains("default") && defaulted.match(rest);
}

void treat_function(FunctionDecl& function, clang::Sema& sema) {
  const Spaces spaces(function);
  if (spaces.host != spaces.device && is_defaulted_here(function)) mark_both(function);
  unite_with_earlier(function, sema);
}

void treat_shared_variable(clang::VarDecl& variable, clang::Sema& sema) {
  clang::ASTContext& context = variable.getASTContext();
  const clang::Type* element = variable.getType()->getBaseElementTypeUnsafe();
  if (variable.hasExternalStorage()) {
    // Clang takes only an array for dynamic shared memory.
    if (!variable.hasAttr<clang::CUDASharedAttr>())
      variable.addAttr(clang::CUDASharedAttr::Create(context, variable.getLocation()));
  } else if (variable.isLocalVarDecl() && (element->isRecordType() || element->isDependentType())) {
    // Clang gives an alias no initialiser, and emits a local one as any other variable.
    variable.addAttr(clang::AliasAttr::CreateImplicit(context, ""));
    // Nor does it instantiate an alias's type. Asking for the alignment does, in each instance.
    if (variable.getType()->isDependentType()) {
      variable.addAttr(
          clang::AlignedAttr::CreateImplicit(context, false, variable.getTypeSourceInfo()));
    } else {
      sema.isCompleteType(variable.getLocation(), variable.getType());
    }
  }
}

class NvccAttribute : public clang::ParsedAttrInfo {
 public:
  NvccAttribute() {
    static constexpr Spelling spellings[] = {{clang::ParsedAttr::AS_GNU, attribute_name},
                                             {clang::ParsedAttr::AS_GNU, shared_attribute_name}};
    Spellings = spellings;
  }

  AttrHandling handleDeclAttribute(clang::Sema& sema, clang::Decl* decl,
                                   const clang::ParsedAttr& attribute) const override {
    if (auto* guide = dyn_cast<clang::CXXDeductionGuideDecl>(decl)) {
      guide->dropAttrs<clang::CUDAHostAttr, clang::CUDADeviceAttr>();
    } else if (isa<clang::VarDecl>(decl) &&
               attribute.getAttrName()->getName() == shared_attribute_name) {
      treat_shared_variable(*cast<clang::VarDecl>(decl), sema);
    } else if (isa<FunctionDecl>(decl) && attribute.isPragmaClangAttribute()) {
      // By now it has all the spaces that it was written with.
      treat_function(*cast<FunctionDecl>(decl), sema);
    }
    return AttributeApplied;
  }
};

const clang::ParsedAttrInfoRegistry::Add<NvccAttribute> registration(attribute_name, "");

/// Clang asks its external sources once, just before it reports the errors that it has deferred.
class DeferredErrorFilter : public clang::ExternalSemaSource {
 public:
  explicit DeferredErrorFilter(clang::Sema& sema) : sema_(sema) {}

  void ReadDeclsToCheckForDeferredDiags(llvm::SmallSetVector<clang::Decl*, 4>&) override {
    allow_calls_across_spaces(sema_);
  }

 private:
  clang::Sema& sema_;
};

/// A member type is what the prelude's traits can see of a lambda. Instances of templates get it
/// too.
class LambdaMarker : public clang::ASTMutationListener {
 public:
  void CompletedTagDefinition(const clang::TagDecl* type) override {
    auto* closure = dyn_cast<clang::CXXRecordDecl>(const_cast<clang::TagDecl*>(type));
    if (!closure || !closure->isLambda() || !closure->getLambdaCallOperator()) return;
    const Spaces spaces(*closure->getLambdaCallOperator());
    const auto* around = dyn_cast_or_null<FunctionDecl>(closure->getParentFunctionOrMethod());
    if (!spaces.device || !around || is_device_only(*around)) return;
    clang::ASTContext& context = closure->getASTContext();
    const char* name = spaces.host ? "__vramfit_host_device_lambda" : "__vramfit_device_lambda";
    auto* mark = clang::TypedefDecl::Create(context, closure, {}, {}, &context.Idents.get(name),
                                            context.getTrivialTypeSourceInfo(context.VoidTy));
    mark->setAccess(clang::AS_public);
    mark->setImplicit();
    closure->addDecl(mark);
  }
};

class NvccRules : public clang::SemaConsumer {
 public:
  clang::ASTMutationListener* GetASTMutationListener() override { return &marker_; }

  void InitializeSema(clang::Sema& sema) override {
    if (!sema.getLangOpts().CUDA) return;
    sema.addExternalSource(llvm::makeIntrusiveRefCnt<DeferredErrorFilter>(sema));
    clang::IdentifierInfo* name = sema.getPreprocessor().getIdentifierInfo(attribute_name);
    clang::ParsedAttr* attribute =
        pool_.create(name, {}, {}, nullptr, 0, clang::ParsedAttr::Form::GNU());
    attribute->setIsPragmaClangAttribute();
    sema.PragmaAttributeStack.push_back(
        {{}, name, {{{}, attribute, {clang::attr::SubjectMatchRule_function}, /*IsUsed=*/true}}});
  }

 private:
  LambdaMarker marker_;
  clang::AttributeFactory factory_;
  clang::AttributePool pool_{factory_};
};

}  // namespace

void allow_calls_across_spaces(clang::Sema& sema) {
  for (auto& [function, diagnostics] : sema.DeviceDeferredDiags) {
    std::erase_if(diagnostics, [](const clang::PartialDiagnosticAt& each) {
      return llvm::is_contained({clang::diag::err_ref_bad_target, clang::diag::note_previous_decl},
                                each.second.getDiagID());
    });
  }
}

std::unique_ptr<clang::ASTConsumer> make_nvcc_rules() { return std::make_unique<NvccRules>(); }

}  // namespace vramfit
