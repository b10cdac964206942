#pragma once

// Every size, count and condition is an `Expr`: a polynomial over mathematical integers, whose
// atoms are symbols and operations such as division, `max` and choice. Each carries the range of
// its values. A machine integer's overflow is an explicit `wrap` node, added only where the range
// shows that one can happen. So one expression gives sound bounds, the exact machine result at any
// input and, without its wraps, the formula that people read.
//
//   const Expr n({Symbol::Kind::Input, 0}, {1, 1000});
//   const Expr bytes = 8 * n * n + 16;  // Its range is 24 to 8,000,016.
//   substitute(bytes, n, 10);           // The constant 816.
//
// Expressions are immutable, and copies share their nodes. `Facts` narrows their ranges on one
// path.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/expr/range.h"

namespace vramfit {

/// Indexes `Footprint::causes`.
using CauseId = std::uint32_t;

/// A number that is fixed in each run but not known to the analysis.
struct Symbol {
  enum class Kind : std::uint8_t {
    Input,      ///< The user chooses it. `id` indexes `Footprint::inputs`.
    Iteration,  ///< Counts the iterations of a `Loop` from zero.
    Unknown,    ///< Anything else. Inside a `Loop` it may differ from iteration to iteration.
  };
  Kind kind = Kind::Unknown;
  std::uint32_t id = 0;  ///< With `kind`, the symbol's identity.
  CauseId cause = 0;
};

enum class Op : std::uint8_t {
  Constant,
  Symbol,
  Sum,      ///< `number()` plus each operand times its coefficient.
  Product,  ///< Of operands that are neither sums nor constants.
  Div,      ///< Rounds down. Division by zero gives zero.
  Mod,      ///< `a - b * Div(a, b)`.
  Min,
  Max,
  Select,    ///< Condition, value if 1, value if 0.
  Negative,  ///< 1 if the operand is below zero, else 0.
  Zero,      ///< 1 if the operand is zero, else 0.
  BitAnd,
  BitOr,
  BitXor,
  PowerOfTwo,
  WrapSigned,    ///< The operand as a signed machine integer of `number()` bits.
  WrapUnsigned,  ///< Likewise, unsigned.
  Within,        ///< Operand 0, in runs where it is known to lie between operands 1 and 2.
  Real,          ///< The `RealOp` in `number()`.
};

/// Floating point. A real number is carried as the bits of its `double`.
enum class RealOp : std::uint8_t {
  FromInteger,
  ToInteger,
  ToFloat,
  Add,
  Subtract,
  Multiply,
  Divide,
  Floor,
  Ceil,
  Round,
  Sqrt,
  Log,
  Log2,
  Pow,
};

/// The bits of the finite doubles from zero up.
inline constexpr Range non_negative_reals{0, 0x7FEF'FFFF'FFFF'FFFF};

/// An immutable formula over mathematical integers. Equal polynomials compare equal. A condition is
/// an expression whose value is 0 or 1. Copies are cheap.
class Expr {
 public:
  Expr() = default;
  Expr(Integer constant) : constant_(constant) {}  // NOLINT(google-explicit-constructor)
  /// Stays a symbol even where `range` holds one value.
  Expr(Symbol symbol, Range range);

  [[nodiscard]] Op op() const;
  [[nodiscard]] std::optional<Integer> constant() const {
    return node_ ? std::nullopt : std::optional(constant_);
  }
  /// Holds the value in every run.
  [[nodiscard]] Range range() const;
  [[nodiscard]] const Symbol& symbol() const;
  [[nodiscard]] Integer number() const;
  [[nodiscard]] std::span<const Expr> operands() const;
  [[nodiscard]] std::span<const Integer> coefficients() const;
  [[nodiscard]] bool mentions(Symbol::Kind kind) const;
  /// The number of nodes, were the formula written out as a tree.
  [[nodiscard]] std::uint32_t weight() const;
  [[nodiscard]] std::uint64_t hash() const;
  /// A bit for each symbol, by its hash: formulas with no bit in common share no symbol.
  [[nodiscard]] std::uint64_t symbol_bits() const;
  friend bool operator==(const Expr& left, const Expr& right);
  /// Whether one is a copy of the other. Quicker and stricter than equality.
  [[nodiscard]] bool is_same_node(const Expr& other) const {
    return node_ == other.node_ && constant_ == other.constant_;
  }

  /// Builds a node as it is, without simplifying. For the implementation of the functions below.
  static Expr node(Op op, std::vector<Expr> operands, Integer number = 0,
                   std::vector<Integer> coefficients = {});

 private:
  struct Node;
  Integer constant_ = 0;
  std::shared_ptr<const Node> node_;
};

Expr operator+(const Expr& left, const Expr& right);
Expr operator-(const Expr& left, const Expr& right);
Expr operator*(const Expr& left, const Expr& right);
Expr floor_div(const Expr& dividend, const Expr& divisor);
Expr ceil_div(const Expr& dividend, const Expr& divisor);
Expr mod(const Expr& dividend, const Expr& divisor);
Expr round_up(const Expr& value, const Expr& multiple);
Expr min(const Expr& left, const Expr& right);
Expr max(const Expr& left, const Expr& right);
Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false);
Expr less(const Expr& left, const Expr& right);
Expr equal(const Expr& left, const Expr& right);
Expr negate(const Expr& condition);
Expr both(const Expr& left, const Expr& right);
Expr either(const Expr& left, const Expr& right);
/// `op` is `BitAnd`, `BitOr` or `BitXor`.
Expr bitwise(Op op, const Expr& left, const Expr& right);
Expr power_of_two(const Expr& exponent);
/// What a machine integer holds after it is assigned `value`.
Expr wrap(const Expr& value, unsigned bits, bool is_signed);
/// `value`, for use only in the runs where it lies in `range`.
Expr within(const Expr& value, Range range);
Expr real(RealOp op, std::vector<Expr> operands);
/// The same on numbers. An operation of one operand ignores `second`.
double evaluate_real(RealOp op, double first, double second);

/// Rebuilds and simplifies `expr`. Where `replace` returns a value, that stands for the whole part
/// it was shown; elsewhere the walk goes on into the operands.
Expr rewrite(const Expr& expr, const std::function<std::optional<Expr>(const Expr&)>& replace);
/// Applies the operation of `shape` to other operands, and simplifies.
Expr rebuild(const Expr& shape, std::vector<Expr> operands);
Expr substitute(const Expr& expr, const Expr& symbol, const Expr& value);
/// `expr` in the runs where `condition` holds, with the range that it has there.
Expr given(const Expr& expr, const Expr& condition);
/// `expr` where no machine integer overflows, and without the marks of `within`.
Expr without_wraps(const Expr& expr);
/// Each symbol of `expr`, once.
std::vector<Expr> symbols_of(const Expr& expr);
bool mentions(const Expr& expr, const Expr& symbol);

/// `offset + slope * symbol`, where neither part mentions the symbol.
struct Linear {
  Expr offset;
  Expr slope;
};
std::optional<Linear> as_linear(const Expr& expr, const Expr& symbol);

/// As people write it: `12*n^2 + 4*n`. `/` rounds down.
std::string to_string(const Expr& expr, const std::function<std::string(const Symbol&)>& name);

}  // namespace vramfit
