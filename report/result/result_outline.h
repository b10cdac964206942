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
  std::optional<ByteBounds> request{};  ///< Of one block. Empty where it was not recorded.
  std::optional<ByteBounds> at_peak{};  ///< Empty where no block is live at the device's peak.
  std::string formula{};
};

struct PeakOutline {
  ByteBounds bytes{.min = Bytes(), .max = std::nullopt};
  std::string formula{};
  std::optional<ByteBounds> by_default{};
  bool is_recorded = true;  ///< A stored result may be older than this kind of peak.
};

/// The part of a result that is stored, compared and shown in a review.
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
  /// The first release stored only the sites that are live at the peak or have a formula.
  bool has_every_site = true;
  Findings findings{};
  std::size_t suppressed = 0;
};

std::vector<SiteOutline> sites_of(const Result& result);
ProgramOutline outline_of(const Result& result);
/// The input of `program` that has the name of `input`, or else is alone in having its origin.
const InputSummary* same_input(const InputSummary& input, const ProgramOutline& program);
/// The program's name, with its scenario's if it has one.
std::string title_of(const ProgramOutline& program);

}  // namespace vramfit
