#include "analyzer/frontend/annotate/call_notes.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <map>
#include <set>

#include "analyzer/frontend/annotate/element_types.h"
#include "analyzer/frontend/annotate/source_queries.h"
#include "analyzer/frontend/annotate/spelling.h"
#include "analyzer/program/element_notes.h"

namespace vramfit {
namespace {

using notes::Receiver;

constexpr unsigned wrapper_line_limit = 40;

struct TypedCall : notes::Call {
  Element element;
};

/// A place and the callee's name, which is empty for a call through a pointer.
using CallKey = std::pair<Location, std::string>;
/// A macro gives several calls one key; they are kept in the order in which they run.
using CallTable = std::map<CallKey, std::vector<TypedCall>>;

std::string key_name(const clang::FunctionDecl* callee) {
  if (!callee) return "";
  return isa<clang::CXXConstructorDecl>(callee) ? "(constructor)" : callee->getNameAsString();
}

bool is_count(clang::QualType type) {
  return type->isIntegerType() && !type->isBooleanType() && !type->isEnumeralType();
}

bool can_own(clang::QualType type) {
  const clang::RecordDecl* record = type->getAsRecordDecl();
  return type->isPointerType() || type.isDestructedType() ||
         (record &&
          llvm::any_of(record->fields(), [](auto* field) { return can_own(field->getType()); }));
}

/// Gathers the calls of one function, or of one global variable's initialiser.
class Collector {
 public:
  Collector(const clang::ASTContext& context, const clang::FunctionDecl* function)
      : context_(context), sources_(context.getSourceManager()), speller_(context, function) {}

  CallTable collect(const clang::FunctionDecl& function) {
    if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&function)) {
      for (const clang::CXXCtorInitializer* initializer : constructor->inits()) {
        const clang::FieldDecl* field = initializer->getMember();
        walk(initializer->getInit(),
             field ? speller_.target(*field) : Receiver{"", Receiver::Exit::This});
      }
    }
    walk(function.getBody(), {});
    const unsigned lines = sources_.getPresumedLineNumber(function.getEndLoc()) -
                           sources_.getPresumedLineNumber(function.getLocation());
    const bool is_thin = lines <= wrapper_line_limit && buffers_.size() <= 1 && !launches_;
    for (auto& [key, calls] : table_) {
      for (notes::Call& call : calls) call.in_thin_function = is_thin;
    }
    return std::move(table_);
  }

  CallTable collect(const clang::VarDecl& global) {
    walk(global.getInit(), speller_.target(global));
    return std::move(table_);
  }

  [[nodiscard]] bool has_outlined_code() const { return has_outlined_code_; }

