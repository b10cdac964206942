#include "analyzer/frontend/annotate/library_kernels.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/Path.h>

#include <map>
#include <optional>
#include <set>

#include "analyzer/frontend/annotate/source_queries.h"

namespace vramfit {
namespace {

/// Fewer bytes of variables leave room in the stack that every thread has anyway.
constexpr std::int64_t demanding_bytes = 512;
/// With elements of this size, nvcc 13.0 gave the kernels of scans and reductions frames of
/// 16 bytes at most. With twice the size they had 528.
constexpr std::int64_t most_element_bytes = 128;
/// What a variable of a template's own type counts as, where no element is larger.
constexpr std::int64_t usual_element_bytes = 32;
/// The optimiser keeps values that no variable names. Allow a byte for so many nodes of syntax.
constexpr std::int64_t nodes_for_a_byte = 3;

llvm::StringRef identifier_of(const clang::NamedDecl& decl) {
  return decl.getIdentifier() ? decl.getName() : "";
}

bool runs_on_device(const clang::FunctionDecl& function) {
  return function.hasAttr<clang::CUDADeviceAttr>();
}

bool is_in_toolkit_namespace(const clang::Decl& decl) {
  llvm::StringRef outermost;
  for (const clang::DeclContext* scope = decl.getDeclContext(); scope; scope = scope->getParent()) {
    if (const auto* space = dyn_cast<clang::NamespaceDecl>(scope)) outermost = space->getName();
  }
  return llvm::is_contained({"thrust", "cub", "cuda", "std"}, outermost);
}

/// Tells the code of CUDA's headers, Clang's and the standard library's from any other.
class ToolkitCode {
 public:
  explicit ToolkitCode(const clang::ASTContext& context) : sources_(context.getSourceManager()) {
    const auto found = context.getTranslationUnitDecl()->lookup(&context.Idents.get("dim3"));
    if (!found.empty()) folder_ = llvm::sys::path::parent_path(file_of(*found.front()));
  }

  [[nodiscard]] bool has(const clang::Decl& decl) const {
    const llvm::StringRef file = file_of(decl);
    // A project may have its own copy of these.
    if (file.contains("/thrust/") || file.contains("/cub/") || file.contains("/cuda/")) {
      if (is_in_toolkit_namespace(decl)) return true;
    }
    return !is_user_code(decl.getLocation(), sources_) &&
           (file.empty() || file.starts_with(folder_) || file.contains("/clang/") ||
            file.contains("/c++/") || file.ends_with("prelude.inc"));
  }

 private:
  [[nodiscard]] llvm::StringRef file_of(const clang::Decl& decl) const {
    return sources_.getFilename(sources_.getExpansionLoc(decl.getLocation()));
  }

  const clang::SourceManager& sources_;
  llvm::StringRef folder_;
};

/// Bounds the stack of device functions from the host's syntax tree, in which many are templates
/// without instances.
class StackSearch {
 public:
  StackSearch(const clang::ASTContext& context, const ToolkitCode& toolkit,
              std::span<clang::Decl* const> user_declarations)
      : context_(context), toolkit_(toolkit) {
    for (const clang::Decl* decl : user_declarations) {
      const auto* function = dyn_cast<clang::FunctionDecl>(decl);
      if (function && runs_on_device(*function) && !toolkit.has(*function))
        by_name_.emplace(function->getDeclName(), function);
    }
  }

  /// Of its deepest chain of calls. Any other demand, or a doubt, counts as `demanding_bytes`.
  std::int64_t stack_of(const clang::FunctionDecl& function) {
    const clang::FunctionDecl* definition = nullptr;
    const clang::FunctionDecl* pattern = function.getTemplateInstantiationPattern();
    const clang::Stmt* body = function.getBody(definition);
    if (!body && pattern) body = pattern->getBody(definition);
    if (!body) return function.isUserProvided() ? demanding_bytes : 0;
    // A recursive call finds this first value.
    const auto [entry, is_new] = stacks_.try_emplace(body, demanding_bytes);
    if (!is_new || differs_on_device(*body)) return entry->second;
    Demand demand;
    for (const clang::ParmVarDecl* parameter : definition->parameters())
      add_value(parameter->getType(), demand);
    if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(definition)) {
      for (const clang::CXXCtorInitializer* each : constructor->inits())
        add(each->getInit(), demand);
    }
    add(body, demand);
    return entry->second = demand.own + demand.nodes / nodes_for_a_byte + demand.below;
  }

