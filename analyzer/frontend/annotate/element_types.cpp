#include "analyzer/frontend/annotate/element_types.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

#include <algorithm>

#include "analyzer/frontend/annotate/source_queries.h"
#include "analyzer/frontend/annotate/spelling.h"

namespace vramfit {
namespace {

using clang::QualType;

bool has_size(QualType type) {
  if (type.isNull() || type->isDependentType() || type->containsErrors() ||
      type->isIncompleteType() || !type->isObjectType() || !type->isConstantSizeType() ||
      type->isUndeducedType())
    return false;
  const clang::RecordDecl* record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  return !record || !record->isInvalidDecl();
}

std::uint64_t size_of(QualType type, const clang::ASTContext& context) {
  return context.getTypeSizeInChars(type).getQuantity();
}

/// Adds the scalars of `count` objects of `type`.
void add_scalars(QualType type, std::uint64_t count, const clang::ASTContext& context,
                 Element& sums) {
  if (const auto* array = context.getAsConstantArrayType(type))
    return add_scalars(array->getElementType(), count * array->getZExtSize(), context, sums);
  if (!type->isReferenceType() && !has_size(type)) return;
  const clang::RecordDecl* record = type->getAsRecordDecl();
  const auto* with_bases = dyn_cast_or_null<clang::CXXRecordDecl>(record);
  const bool is_plain =
      record && !record->isUnion() && !(with_bases && with_bases->isDynamicClass()) &&
      llvm::none_of(record->fields(), [](const auto* field) { return field->isBitField(); });
  Element inner;
  if (record) {
    for (const clang::FieldDecl* field : record->fields())
      add_scalars(field->getType(), count, context, inner);
  }
  if (with_bases) {
    for (const clang::CXXBaseSpecifier& base : with_bases->bases())
      add_scalars(base.getType(), count, context, inner);
  }
  sums.holds_pointers |= inner.holds_pointers || type->isPointerType() || type->isReferenceType();
  sums.scalars += is_plain ? inner.scalars : count;
  sums.data_bytes += is_plain ? inner.data_bytes : count * size_of(type, context);
}

/// Fields that are sorted by their alignment leave no gap between them.
void find_tighter_order(const clang::RecordDecl& record, QualType type,
                        const clang::ASTContext& context, Element& element) {
  const auto* with_bases = dyn_cast<clang::CXXRecordDecl>(&record);
  if (record.isUnion() || record.hasAttr<clang::PackedAttr>() ||
      record.hasAttr<clang::MaxFieldAlignmentAttr>() ||
      (with_bases && (with_bases->getNumBases() > 0 || with_bases->isDynamicClass())))
    return;
  std::vector<const clang::FieldDecl*> fields(record.field_begin(), record.field_end());
  if (llvm::any_of(fields, [](const clang::FieldDecl* field) {
        return field->isBitField() || !field->getIdentifier() || !has_size(field->getType());
      }))
    return;
  const auto alignment = [&](const clang::FieldDecl* field) -> std::uint64_t {
    return std::max<std::uint64_t>(context.getTypeAlign(field->getType()),
                                   field->getMaxAlignment()) /
           context.getCharWidth();
  };
  llvm::sort(fields, [&](const auto* left, const auto* right) {
    return std::pair(alignment(right), left->getFieldIndex()) <
           std::pair(alignment(left), right->getFieldIndex());
  });
  std::uint64_t end = 0;
  for (const clang::FieldDecl* field : fields)
    end = llvm::alignTo(end, alignment(field)) + size_of(field->getType(), context);
  end = llvm::alignTo(end, context.getTypeAlignInChars(type).getQuantity());
  if (fields.empty() || end >= element.bytes) return;
  element.tighter_bytes = end;
  for (const clang::FieldDecl* field : fields)
    element.tighter_order.push_back(field->getNameAsString());
}

QualType pointee_of(QualType type) {
  return !type.isNull() && type->isPointerType() ? type->getPointeeType() : QualType();
}

/// The `T` of `Container<T, ...>`.
QualType held_by(QualType type) {
  if (type.isNull()) return {};
  if (type->isPointerType()) type = type->getPointeeType();
  const auto* instance =
      dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (!instance || instance->getTemplateArgs().size() == 0) return {};
  const clang::TemplateArgument& first = instance->getTemplateArgs()[0];
  if (first.getKind() != clang::TemplateArgument::Type) return {};
  const clang::ArrayType* array = first.getAsType()->getAsArrayTypeUnsafe();
  return array ? array->getElementType() : first.getAsType();
}

/// The type whose `sizeof` is a factor of `size`.
QualType sized_by(const clang::Expr* size, unsigned depth = 0) {
  constexpr unsigned most_variables = 3;
  size = bare(size);
  if (const auto* trait = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(size))
    return trait->getKind() == clang::UETT_SizeOf ? trait->getTypeOfArgument() : QualType();
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(size)) {
    const auto* variable = dyn_cast<clang::VarDecl>(name->getDecl());
    const bool is_defined = variable && variable->getInit() && !isa<clang::ParmVarDecl>(variable);
    return is_defined && depth < most_variables ? sized_by(variable->getInit(), depth + 1)
                                                : QualType();
  }
  const auto* product = dyn_cast<clang::BinaryOperator>(size);
  if (!product || product->getOpcode() != clang::BO_Mul) return {};
  const QualType right = sized_by(product->getRHS(), depth);
  return right.isNull() ? sized_by(product->getLHS(), depth) : right;
}

QualType made_by(const clang::Expr& call, llvm::ArrayRef<const clang::Expr*> arguments,
                 QualType converted_to) {
  for (const clang::Expr* argument : arguments) {
    const QualType type = pointee_of(pointee_of(bare(argument)->getType()));
    if (has_size(type)) return type;
  }
  if (const auto* member = dyn_cast<clang::CXXMemberCallExpr>(&call)) {
    if (const QualType type = held_by(member->getObjectType()); has_size(type)) return type;
  }
  for (const QualType type :
       {pointee_of(converted_to), pointee_of(call.getType()), held_by(call.getType())}) {
    if (has_size(type)) return type;
  }
  return {};
}

/// Whether `whole` is made of parts that are as large as `part`, as `float4` is of `float`.
bool has_part_like(QualType whole, QualType part, const clang::ASTContext& context) {
  if (!has_size(whole)) return false;
  if (size_of(whole, context) == size_of(part, context))
    return whole->isPointerType() == part->isPointerType();
  const auto has = [&](QualType inner) { return has_part_like(inner, part, context); };
  if (const auto* array = context.getAsArrayType(whole)) return has(array->getElementType());
  if (const auto* complex = whole->getAs<clang::ComplexType>())
    return has(complex->getElementType());
  if (const auto* vector = whole->getAs<clang::VectorType>()) return has(vector->getElementType());
  const clang::RecordDecl* record = whole->getAsRecordDecl();
  const auto* derived = dyn_cast_or_null<clang::CXXRecordDecl>(record);
  return (record && llvm::any_of(record->fields(), [&](auto* f) { return has(f->getType()); })) ||
         (derived && llvm::any_of(derived->bases(), [&](auto& b) { return has(b.getType()); }));
}

}  // namespace

