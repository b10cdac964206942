#pragma once

#include <map>
#include <vector>

#include "analyzer/estimate/ledger.h"

namespace vramfit {

/// A moment of the walk, kept to show what was live then.
struct Witness {
  Integer score = -1;
  std::size_t moment = 0;
  std::vector<Entry> earlier_iterations;  ///< What the loops around the moment had kept by then.
};

/// The highest reading of one gauge over a stretch of events.
struct Peak {
  Amount amount;
  /// What the conditions on the way say of it, which the formulas alone may not show.
  Range known = Range::of(0);
  Witness surest;   ///< Where the lower bound is highest.
  Witness fullest;  ///< Where the upper bound is.

  /// Becomes the peak of both stretches. Too heavy a formula gives way to its range.
  void include(Peak other, Uncertainties& blamed);
  /// For a stretch that counts for upper bounds only.
  void drop_low();
};

using Peaks = std::map<Gauge, Peak>;

/// The peak of one stretch or the other.
Peak either_peak(const Expr& condition, Peak if_true, Peak if_false);

}  // namespace vramfit