  /// The deepest of the user's functions that a library finds without being handed them.
  std::int64_t stack_of_customisations() {
    std::int64_t most = 0;
    for (const auto& [name, function] : by_name_) {
      const bool is_found_by_type =
          !isa<clang::CXXMethodDecl>(function) &&
          (function->isOverloadedOperator() || identifier_of(*function) == "swap");
      if (is_found_by_type || is_in_toolkit_namespace(*function))
        most = std::max(most, stack_of(*function));
    }
    return most;
  }

 private:
  struct Demand {
    std::int64_t own = 0;
    std::int64_t below = 0;
    std::int64_t nodes = 0;
  };

  [[nodiscard]] bool differs_on_device(const clang::Stmt& body) const {
    const clang::SourceManager& sources = context_.getSourceManager();
    const llvm::StringRef text = clang::Lexer::getSourceText(
        sources.getExpansionRange(body.getSourceRange()), sources, context_.getLangOpts());
    return text.contains("__CUDA_ARCH") || text.contains("NV_IF_") ||
           text.contains("NV_DISPATCH_TARGET");
  }

  [[nodiscard]] std::int64_t dependent_bytes(clang::QualType type) const {
    const clang::Type& plain = *type.getCanonicalType();
    if (plain.isArrayType()) return demanding_bytes;
    if (plain.isPointerType() || plain.isReferenceType()) return sizeof(void*);
    const auto* instance = dyn_cast<clang::TemplateSpecializationType>(&plain);
    const clang::TemplateDecl* pattern =
        instance ? instance->getTemplateName().getAsTemplateDecl() : nullptr;
    return pattern && (!toolkit_.has(*pattern) || identifier_of(*pattern) == "array")
               ? demanding_bytes
               : usual_element_bytes;
  }

  void add_value(clang::QualType type, Demand& demand) {
    if (type->isDependentType() || type->isUndeducedType()) {
      demand.own += dependent_bytes(type);
    } else if (const auto size = context_.getTypeSizeInCharsIfKnown(type)) {
      demand.own += size->getQuantity();
      if (const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl())
        add_call(record->getDestructor(), demand);
    }
  }

  /// The toolkit's functions that take the heap, the driver's own code or a deep frame.
  static bool is_costly(llvm::StringRef name) {
    return name.ends_with_insensitive("malloc") || name.ends_with("alloca") ||
           name.starts_with("cuda") || name.starts_with("skipahead") ||
           llvm::is_contained({"free", "printf", "__assert_fail", "curand_init"}, name);
  }

  void add_call(const clang::Decl* decl, Demand& demand) {
    const clang::FunctionDecl* callee = decl ? decl->getAsFunction() : nullptr;
    if (!callee) return;
    const auto* method = dyn_cast<clang::CXXMethodDecl>(callee);
    if (is_costly(identifier_of(*callee)) || (method && method->isVirtual())) {
      demand.below = demanding_bytes;
    } else if (runs_on_device(*callee) && !toolkit_.has(*callee)) {
      demand.below = std::max(demand.below, stack_of(*callee));
    }
  }

  void add_calls_of(clang::DeclarationName name, Demand& demand) {
    for (const auto& [same, function] : llvm::make_range(by_name_.equal_range(name)))
      add_call(function, demand);
  }