 private:
  /// `into` receives the value of `statement`.
  void walk(const clang::Stmt* statement, const Receiver& into) {
    if (!statement || isa<clang::LambdaExpr, clang::UnaryExprOrTypeTraitExpr>(statement)) return;
    const auto* binary = dyn_cast<clang::BinaryOperator>(statement);
    if (const auto* cast = dyn_cast<clang::CastExpr>(statement);
        cast && cast->getType()->isPointerType())
      conversions_.try_emplace(bare(cast), cast->getType());
    if (const auto* creation = dyn_cast<clang::CXXNewExpr>(statement)) add_new(*creation, into);
    if (const auto* call = dyn_cast<clang::CallExpr>(statement)) {
      walk_call(*call, into);
    } else if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(statement)) {
      TypedCall note;
      note.object = note.result = into;
      add(*construction, construction->getConstructor(),
          {construction->getArgs(), construction->getNumArgs()}, std::move(note));
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
      for (const clang::Decl* decl : declarations->decls()) {
        if (const auto* v = dyn_cast<clang::VarDecl>(decl)) walk(v->getInit(), speller_.target(*v));
      }
    } else if (binary && binary->getOpcode() == clang::BO_Assign) {
      walk(binary->getRHS(), speller_.target(binary->getLHS(), 1));
      walk(binary->getLHS(), {});
    } else if (const auto* exit = dyn_cast<clang::ReturnStmt>(statement)) {
      walk(exit->getRetValue(), {"", Receiver::Exit::Returned});
    } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(statement)) {
      walk(choice->getCond(), {});
      walk(choice->getTrueExpr(), into);
      walk(choice->getFalseExpr(), into);
    } else if (const auto* region = dyn_cast<clang::CapturedStmt>(statement)) {
      has_outlined_code_ = true;
      walk(region->getCapturedStmt(), {});
    } else if (const auto* field = dyn_cast<clang::CXXDefaultInitExpr>(statement)) {
      walk(field->getExpr(), into);
    } else {
      const bool passes_value =
          isa<clang::CastExpr, clang::ParenExpr, clang::FullExpr, clang::CXXBindTemporaryExpr,
              clang::MaterializeTemporaryExpr, clang::CXXNewExpr, clang::InitListExpr>(statement);
      for (const clang::Stmt* child : statement->children()) {
        walk(child, passes_value ? into : Receiver{});
      }
    }
  }

  void walk_call(const clang::CallExpr& call, const Receiver& into) {
    launches_ |= isa<clang::CUDAKernelCallExpr>(call);
    const clang::FunctionDecl* callee = call.getDirectCallee();
    TypedCall note;
    note.result = into;
    note.result_can_own = can_own(call.getType());
    if (!isa<clang::CXXOperatorCallExpr>(call)) note.callee = speller_.text(call.getCallee());
    note.is_global_function =
        callee && callee->getDeclContext()->getRedeclContext()->isTranslationUnit();
    if (const auto* member = dyn_cast<clang::CXXMemberCallExpr>(&call)) {
      note.object = speller_.target(member->getImplicitObjectArgument());
    } else if (isa<clang::CXXOperatorCallExpr>(call) &&
               isa_and_nonnull<clang::CXXMethodDecl>(callee)) {
      note.object = speller_.target(call.getArg(0));
      note.first_parameter = 1;
    }
    walk(call.getCallee(), {});
    add(call, callee, {call.getArgs(), call.getNumArgs()}, std::move(note));
  }

  notes::Argument describe(const clang::Expr* expr, const clang::ParmVarDecl* parameter) const {
    notes::Argument argument;
    const clang::QualType type = expr->getType();
    argument.text = speller_.text(expr);
    argument.is_integer = is_count(type);
    if (argument.is_integer || type->isRecordType()) argument.pattern = speller_.pattern(expr);
    argument.target = speller_.target(expr);
    const clang::QualType pointee = (parameter ? parameter->getType() : type)->getPointeeType();
    argument.receives_pointer =
        !pointee.isNull() && pointee->isPointerType() && !pointee.isConstQualified();
    if (!argument.is_integer) return argument;
    for (const clang::Expr* factor : speller_.factors(expr)) {
      argument.sizeofs += measured_by(factor, context_).isNull() ? 0 : 1;
      const auto* name = dyn_cast<clang::DeclRefExpr>(factor);
      if (const auto* own = name ? dyn_cast<clang::ParmVarDecl>(name->getDecl()) : nullptr)
        argument.factors.push_back(own->getFunctionScopeIndex());
    }
    return argument;
  }

  void add(const clang::Expr& call, const clang::FunctionDecl* callee,
           llvm::ArrayRef<const clang::Expr*> arguments, TypedCall note) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      // As in `owner.reset(make(n))` and `owner = Buffer(n)`, but not in place, as in `x.add_(y)`.
      const bool moves_into_object = i == note.first_parameter && !note.callee.ends_with('_') &&
                                     !arguments[i]->getType()->isArithmeticType();
      walk(arguments[i], moves_into_object ? note.object : Receiver{});
      const size_t position = i - note.first_parameter;
      const bool is_declared = callee && position < callee->getNumParams();
      note.arguments.push_back(
          describe(arguments[i], is_declared ? callee->getParamDecl(position) : nullptr));
    }
    count_buffers(call, note);
    const clang::QualType type = element_type_of(call, arguments, conversions_[&call]);
    note.element = describe_element(type, context_);
    note.counts_elements = !arguments.empty() && counts_elements(callee);
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (note.arguments[i].sizeofs == 0 || note.counts_elements) continue;
      note_wrong_sizeof(type, speller_.factors(arguments[i]), context_, note.element);
      break;
    }
    const Location place = location_of(sources_.getFileLoc(call.getExprLoc()), sources_);
    const auto* method = dyn_cast_or_null<clang::CXXMethodDecl>(callee);
    if (method && method->isVirtual()) table_[{place, ""}].push_back(note);
    table_[{place, key_name(callee)}].push_back(std::move(note));
  }

  void add_new(const clang::CXXNewExpr& creation, const Receiver& into) {
    TypedCall note;
    note.result = into;
    note.result_can_own = true;
    if (const auto count = creation.getArraySize())
      note.arguments.push_back(describe(*count, nullptr));
    note.element = describe_element(creation.getAllocatedType(), context_);
    const Location place = location_of(sources_.getFileLoc(creation.getExprLoc()), sources_);
    table_[{place, key_name(creation.getOperatorNew())}].push_back(std::move(note));
  }

  /// Whatever turns a count into a pointer or an owner may be an allocation.
  void count_buffers(const clang::Expr& call, const notes::Call& note) {
    if (llvm::none_of(note.arguments, [](const auto& a) { return a.is_integer; })) return;
    const auto out =
        llvm::find_if(note.arguments, [](const auto& a) { return a.receives_pointer; });
    const clang::QualType type = call.getType();
    if (out != note.arguments.end()) {
      buffers_.insert(out->target.name);
    } else if (can_own(type)) {
      buffers_.insert(note.result.name);
    } else if (type->isVoidType() && note.object.exit != Receiver::Exit::None) {
      buffers_.insert(note.object.name);
    }
    buffers_.erase("");
  }

  const clang::ASTContext& context_;
  const clang::SourceManager& sources_;
  Speller speller_;
  CallTable table_;
  /// The outermost pointer type that each expression is cast to.
  std::map<const clang::Expr*, clang::QualType> conversions_;
  std::set<std::string> buffers_;
  bool launches_ = false;
  bool has_outlined_code_ = false;
};

