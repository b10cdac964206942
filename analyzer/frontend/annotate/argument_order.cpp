#include "analyzer/frontend/annotate/argument_order.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Sema/EnterExpressionEvaluationContext.h>
#include <clang/Sema/Initialization.h>
#include <clang/Sema/Sema.h>

#include "analyzer/frontend/annotate/source_queries.h"

namespace vramfit {
namespace {

/// Whether an object still works after its bytes have moved. Most of the standard library's
/// classes point into themselves.
bool survives_move(clang::QualType type) {
  const clang::CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || record->isTriviallyCopyable()) return true;
  if (record->isInStdNamespace())
    return llvm::is_contained({"vector", "unique_ptr", "shared_ptr"}, record->getName());
  const auto survives = [](const auto& part) { return survives_move(part.getType()); };
  return llvm::all_of(record->bases(), survives) &&
         llvm::all_of(llvm::make_pointee_range(record->fields()), survives);
}

/// Builds a copy of one call that names its operands first. Templates share nodes with their
/// instances, so the call itself stays as it is.
class Hoister {
 public:
  /// `scope` holds the call.
  Hoister(clang::Sema& sema, clang::DeclContext& scope)
      : sema_(sema), context_(sema.getASTContext()), scope_(scope) {}

  /// Null where the order makes no difference, or is fixed.
  clang::Expr* rewrite(clang::Expr& original) {
    clang::Expr* copy = nullptr;
    if (original.isInstantiationDependent() || original.containsErrors()) return nullptr;
    if (auto* launch = dyn_cast<clang::CUDAKernelCallExpr>(&original)) {
      copy = copy_launch(*launch);
    } else if (auto* call = dyn_cast<clang::CallExpr>(&original)) {
      copy = copy_call(*call);
    } else if (auto* creation = dyn_cast<clang::CXXConstructExpr>(&original)) {
      copy = copy_creation(*creation);
    }
    if (!copy) return nullptr;
    steps_.push_back(copy);
    return clang::PseudoObjectExpr::Create(context_, &original, steps_, steps_.size() - 1);
  }

 private:
  [[nodiscard]] bool has_effects(const clang::Expr* expr) const {
    return expr->HasSideEffects(context_);
  }

  [[nodiscard]] bool order_matters(llvm::ArrayRef<clang::Expr*> arguments) const {
    return arguments.size() > 1 &&
           llvm::count_if(arguments, [this](auto* each) { return has_effects(each); }) > 1;
  }

  clang::Expr* name(clang::Expr* value) {
    return steps_.emplace_back(new (context_) clang::OpaqueValueExpr(
        value->getExprLoc(), value->getType(), value->getValueKind(), value->getObjectKind(),
        value));
  }

