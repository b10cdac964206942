#pragma once

#include "driver/project/config/configuration.h"
#include "report/result/summary.h"

namespace vramfit::changes {

/// One way to say by a number how much memory a program takes. More is worse.
struct Yardstick {
  enum class Kind : std::uint8_t {
    Exact,
    Ignorance,  ///< Zero with an upper bound, one with only a formula, two with neither.
    Formula,
    Defaults,
    UpperBound,
    LargestFit,  ///< Stands for the card's memory as a share of that input.
    LowerBound,
    Total,
  };
  Kind kind = Kind::Exact;
  std::size_t peak = 0;  ///< Indexes `peak_kinds`.
  /// For a formula, the inputs with the `held` values to take; for a largest fit, that input.
  std::vector<InputSummary> inputs{};
};

/// Empty where the program has no such figure.
std::optional<double> measure(const Yardstick& yardstick, const ProgramSummary& program);

/// With neither of its members set, the threshold is 5% and 1 MiB.
bool passes_threshold(double before, double after, const project::GrowthThreshold& threshold);
/// The most telling yardstick by which a peak grew past the threshold.
std::optional<Yardstick> growth_of(const ProgramSummary& base, const ProgramSummary& head,
                                   std::size_t peak, const project::GrowthThreshold& threshold);

/// "the peak is 18.2 GiB".
std::string state_text(const Yardstick& yardstick, const ProgramSummary& program);
/// "raises the peak from 18.2 GiB to 26.9 GiB", or lowers it.
std::string movement_text(const Yardstick& yardstick, const ProgramSummary& base,
                          const ProgramSummary& head);

}  // namespace vramfit::changes
