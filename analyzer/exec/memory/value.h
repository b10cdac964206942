#pragma once

#include <cstdint>

#include "analyzer/expr/expr.h"

namespace vramfit {

using ObjectId = std::uint32_t;
struct Choice;
struct Bundle;

/// What a register or a few bytes of memory hold. It does not know its own width: an integer stands
/// for its low bits. What it points to lives as long as the execution's `Values`.
class Value {
 public:
  enum class Kind : std::uint8_t {
    Known,         ///< Concrete bits, zero-extended: an integer, a float or a null pointer.
    Pointer,       ///< An object and a concrete offset.
    LoosePointer,  ///< An object and an offset that is a formula.
    Formula,       ///< An integer that is not concrete.
    Real,          ///< A floating-point number that is a formula.
    Choice,        ///< One of two values, not both integers, by a condition.
    Bundle,        ///< Several values side by side: a struct, a vector or a wide integer.
    Unknown,       ///< Any bits. As a pointer, it leads to an escaped object or to foreign memory.
    Uninitialized,
  };

  Value() = default;
  static Value known(std::uint64_t bits) { return {Kind::Known, 0, bits}; }
  /// `mark` says that the bits come from an overflow. It takes no part in comparisons.
  static Value marked(std::uint64_t bits, std::uint32_t mark) { return {Kind::Known, mark, bits}; }
  static Value pointer(ObjectId object, std::int64_t offset = 0) {
    return {Kind::Pointer, object, static_cast<std::uint64_t>(offset)};
  }
  static Value unknown(CauseId cause) { return {Kind::Unknown, cause, 0}; }
  static Value uninitialized() { return {Kind::Uninitialized, 0, 0}; }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is(Kind kind) const { return kind_ == kind; }
  [[nodiscard]] bool is_known() const { return kind_ == Kind::Known; }
  [[nodiscard]] bool is_null() const { return is_known() && bits_ == 0; }
  [[nodiscard]] bool has_object() const { return is(Kind::Pointer) || is(Kind::LoosePointer); }

  [[nodiscard]] std::uint64_t bits() const { return bits_; }
  [[nodiscard]] ObjectId object() const { return tag_; }
  [[nodiscard]] std::int64_t offset() const { return static_cast<std::int64_t>(bits_); }
  [[nodiscard]] CauseId cause() const { return tag_; }
  [[nodiscard]] std::uint32_t mark() const { return is_known() ? tag_ : 0; }
  /// Of a formula: names the arithmetic that it went through, or is zero. Comparisons ignore it
  /// too.
  [[nodiscard]] std::uint32_t lineage() const { return is(Kind::Formula) ? tag_ : 0; }
  [[nodiscard]] Value with_lineage(std::uint32_t lineage) const {
    return is(Kind::Formula) ? Value(kind_, lineage, bits_) : *this;
  }
  /// Of a `Formula` or a `Real`, or the offset of a `LoosePointer`.
  [[nodiscard]] const Expr& expr() const { return payload<Expr>(); }
  [[nodiscard]] const Choice& choice() const { return payload<Choice>(); }
  [[nodiscard]] const Bundle& bundle() const { return payload<Bundle>(); }

  /// Identity. Formulas that were built apart may be equal and still differ here.
  friend bool operator==(const Value& left, const Value& right) {
    return left.kind_ == right.kind_ && left.bits_ == right.bits_ &&
           (left.tag_ == right.tag_ || left.is_known() || left.is(Kind::Formula));
  }

 private:
  friend class Values;
  Value(Kind kind, std::uint32_t tag, std::uint64_t bits) : kind_(kind), tag_(tag), bits_(bits) {}
  template <class T>
  [[nodiscard]] const T& payload() const {
    return *reinterpret_cast<const T*>(bits_);  // NOLINT(performance-no-int-to-ptr)
  }

  Kind kind_ = Kind::Known;
  std::uint32_t tag_ = 0;
  std::uint64_t bits_ = 0;
};

}  // namespace vramfit
