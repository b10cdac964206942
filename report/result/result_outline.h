#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/result/report.h"

namespace vramfit {

/// The requests of one place in the source, by whichever calls they are reached.
struct SiteOutline {
  std::string name{};
  std::string call{};
  std::string space{};
  std::string size{};  ///< As the source spells it.
  std::string function{};
  std::vector<std::string> callers{};  ///< Of the first request, innermost first.
  Location where{};
  std::optional<ByteBounds> request{};  ///< Of one allocation. Empty where none is made.
  std::optional<ByteBounds> at_peak{};  ///< Empty where none is live at the device's peak.
  std::string formula{};
};

struct Formula {
  std::string text{};  ///< As it is shown and stored. Empty where there is no formula.
  /// Its symbols index `ProgramOutline::inputs`. Empty where `read_formula` cannot read the text.
  std::optional<Expr> value{};

  [[nodiscard]] bool empty() const { return text.empty(); }
  friend bool operator==(const Formula& one, const Formula& other) {
    return one.text == other.text;
  }
};

/// Reads sums, products, quotients, remainders, powers, `min` and `max` of `inputs` and numbers.
Formula read_formula(const std::string& text, std::span<const InputSummary> inputs);

struct PeakOutline {
  ByteBounds bytes{.min = Bytes(), .max = std::nullopt};
  Formula formula{};
  std::optional<ByteBounds> by_default{};
};

/// The part of a result that is compared, and shown in a review.
struct ProgramOutline {
  std::string name{};
  std::string scenario{};
  std::string device{};
  Bytes memory{};
  Verdict verdict = Verdict::Unknown;
  std::optional<Verdict> default_verdict{};
  std::string failure{};  ///< Why it could not be analysed. Empty where it was.
  Location home{};        ///< Stands for the program where a finding has no place.
  ByPeak<PeakOutline> peaks{};
  ByteBounds total{.min = Bytes(), .max = std::nullopt};
  std::vector<InputSummary> inputs{};
  std::vector<SiteOutline> sites{};
  Findings findings{};
  std::size_t suppressed = 0;
};

/// Without its bytes and its formula.
SiteOutline outline_of(const Site& site, Space space);
ProgramOutline outline_of(const Result& result);
/// The input of `program` that has the name of `input`, or else is alone in having its origin.
const InputSummary* same_input(const InputSummary& input, const ProgramOutline& program);
/// The program's name, with its scenario's if it has one.
std::string title_of(const ProgramOutline& program);

}  // namespace vramfit
