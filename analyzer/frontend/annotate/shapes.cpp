#include "analyzer/frontend/annotate/shapes.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>
#include <clang/AST/VTableBuilder.h>
#include <clang/Basic/SourceManager.h>
#include <clang/CodeGen/ModuleBuilder.h>

#include "analyzer/frontend/annotate/member_uses.h"
#include "analyzer/frontend/annotate/source_queries.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

/// Types are found breadth first, so those that are left out lie furthest from any function.
constexpr std::size_t most_shapes = 4000;
// No C++ type has these names.
constexpr const char* length_type = "(length)";
constexpr const char* null_type = "(null)";

/// The members in which the C++ library and Thrust keep a container's size.
bool is_length(llvm::StringRef member) {
  return llvm::is_contained({"_M_string_length", "_M_node_count", "_M_element_count", "_M_size",
                             "_M_len", "_M_extent_value", "m_size"},
                            member);
}

/// Those that hold what a string, a span, a smart pointer or a wrapper stands for. The links
/// between a container's nodes are not among them, since no shape says where they end.
bool is_content(llvm::StringRef member) {
  return llvm::is_contained(
      {"_M_p", "_M_str", "_M_ptr", "_M_head_impl", "_M_elems", "_M_i", "_M_value"}, member);
}

bool is_tensor(const clang::RecordDecl* record) {
  return record &&
         llvm::any_of(record->specific_attrs<clang::AnnotateAttr>(),
                      [](const auto* note) { return note->getAnnotation() == "vramfit.tensor"; });
}

bool is_tensor_handle(clang::QualType type) {
  return type->isPointerType() && is_tensor(type->getPointeeType()->getAsRecordDecl());
}

bool has_layout(clang::QualType type) {
  const clang::RecordDecl* record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  return !type->isDependentType() && !type->containsErrors() && !type->isIncompleteType() &&
         type->isObjectType() && type->isConstantSizeType() && !type->isUndeducedType() &&
         !(record && record->isInvalidDecl());
}

bool is_in_std(const clang::Decl& decl) {
  return decl.getDeclContext()->getEnclosingNamespaceContext()->isStdNamespace();
}

void describe_enumeration(const clang::EnumDecl& enumeration, Shape& shape) {
  for (const clang::EnumConstantDecl* constant : enumeration.enumerators()) {
    const std::int64_t value = constant->getInitVal().getExtValue();
    const bool is_first =
        std::exchange(shape.kind, Shape::Kind::Enumeration) == Shape::Kind::Signed;
    shape.least = is_first ? value : std::min(shape.least, value);
    shape.most = is_first ? value : std::max(shape.most, value);
  }
}

Signature::Role role_of(const clang::CXXMethodDecl& method) {
  if (isa<clang::CXXDestructorDecl>(method)) return Signature::Role::Destructor;
  const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&method);
  if (!constructor) return Signature::Role::Method;
  return constructor->isCopyOrMoveConstructor() ? Signature::Role::CopyOrMove
                                                : Signature::Role::Constructor;
}

}  // namespace

std::string ShapeWriter::add(clang::QualType type) {
  type = type.getCanonicalType().getUnqualifiedType();
  const auto [entry, is_new] = names_.try_emplace(type.getTypePtr());
  if (!is_new) return entry->second;
  clang::PrintingPolicy policy = context_.getPrintingPolicy();
  policy.SuppressTagKeyword = true;
  if (names_.size() <= most_shapes) open_.push_back(type);
  return entry->second = type.getAsString(policy);
}

Signature ShapeWriter::signature_of(const clang::FunctionDecl& function) {
  const clang::SourceManager& sources = context_.getSourceManager();
  Signature signature{
      .name = function.getNameAsString(),
      .result = add(function.getReturnType()),
      .is_public = function.isExternallyVisible(),
      .is_inline = function.isInlined() && function.getTemplateSpecializationKind() !=
                                               clang::TSK_ExplicitInstantiationDefinition,
      .is_in_main_file = sources.isInMainFile(function.getLocation())};
  if (const auto* method = dyn_cast<clang::CXXMethodDecl>(&function)) {
    signature.is_public &=
        method->getAccess() == clang::AS_public && !method->getParent()->isLambda();
    if (method->isImplicitObjectMemberFunction()) {
      signature.role = role_of(*method);
      const clang::QualType object = context_.getCanonicalTagType(method->getParent());
      signature.parameters.push_back({"this", add(context_.getLValueReferenceType(object))});
    }
  }
  for (const clang::ParmVarDecl* parameter : function.parameters())
    signature.parameters.push_back({parameter->getNameAsString(), add(parameter->getType())});
  return signature;
}

void ShapeWriter::finish() {
  llvm::Module& module = *generator_.GetModule();
  notes::add_shape(module, length_type, {.kind = Shape::Kind::Length, .bytes = 8});
  notes::add_shape(module, null_type, {.kind = Shape::Kind::Null, .bytes = 8});
  for (; !open_.empty(); open_.pop_front()) {
    const clang::QualType type = open_.front();
    if (type->isReferenceType() || has_layout(type))
      notes::add_shape(module, add(type), shape_of(type));
  }
}