  /// Makes the object early, and the parameter from it by its own move constructor.
  clang::Expr* hoist_and_move(clang::Expr* argument) {
    const clang::Sema::ContextRAII place(sema_, &scope_);
    const clang::EnterExpressionEvaluationContext evaluation(
        sema_, clang::Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
    clang::Sema::SFINAETrap errors(sema_, /*WithAccessChecking=*/true);
    const clang::QualType type = argument->getType();
    const clang::ExprResult moved = sema_.PerformCopyInitialization(
        clang::InitializedEntity::InitializeParameter(context_, type, /*Consumed=*/false),
        argument->getExprLoc(),
        name(sema_.CreateMaterializeTemporaryExpr(type, argument,
                                                  /*BoundToLvalueReference=*/false)));
    sema_.DiscardCleanupsInEvaluationContext();
    if (moved.isUsable() && !errors.hasErrorOccurred()) return moved.get();
    steps_.pop_back();
    return nullptr;
  }

  /// Null where it has to be evaluated in its place.
  clang::Expr* hoist(clang::Expr* argument) {
    if (argument->isGLValue() || argument->getType()->isScalarType()) return name(argument);
    if (!has_effects(argument)) return argument;
    if (!argument->getType()->isRecordType()) return nullptr;
    if (!survives_move(argument->getType())) return hoist_and_move(argument);
    // The object is made early and its bytes are moved. Only the moved one is destroyed.
    clang::Expr* value = argument->IgnoreParenNoopCasts(context_);
    while (auto* conversion = dyn_cast<clang::CastExpr>(value)) {
      if (conversion->getCastKind() != clang::CK_ConstructorConversion)
        return hoist_and_move(argument);
      value = conversion->getSubExpr();
    }
    auto* temporary = dyn_cast<clang::CXXBindTemporaryExpr>(value);
    if (temporary) value = temporary->getSubExpr();
    if (!isa<clang::CallExpr, clang::CXXConstructExpr, clang::PseudoObjectExpr>(value))
      return hoist_and_move(argument);
    return temporary ? clang::CXXBindTemporaryExpr::Create(context_, temporary->getTemporary(),
                                                           name(value))
                     : name(value);
  }

  void hoist_from_right(llvm::MutableArrayRef<clang::Expr*> arguments) {
    for (clang::Expr*& argument : llvm::reverse(arguments.drop_front())) {
      clang::Expr* named = hoist(argument);
      if (!named) return;
      argument = named;
    }
  }

  /// The object and the function come before any argument.
  clang::Expr* hoist_callee(clang::Expr* callee) {
    if (!has_effects(callee)) return callee;
    if (callee->getType()->isPointerType()) return name(callee);
    auto* member = dyn_cast<clang::MemberExpr>(callee);
    if (!member || member->hasQualifier()) return nullptr;
    clang::Expr* object = member->getBase();
    if (!object->isGLValue() && !member->isArrow()) return nullptr;
    auto* copy = clang::MemberExpr::CreateImplicit(context_, name(object), member->isArrow(),
                                                   member->getMemberDecl(), member->getType(),
                                                   member->getValueKind(), member->getObjectKind());
    copy->setMemberLoc(member->getMemberLoc());
    return copy;
  }

  /// nvcc evaluates the configuration, and then calls a host function with the arguments.
  clang::Expr* copy_launch(clang::CUDAKernelCallExpr& launch) {
    std::vector<clang::Expr*> arguments(launch.getArgs(), launch.getArgs() + launch.getNumArgs());
    if (!order_matters(arguments) || has_effects(launch.getCallee())) return nullptr;
    // The configuration follows the callee, has no setter, and may have been rewritten already.
    auto* settings = cast<clang::Expr>(*std::next(launch.child_begin()));
    clang::Expr* configuration = name(settings);
    hoist_from_right(arguments);
    // Only a call can be given for it here, so the launch holds its place.
    auto* copy = clang::CUDAKernelCallExpr::Create(context_, launch.getCallee(), &launch, arguments,
                                                   launch.getType(), launch.getValueKind(),
                                                   launch.getRParenLoc(), launch.getFPFeatures());
    *std::next(copy->child_begin()) = configuration;
    return copy;
  }

  clang::Expr* copy_call(clang::CallExpr& call) {
    const auto* with_operator = dyn_cast<clang::CXXOperatorCallExpr>(&call);
    const unsigned builtin = call.getBuiltinCallee();
    if (isa<clang::UserDefinedLiteral>(call) ||
        (with_operator &&
         (with_operator->getOperator() != clang::OO_Call || !call.getArg(0)->isGLValue())) ||
        (builtin != 0 && !context_.BuiltinInfo.isPredefinedLibFunction(builtin)))
      return nullptr;
    std::vector<clang::Expr*> arguments(call.getArgs(), call.getArgs() + call.getNumArgs());
    const auto in_parentheses = llvm::MutableArrayRef(arguments).drop_front(with_operator ? 1 : 0);
    clang::Expr* callee = order_matters(in_parentheses) ? hoist_callee(call.getCallee()) : nullptr;
    if (!callee) return nullptr;
    if (with_operator) arguments.front() = name(arguments.front());
    hoist_from_right(in_parentheses);
    if (with_operator) {
      return clang::CXXOperatorCallExpr::Create(context_, clang::OO_Call, callee, arguments,
                                                call.getType(), call.getValueKind(),
                                                call.getRParenLoc(), call.getFPFeatures());
    }
    if (isa<clang::CXXMemberCallExpr>(call)) {
      return clang::CXXMemberCallExpr::Create(context_, callee, arguments, call.getType(),
                                              call.getValueKind(), call.getRParenLoc(),
                                              call.getFPFeatures());
    }
    return clang::CallExpr::Create(context_, callee, arguments, call.getType(), call.getValueKind(),
                                   call.getRParenLoc(), call.getFPFeatures());
  }

  clang::Expr* copy_creation(clang::CXXConstructExpr& creation) {
    std::vector<clang::Expr*> arguments(creation.getArgs(),
                                        creation.getArgs() + creation.getNumArgs());
    if (creation.isListInitialization() || !creation.getType()->isRecordType() ||
        !order_matters(arguments))
      return nullptr;
    hoist_from_right(arguments);
    return clang::CXXConstructExpr::Create(
        context_, creation.getType(), creation.getLocation(), creation.getConstructor(),
        creation.isElidable(), arguments, creation.hadMultipleCandidates(),
        /*ListInitialization=*/false, /*StdInitListInitialization=*/false,
        creation.requiresZeroInitialization(), creation.getConstructionKind(),
        creation.getParenOrBraceRange());
  }

  clang::Sema& sema_;
  clang::ASTContext& context_;
  clang::DeclContext& scope_;
  std::vector<clang::Expr*> steps_;
};

class FromRight : public clang::MultiplexConsumer {
 public:
  FromRight(std::unique_ptr<clang::ASTConsumer> generator,
            std::function<std::vector<clang::Decl*>()> declarations)
      : MultiplexConsumer(std::move(generator)), declarations_(std::move(declarations)) {}

  void InitializeSema(clang::Sema& sema) override {
    sema_ = &sema;
    MultiplexConsumer::InitializeSema(sema);
  }

  // These two may be lowered at once. Instances and inline functions wait for the end of the file.
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    start();
    for (clang::Decl* decl : group) visit_early(*decl);
    return MultiplexConsumer::HandleTopLevelDecl(group);
  }