  /// A member of a template's own type is among the kernel's functors, and is judged as one.
  static bool has_unknown_callee(const clang::CallExpr& call) {
    const clang::Expr* callee = call.getCallee()->IgnoreParenImpCasts();
    if (const auto* member = dyn_cast<clang::MemberExpr>(callee);
        member && member->isTypeDependent())
      return false;
    return isa<clang::CUDAKernelCallExpr>(call) ||
           (!call.getDirectCallee() &&
            !isa<clang::OverloadExpr, clang::CXXDependentScopeMemberExpr,
                 clang::DependentScopeDeclRefExpr, clang::CXXPseudoDestructorExpr>(callee));
  }

  /// With one of Thrust's policies, a thread runs a whole algorithm, which may allocate.
  [[nodiscard]] bool is_policy(const clang::ValueDecl& named) const {
    return isa<clang::VarDecl>(named) && toolkit_.has(named) &&
           llvm::StringRef(named.getType().getCanonicalType().getAsString()).contains("thrust::") &&
           !named.getType()->isDependentType();
  }

  void add_node(const clang::Stmt& node, Demand& demand) {
    if (const auto* call = dyn_cast<clang::CallExpr>(&node)) {
      if (has_unknown_callee(*call)) demand.own += demanding_bytes;
      add_call(call->getDirectCallee(), demand);
    } else if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(&node)) {
      add_call(construction->getConstructor(), demand);
    } else if (const auto* overloads = dyn_cast<clang::OverloadExpr>(&node)) {
      for (const clang::NamedDecl* each : overloads->decls())
        add_call(each->getUnderlyingDecl(), demand);
      add_calls_of(overloads->getName(), demand);
    } else if (const auto* member = dyn_cast<clang::CXXDependentScopeMemberExpr>(&node)) {
      add_calls_of(member->getMember(), demand);
    } else if (const auto* scoped = dyn_cast<clang::DependentScopeDeclRefExpr>(&node)) {
      add_calls_of(scoped->getDeclName(), demand);
    } else if (const auto* reference = dyn_cast<clang::DeclRefExpr>(&node)) {
      if (is_policy(*reference->getDecl())) demand.own += demanding_bytes;
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(&node)) {
      for (const clang::Decl* each : declarations->decls()) {
        const auto* variable = dyn_cast<clang::VarDecl>(each);
        if (variable && variable->hasLocalStorage() && !variable->isInvalidDecl())
          add_value(variable->getType(), demand);
      }
    } else if (isa<clang::MaterializeTemporaryExpr, clang::CXXUnresolvedConstructExpr>(node)) {
      add_value(cast<clang::Expr>(node).getType(), demand);
    } else if (isa<clang::CXXNewExpr, clang::CXXDeleteExpr>(node)) {
      demand.own += demanding_bytes;
    }
  }

  void add(const clang::Stmt* statement, Demand& demand) {
    if (!statement) return;
    ++demand.nodes;
    add_node(*statement, demand);
    for (const clang::Stmt* part : statement->children()) add(part, demand);
  }

  const clang::ASTContext& context_;
  const ToolkitCode& toolkit_;
  std::multimap<clang::DeclarationName, const clang::FunctionDecl*> by_name_;
  std::map<const clang::Stmt*, std::int64_t> stacks_;
};

/// Adds up what one kernel is handed.
class KernelDemand {
 public:
  KernelDemand(const clang::FunctionDecl& kernel, const ToolkitCode& toolkit, StackSearch& search)
      : context_(kernel.getASTContext()), toolkit_(toolkit), search_(search) {
    if (const clang::TemplateArgumentList* arguments = kernel.getTemplateSpecializationArgs())
      add(arguments->asArray());
  }

  [[nodiscard]] bool is_demanding() const {
    if (largest_element_ > most_element_bytes) return true;
    const std::int64_t stack =
        functors_ + (has_own_types_ ? std::max(members_, search_.stack_of_customisations()) : 0);
    return stack * largest_element_ / usual_element_bytes >= demanding_bytes;
  }