QualType measured_by(const clang::Expr* factor, const clang::ASTContext& context) {
  const auto* trait = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(factor);
  if (!trait || trait->getKind() != clang::UETT_SizeOf) return {};
  const QualType type = trait->getTypeOfArgument().getNonReferenceType();
  return has_size(type) && size_of(type, context) > 1 ? type : QualType();
}

void note_wrong_sizeof(QualType type, llvm::ArrayRef<const clang::Expr*> factors,
                       const clang::ASTContext& context, Element& element) {
  const auto measures = [&](const clang::Expr* each) {
    return !measured_by(each, context).isNull();
  };
  if (element.bytes < 2 || llvm::count_if(factors, measures) != 1) return;
  const QualType named =
      context.getBaseElementType(measured_by(*llvm::find_if(factors, measures), context));
  const std::uint64_t bytes = size_of(named, context);
  const auto makes_up_for_it = [&](const clang::Expr* factor) {
    const auto value = factor->isValueDependent() || measures(factor)
                           ? std::nullopt
                           : factor->getIntegerConstantExpr(context);
    return value && value->getLimitedValue() * bytes == element.bytes;
  };
  // A larger struct or integer is often a header, or a pack of the elements.
  const bool is_pack = bytes > element.bytes && !named->isPointerType() &&
                       !(named->isRealFloatingType() && type->isRealFloatingType());
  if (bytes == element.bytes || is_pack || has_part_like(type, named, context) ||
      llvm::any_of(factors, makes_up_for_it))
    return;
  element.sized_as = describe_element(named, context).name;
  element.sized_as_bytes = bytes;
}

bool counts_elements(const clang::FunctionDecl* callee) {
  const auto* method = dyn_cast_or_null<clang::CXXMethodDecl>(callee);
  if (!method || !llvm::StringRef(method->getQualifiedNameAsString()).starts_with("thrust::"))
    return false;
  const clang::ASTContext& context = method->getASTContext();
  const QualType held = held_by(context.getCanonicalTagType(method->getParent()));
  return has_size(held) && size_of(held, context) > 1;
}

Element describe_element(QualType type, const clang::ASTContext& context) {
  Element element;
  if (type.isNull()) return element;
  type = context.getBaseElementType(type).getCanonicalType().getUnqualifiedType();
  if (!has_size(type)) return element;
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressTagKeyword = policy.SuppressUnwrittenScope = true;
  policy.AnonymousTagLocations = false;
  element.name = type.getAsString(policy);
  element.bytes = size_of(type, context);
  add_scalars(type, 1, context, element);
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record && is_user_code(record->getLocation(), context.getSourceManager())) {
    element.where = location_of(record->getLocation(), context.getSourceManager());
    find_tighter_order(*record, type, context, element);
  }
  return element;
}

QualType element_type_of(const clang::Expr& call, llvm::ArrayRef<const clang::Expr*> arguments,
                         QualType converted_to) {
  const QualType made = made_by(call, arguments, converted_to);
  if (!made.isNull() && !made->isCharType()) return made;
  for (const clang::Expr* argument : arguments) {
    if (const QualType type = sized_by(argument); has_size(type)) return type;
  }
  return made;
}

}  // namespace vramfit