const clang::FunctionDecl* source_of(const llvm::Value& value, clang::CodeGenerator& generator) {
  if (!isa<llvm::GlobalValue>(value)) return nullptr;
  return dyn_cast_or_null<clang::FunctionDecl>(generator.GetDeclForMangledName(value.getName()));
}

void attach(llvm::Function& function, const CallTable& table, clang::CodeGenerator& generator) {
  std::map<CallKey, size_t> seen;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* call = dyn_cast<llvm::CallBase>(&instruction);
    const llvm::DILocation* place = instruction.getDebugLoc().get();
    if (!call || !place) continue;
    const clang::FunctionDecl* callee = source_of(*call->getCalledOperand(), generator);
    if (!callee && !call->isIndirectCall()) continue;
    const CallKey key{
        {notes::tidy_path(place->getFilename()), place->getLine(), place->getColumn()},
        key_name(callee)};
    const auto found = table.find(key);
    if (found == table.end()) continue;
    const TypedCall& note = found->second[seen[key]++ % found->second.size()];
    notes::attach(instruction, note);
    if (note.element.bytes > 0) notes::attach(instruction, note.element);
  }
}

}  // namespace

void attach_call_notes(clang::ASTContext& context, std::span<clang::Decl* const> user_declarations,
                       clang::CodeGenerator& generator) {
  // Global initialisers and OpenMP regions become functions that the source does not have.
  CallTable for_nameless;
  for (const clang::Decl* decl : user_declarations) {
    const auto* variable = dyn_cast<clang::VarDecl>(decl);
    if (variable && variable->isFileVarDecl() && !variable->isTemplated()) {
      for_nameless.merge(Collector(context, nullptr).collect(*variable));
    }
  }
  std::vector<llvm::Function*> nameless;
  for (llvm::Function& function : *generator.GetModule()) {
    if (!function.getSubprogram()) continue;
    const clang::FunctionDecl* decl = source_of(function, generator);
    if (!decl) nameless.push_back(&function);
    if (!decl || !decl->hasBody(decl) || is_device_only(*decl) ||
        !is_user_code(decl->getLocation(), context.getSourceManager())) {
      continue;
    }
    Collector collector(context, decl);
    CallTable table = collector.collect(*decl);
    attach(function, table, generator);
    if (collector.has_outlined_code()) for_nameless.merge(table);
  }
  for (llvm::Function* function : nameless) attach(*function, for_nameless, generator);
}

}  // namespace vramfit