 private:
  void add(llvm::ArrayRef<clang::TemplateArgument> arguments) {
    for (const clang::TemplateArgument& argument : arguments) {
      if (argument.getKind() == clang::TemplateArgument::Pack) add(argument.pack_elements());
      if (argument.getKind() == clang::TemplateArgument::Type) add(argument.getAsType(), true);
      if (argument.getKind() == clang::TemplateArgument::Declaration)
        add(argument.getAsDecl()->getType(), false);
    }
  }

  /// A kernel may hold several copies of an element in each thread.
  void add(clang::QualType type, bool may_be_element) {
    const clang::Type& plain = *type->getBaseElementTypeUnsafe();
    if (plain.isFunctionType()) functors_ += demanding_bytes;
    if (const clang::QualType pointee = plain.getPointeeType(); !pointee.isNull())
      return add(pointee, may_be_element);
    const clang::CXXRecordDecl* record = plain.getAsCXXRecordDecl();
    record = record ? record->getDefinition() : nullptr;
    if (!record || record->isInvalidDecl() || !seen_.insert({record, may_be_element}).second)
      return;
    if (const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(record))
      add(instance->getTemplateArgs().asArray());
    const bool is_own = !toolkit_.has(*record);
    const bool is_functor = is_own && add_members(*record);
    if (!may_be_element || (!is_own && identifier_of(*record) != "array")) return;
    const std::int64_t bytes = context_.getTypeSizeInChars(&plain).getQuantity();
    if (is_functor) functors_ += bytes;
    if (!is_functor) largest_element_ = std::max(largest_element_, bytes);
  }

  /// Returns whether it can be called. One functor may call another, so their stacks add up.
  bool add_members(const clang::CXXRecordDecl& record) {
    has_own_types_ = true;
    for (const clang::CXXBaseSpecifier& base : record.bases()) add(base.getType(), false);
    for (const clang::FieldDecl* field : record.fields()) add(field->getType(), false);
    std::optional<std::int64_t> called;
    for (const clang::Decl* member : record.decls()) {
      const auto* method = dyn_cast_or_null<clang::CXXMethodDecl>(member->getAsFunction());
      if (!method || !runs_on_device(*method)) continue;
      if (method->isVirtual()) functors_ += demanding_bytes;
      if (method->getOverloadedOperator() == clang::OO_Call) {
        called = std::max(called.value_or(0), search_.stack_of(*method));
      } else if (!method->isImplicit()) {
        members_ = std::max(members_, search_.stack_of(*method));
      }
    }
    if (counted_.insert(&record).second) functors_ += called.value_or(0);
    return called.has_value();
  }

  const clang::ASTContext& context_;
  const ToolkitCode& toolkit_;
  StackSearch& search_;
  std::set<std::pair<const clang::CXXRecordDecl*, bool>> seen_;
  llvm::DenseSet<const clang::CXXRecordDecl*> counted_;
  std::int64_t functors_ = 0;
  std::int64_t members_ = 0;  ///< The deepest of the other methods.
  std::int64_t largest_element_ = usual_element_bytes;
  bool has_own_types_ = false;
};

}  // namespace

bool may_be_demanding(std::span<const clang::FunctionDecl* const> kernels,
                      std::span<clang::Decl* const> user_declarations) {
  if (kernels.empty()) return false;
  const clang::ASTContext& context = kernels.front()->getASTContext();
  // Under -G, nvcc 13.0 gave Thrust's own kernels frames of up to 24 KB.
  for (const char* macro :
       {"__CUDACC_DEBUG__", "CCCL_ENABLE_ASSERTIONS", "CCCL_ENABLE_DEVICE_ASSERTIONS"}) {
    if (context.Idents.get(macro).hasMacroDefinition()) return true;
  }
  const ToolkitCode toolkit(context);
  StackSearch search(context, toolkit, user_declarations);
  return llvm::any_of(kernels, [&](const clang::FunctionDecl* kernel) {
    return !toolkit.has(*kernel) || KernelDemand(*kernel, toolkit, search).is_demanding();
  });
}

}  // namespace vramfit
