#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/result/report.h"

namespace vramfit {

/// The requests of one place in the source, by whichever calls they are reached.
struct SiteSummary {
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
  std::string owner{};  ///< As in `Site`. Stored only where a row has one owner.
};

/// Reads sums, products, quotients, remainders, powers, `min` and `max` of `inputs` and numbers.
Formula read_formula(const std::string& text, std::span<const InputSummary> inputs);

struct PeakSummary {
  ByteBounds bytes{.min = Bytes(), .max = std::nullopt};
  Formula formula{};
};

/// The part of a result that is compared, and shown in a review.
struct ProgramSummary {
  std::string name{};
  std::string scenario{};
  std::string device{};
  Figure memory{};
  Verdict verdict = Verdict::Unknown;
  std::optional<DefaultRun> defaults{};
  std::string failure{};  ///< Why it could not be analysed. Empty where it was.
  Location home{};        ///< Stands for the program where a finding has no place.
  ByPeak<PeakSummary> peaks{};
  ByteBounds total{.min = Bytes(), .max = std::nullopt};
  std::vector<InputSummary> inputs{};
  std::vector<SiteSummary> sites{};
  Findings findings{};
  std::vector<SuppressedFinding> suppressed{};
  bool is_file_check = false;  ///< As in `Result`.
};

/// Without its bytes and its formula.
SiteSummary summary_of(const Site& site, Space space);
ProgramSummary summary_of(const Result& result);
/// The input of `program` that has the name of `input`, or else is alone in having its origin.
const InputSummary* same_input(const InputSummary& input, const ProgramSummary& program);
/// The program's name, with its scenario's if it has one.
std::string title_of(const ProgramSummary& program);

}  // namespace vramfit
