#pragma once

#include <map>
#include <set>

#include "analyzer/expr/facts.h"
#include "analyzer/scaling/formulas.h"

namespace vramfit {

/// A value for each of some inputs, by their index in a footprint.
using InputPoint = std::map<std::uint32_t, Integer>;

Expr evaluated(const Expr& expr, const InputPoint& point);
/// Replaces each formula that an estimate reads.
void change_formulas(Footprint& footprint, const std::function<Expr(const Expr&)>& change);

/// A machine integer on the way to a size.
struct SizeWrap {
  Expr reached;  ///< Whether a run computes it.
  Expr wrap;
  SiteId site = 0;
};

/// The requests of one size from one place.
struct SizeTerm {
  SiteId site = 0;
  Space space = Space::Device;
  Expr bytes;
};

/// What a footprint whose inputs are all given and positive says about each choice of them.
class Survey {
 public:
  /// `conditions` hold in every successful run.
  Survey(Footprint footprint, std::vector<Expr> conditions, const Target& target);

  [[nodiscard]] const Footprint& footprint() const { return footprint_; }
  /// Whether the program's own checks let these values pass, as far as is known.
  [[nodiscard]] bool accepts(const InputPoint& point) const;
  /// A size that overflows an integer of up to `bits`, or null.
  [[nodiscard]] const SizeWrap* overflow(const InputPoint& point, unsigned bits = 64) const;
  [[nodiscard]] bool fits(const InputPoint& point);
  /// Takes the arithmetic that wraps at all of `points` to be meant that way.
  void allow_constant_wraps(const std::vector<InputPoint>& points);

  /// Whether something other than the inputs' values may end a run before its first request.
  [[nodiscard]] bool may_stay_idle() const { return may_stay_idle_; }
  /// The inputs that the memory depends on.
  [[nodiscard]] const std::set<std::uint32_t>& relevant() const { return relevant_; }
  /// These three are for the points that are accepted and do not overflow.
  [[nodiscard]] ByPeak<std::optional<Expr>> peaks() const;
  [[nodiscard]] std::vector<SizeTerm> sizes() const;
  [[nodiscard]] std::vector<Expr> range_of_formulas() const;

 private:
  struct Scope {
    Expr reached = 1;
    std::vector<const Loop*> loops;
  };

  void collect(const Events& events, const Scope& scope);
  void collect_wraps(const Expr& expr, const Scope& scope, SiteId site);
  void find_relevant();
  [[nodiscard]] Expr unwrapped(const Expr& expr) const;
  [[nodiscard]] Facts facts() const;
  /// For the points that are accepted and do not overflow.
  [[nodiscard]] Estimate ideal_estimate();
  [[nodiscard]] Estimate estimate_with(const std::function<Expr(const Expr&)>& change);

  Footprint footprint_;
  Footprint scratch_;
  Estimate ideal_;
  /// The first `checks_` hold in every successful run, and the rest in those that take memory.
  std::vector<Expr> conditions_;
  std::size_t checks_ = 0;
  bool may_stay_idle_ = false;
  const Target& target_;
  std::vector<SizeTerm> sizes_;
  /// Each with the hash of the wrap that it is an instance of.
  std::vector<std::pair<SizeWrap, std::uint64_t>> wraps_;
  std::set<std::uint64_t> removable_;
  std::set<std::array<std::uint64_t, 2>> seen_sizes_;
  std::set<std::array<std::uint64_t, 2>> seen_wraps_;
  std::set<std::uint32_t> relevant_;
};

}  // namespace vramfit