Shape ShapeWriter::shape_of(clang::QualType type) {
  if (type->isReferenceType() || (type->isPointerType() && !type->isFunctionPointerType())) {
    return {.kind = type->isPointerType() && !is_tensor_handle(type) ? Shape::Kind::Pointer
                                                                     : Shape::Kind::Reference,
            .bytes = 8,
            .element = add(type->getPointeeType())};
  }
  Shape shape{.bytes = static_cast<std::uint64_t>(context_.getTypeSizeInChars(type).getQuantity())};
  if (const auto* array = context_.getAsConstantArrayType(type)) {
    shape.kind = Shape::Kind::Array;
    shape.element = add(array->getElementType());
    shape.count = array->getZExtSize();
  } else if (const clang::RecordDecl* record = type->getAsRecordDecl()) {
    describe_record(*record, shape);
  } else if (type->isBooleanType()) {
    shape.kind = Shape::Kind::Flag;
  } else if (type->isIntegralOrEnumerationType() && shape.bytes <= 8) {
    const clang::EnumDecl* enumeration = type->getAsEnumDecl();
    shape.kind =
        enumeration || type->isSignedIntegerType() ? Shape::Kind::Signed : Shape::Kind::Unsigned;
    if (enumeration) describe_enumeration(*enumeration, shape);
  }
  return shape;
}

void ShapeWriter::describe_record(const clang::RecordDecl& record, Shape& shape) {
  shape.kind = is_tensor(&record) ? Shape::Kind::Tensor : Shape::Kind::Record;
  shape.is_users = is_user_code(record.getLocation(), context_.getSourceManager());
  const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(&record);
  if (!is_in_std(record)) {
    add_members(record, shape);
  } else if (!instance || record.getName() != "vector") {
    add_standard_members(record, 0, shape);
  } else if (const clang::QualType element = instance->getTemplateArgs()[0].getAsType();
             !element->isBooleanType() && shape.bytes == 3 * sizeof(void*)) {
    shape.kind = Shape::Kind::Vector;
    shape.element = add(element);
  }
}

void ShapeWriter::add_members(const clang::RecordDecl& record, Shape& shape) {
  const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
  const auto* with_bases = dyn_cast<clang::CXXRecordDecl>(&record);
  if (with_bases) {
    for (const clang::CXXBaseSpecifier& base : with_bases->bases()) {
      const clang::CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl();
      if (base.isVirtual() || part->isEmpty()) continue;
      const auto offset = static_cast<std::uint64_t>(layout.getBaseClassOffset(part).getQuantity());
      shape.members.push_back({.type = add(base.getType()), .offset = offset});
    }
    if (with_bases->isPolymorphic() && with_bases->getNumVBases() == 0)
      add_virtuals(*with_bases, shape);
  }
  const MemberUses uses = shape.is_users && with_bases ? closed_members(*with_bases) : MemberUses();
  for (const clang::FieldDecl* field : record.fields()) {
    if (field->isBitField() || field->isZeroSize(context_)) continue;
    Shape::Member member{field->getNameAsString(), add(field->getType()),
                         layout.getFieldOffset(field->getFieldIndex()) / 8};
    if (!shape.is_users && is_length(member.name)) member = {"size()", length_type, member.offset};
    if (is_tensor_handle(field->getType())) member.name.clear();
    if (const auto found = uses.find(field); found != uses.end()) {
      member.is_closed = true;
      member.uses = found->second;
    }
    shape.members.push_back(std::move(member));
    if (record.isUnion()) break;
  }
}

void ShapeWriter::add_standard_members(const clang::RecordDecl& record, std::uint64_t offset,
                                       Shape& shape) {
  const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
  if (const auto* with_bases = dyn_cast<clang::CXXRecordDecl>(&record)) {
    if (with_bases->isDynamicClass()) return;
    for (const clang::CXXBaseSpecifier& base : with_bases->bases()) {
      const clang::CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl();
      add_standard_members(*part, offset + layout.getBaseClassOffset(part).getQuantity(), shape);
    }
  }
  for (const clang::FieldDecl* field : record.fields()) {
    if (field->isBitField() || field->isZeroSize(context_)) continue;
    const std::uint64_t at = offset + layout.getFieldOffset(field->getFieldIndex()) / 8;
    const llvm::StringRef name = field->getName();
    const clang::RecordDecl* inner = field->getType()->getAsRecordDecl();
    if (is_length(name) && field->getType()->isIntegerType()) {
      shape.members.push_back({"size()", length_type, at});
    } else if (name == "_M_engaged") {
      shape.members.push_back({"has_value()", add(field->getType()), at});
    } else if (name == "_M_pi") {
      shape.members.push_back({"", null_type, at});
    } else if (is_content(name) || (!name.empty() && !name.starts_with("_"))) {
      shape.members.push_back({is_content(name) ? "" : name.str(), add(field->getType()), at});
    } else if (inner) {
      add_standard_members(*inner, at, shape);
    }
  }
}

void ShapeWriter::add_virtuals(const clang::CXXRecordDecl& record, Shape& shape) {
  shape.is_abstract = record.isAbstract();
  for (const clang::CXXRecordDecl* base = &record;
       (base = context_.getASTRecordLayout(base).getPrimaryBase());)
    shape.primary_bases.push_back(add(context_.getCanonicalTagType(base)));
  const clang::VTableLayout& table =
      cast<clang::ItaniumVTableContext>(context_.getVTableContext())->getVTableLayout(&record);
  for (const clang::VTableComponent& slot :
       table.vtable_components().take_front(table.getVTableSize(0))) {
    if (!slot.isFunctionPointerKind()) continue;
    const bool exists =
        slot.isUsedFunctionPointerKind() && !slot.getFunctionDecl()->isPureVirtual();
    shape.virtuals.push_back(exists ? generator_.GetMangledName(slot.getGlobalDecl(false)).str()
                                    : "");
  }
}

}  // namespace vramfit
