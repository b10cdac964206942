#pragma once

#include <array>
#include <memory>

#include "analyzer/expr/expr.h"

namespace vramfit {

/// What is known to hold on one path: a range for each of some expressions. Copies are cheap and
/// share their history.
class Facts {
 public:
  /// Returns false where the condition cannot hold on this path.
  [[nodiscard]] bool assume(const Expr& condition);
  [[nodiscard]] Range range(const Expr& expr) const;
  /// Removes the choices and wraps that the facts decide.
  [[nodiscard]] Expr simplify(const Expr& expr) const;
  /// Simplifies, and marks the result with its range, for use where the facts are not at hand.
  [[nodiscard]] Expr bounded(const Expr& expr) const;
  [[nodiscard]] bool concern(const Expr& expr) const {
    return last_ && (last_->symbol_bits & expr.symbol_bits()) != 0;
  }

  /// The conditions that were learned since this path and `other` parted, oldest first.
  [[nodiscard]] std::vector<Expr> since(const Facts& other) const;
  /// What both paths knew when they parted.
  [[nodiscard]] Facts shared_with(const Facts& other) const;
  [[nodiscard]] std::uint32_t size() const { return last_ ? last_->depth : 0; }
  /// Past this many facts, new ones are not kept, so that looking one up stays cheap.
  static constexpr std::uint32_t capacity = 600;

 private:
  static constexpr std::size_t buckets = 32;

  struct Fact {
    std::uint64_t hash = 0;
    std::uint64_t symbol_bits = 0;  ///< Of this fact and all earlier ones.
    std::shared_ptr<const Fact> earlier;
    std::uint32_t depth = 0;
    bool stated = false;  ///< A condition as it was assumed, not something derived from one.
    Expr subject;
    Range range;
    /// By hash, the latest of the earlier facts, which chains those of one bucket.
    std::array<const Fact*, buckets> latest{};
  };

  [[nodiscard]] bool restrict(const Expr& expr, Range range, bool stated);
  [[nodiscard]] bool restrict_operands(const Expr& expr, Range range);
  [[nodiscard]] bool exclude_zero(const Expr& expr);
  [[nodiscard]] Range recorded(const Expr& subject) const;
  [[nodiscard]] Range recorded_multiple(const Expr& sum) const;

  std::shared_ptr<const Fact> last_;
};

}  // namespace vramfit
