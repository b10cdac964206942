#pragma once

#include <clang/AST/Type.h>
#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <string>

#include "analyzer/program/shape.h"

namespace clang {
class CodeGenerator;
}

namespace vramfit {

/// Notes in the generated module the shapes of the types that it is asked about, and of all that
/// they lead to.
class ShapeWriter {
 public:
  ShapeWriter(clang::ASTContext& context, clang::CodeGenerator& generator)
      : context_(context), generator_(generator) {}

  /// Returns the name by which `Program::shape` finds it.
  std::string add(clang::QualType type);
  Signature signature_of(const clang::FunctionDecl& function);
  /// Call after the last `add`.
  void finish();

 private:
  Shape shape_of(clang::QualType type);
  void describe_record(const clang::RecordDecl& record, Shape& shape);
  void add_members(const clang::RecordDecl& record, Shape& shape);
  void add_standard_members(const clang::RecordDecl& record, std::uint64_t offset, Shape& shape);
  void add_virtuals(const clang::CXXRecordDecl& record, Shape& shape);

  clang::ASTContext& context_;
  clang::CodeGenerator& generator_;
  llvm::DenseMap<const clang::Type*, std::string> names_;
  std::deque<clang::QualType> open_;
};

}  // namespace vramfit