  void HandleInterestingDecl(clang::DeclGroupRef group) override {
    if (!has_started_) return precompiled_.push_back(group);
    for (clang::Decl* decl : group) visit_early(*decl);
    MultiplexConsumer::HandleInterestingDecl(group);
  }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    start();
    for (clang::Decl* decl : declarations_()) visit(*decl);
    // The move constructors that are new.
    sema_->PerformPendingInstantiations();
    MultiplexConsumer::HandleTranslationUnit(context);
    for (const auto& [place, original] : llvm::reverse(replaced_)) *place = original;
    for (const auto& [place, original] : replaced_initializers_) *place = original;
  }

 private:
  /// A precompiled header hands over its definitions before there is a `Sema` to rewrite them.
  void start() {
    has_started_ = true;
    for (const clang::DeclGroupRef group : std::exchange(precompiled_, {}))
      HandleInterestingDecl(group);
  }

  void visit_early(clang::Decl& decl) {
    if (!is_user_code(decl.getLocation(), decl.getASTContext().getSourceManager())) return;
    if (isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(decl)) {
      for (clang::Decl* member : cast<clang::DeclContext>(decl).decls()) visit_early(*member);
    }
    // An instance shares nodes with its template, of which there may be more instances to come.
    const auto* function = dyn_cast<clang::FunctionDecl>(&decl);
    if (function && !function->isTemplateInstantiation()) visit(decl);
    if (auto* variable = dyn_cast<clang::VarDecl>(&decl)) visit_global(*variable);
  }

  void visit_global(clang::VarDecl& variable) {
    if (!variable.hasInit() || variable.isTemplated() || variable.isInvalidDecl() ||
        variable.hasConstantInitialization() ||
        variable.getTemplateSpecializationKind() == clang::TSK_ImplicitInstantiation)
      return;
    visit_place(*variable.getInitAddress(), *variable.getDeclContext());
  }

  void visit(clang::Decl& decl) {
    auto* function = dyn_cast<clang::FunctionDecl>(&decl);
    if (!function || !function->doesThisDeclarationHaveABody() || function->isTemplated() ||
        function->isInvalidDecl() || is_device_only(*function))
      return;
    if (auto* constructor = dyn_cast<clang::CXXConstructorDecl>(function)) {
      for (clang::CXXCtorInitializer*& initializer : constructor->inits())
        visit_initializer(initializer, *constructor);
    }
    visit_inside(function->getBody(), *function);
  }

  void visit_initializer(clang::CXXCtorInitializer*& place, clang::CXXConstructorDecl& owner) {
    const clang::CXXCtorInitializer& own = *place;
    visit_inside(own.getInit(), owner);
    clang::Expr* rewritten = own.isMemberInitializer() || own.isBaseInitializer()
                                 ? Hoister(*sema_, owner).rewrite(*own.getInit())
                                 : nullptr;
    if (!rewritten) return;
    clang::ASTContext& context = owner.getASTContext();
    replaced_initializers_.emplace_back(&place, place);
    if (own.isMemberInitializer()) {
      place = new (context)
          clang::CXXCtorInitializer(context, own.getMember(), own.getMemberLocation(),
                                    own.getLParenLoc(), rewritten, own.getRParenLoc());
    } else {
      place = new (context)
          clang::CXXCtorInitializer(context, own.getTypeSourceInfo(), own.isBaseVirtual(),
                                    own.getLParenLoc(), rewritten, own.getRParenLoc(), {});
    }
  }

  void visit_place(clang::Stmt*& place, clang::DeclContext& scope) {
    visit_inside(place, scope);
    auto* expr = dyn_cast_or_null<clang::Expr>(place);
    if (clang::Expr* rewritten = expr ? Hoister(*sema_, scope).rewrite(*expr) : nullptr)
      replaced_.emplace_back(&place, std::exchange(place, rewritten));
  }

  void visit_inside(clang::Stmt* parent, clang::DeclContext& scope) {
    if (!parent || isa<clang::LambdaExpr, clang::PseudoObjectExpr, clang::ConstantExpr,
                       clang::CoroutineBodyStmt, clang::UnaryExprOrTypeTraitExpr>(parent))
      return;
    if (auto* region = dyn_cast<clang::CapturedStmt>(parent))
      return visit_inside(region->getCapturedStmt(), scope);
    for (clang::Stmt*& child : parent->children()) visit_place(child, scope);
  }

  clang::Sema* sema_ = nullptr;
  bool has_started_ = false;
  std::vector<clang::DeclGroupRef> precompiled_;
  std::function<std::vector<clang::Decl*>()> declarations_;
  std::vector<std::pair<clang::Stmt**, clang::Stmt*>> replaced_;
  std::vector<std::pair<clang::CXXCtorInitializer**, clang::CXXCtorInitializer*>>
      replaced_initializers_;
};

}  // namespace

std::unique_ptr<clang::ASTConsumer> with_arguments_from_right(
    std::unique_ptr<clang::ASTConsumer> generator,
    std::function<std::vector<clang::Decl*>()> declarations) {
  return std::make_unique<FromRight>(std::move(generator), std::move(declarations));
}

}  // namespace vramfit
