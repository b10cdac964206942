#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analyzer/estimate/estimate.h"

namespace vramfit {

/// The peaks of an estimate, by the names that reports give them.
inline constexpr std::array peak_kinds{
    std::pair{"device", &Estimate::device}, std::pair{"pinned", &Estimate::pinned},
    std::pair{"managed", &Estimate::managed}, std::pair{"arrays", &Estimate::arrays}};
template <class T>
using ByPeak = std::array<T, peak_kinds.size()>;

inline ByPeak<ByteBounds> peaks_of(const Estimate& estimate) {
  ByPeak<ByteBounds> peaks;
  for (std::size_t i = 0; i < peaks.size(); ++i) peaks[i] = (estimate.*peak_kinds[i].second).bytes;
  return peaks;
}

struct Formula {
  std::string text{};  ///< As it is shown and stored. Empty where there is no formula.
  /// Its symbols index the list of inputs that it comes with. Empty where it needs others, or comes
  /// from a stored text that cannot be read.
  std::optional<Expr> value{};

  [[nodiscard]] bool empty() const { return text.empty(); }
  bool operator==(const Formula& other) const { return text == other.text; }
};

struct LargestFit {
  /// What stops a larger value.
  enum class Limit : std::uint8_t { Memory, Overflow, Program, Type };
  Integer value = 0;
  Limit limit = Limit::Memory;
};

/// The least value of an input at which a size no longer fits its integer of 32 bits or fewer.
struct FirstOverflow {
  Integer value = 0;
  Location where;  ///< The request.
};

struct InputSummary {
  std::string name{};
  std::string origin{};
  Location where{};
  std::optional<Integer> value{};    ///< From `--set` or `--args`.
  std::optional<Integer> initial{};  ///< The program's own default.
  std::optional<Integer> held{};     ///< Its value while another input is varied.
  std::optional<LargestFit> largest_fit{};
  std::optional<FirstOverflow> first_overflow{};
};

struct SizeFormula {
  Site site;
  Space space = Space::Device;
  std::string bytes;
};

/// A copy of a tensor that a call makes only for some of the tensors that it accepts.
struct HiddenCopy {
  SizeFormula size;
  std::string when;  ///< Such as "`x` is not contiguous".
};

/// The run without arguments and environment variables.
struct DefaultRun {
  Verdict verdict = Verdict::Unknown;
  ByPeak<ByteBounds> peaks{};
  ByteBounds total;
};

/// How a program's memory follows its inputs.
struct Formulas {
  std::vector<InputSummary> inputs{};
  ByPeak<Formula> peaks{};  ///< Empty where no formula was confirmed.
  ByPeak<Formula> kept{};   ///< Of a library's call.
  std::vector<SizeFormula> sizes{};
  std::vector<std::string> conditions{};  ///< The formulas hold where all of these do.
  std::optional<DefaultRun> defaults{};
  TensorSpecs tensors{};  ///< The caller's, which the formulas are for.
  std::vector<HiddenCopy> copies{};
};

}  // namespace vramfit
