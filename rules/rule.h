#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/estimate/estimate.h"
#include "analyzer/footprint/footprint.h"
#include "rules/support/lifetimes.h"

namespace vramfit {

enum class Severity : std::uint8_t {
  Error,    ///< Shown to fail on the target.
  Warning,  ///< Likely to fail, or wastes much.
  Note,
};
std::string_view to_string(Severity severity);

struct Related {
  Location where;
  std::string message;
};

/// What a replay on a real GPU made of a finding about a limit.
enum class Confirmation : std::uint8_t { None, Confirmed, Refuted, NotChecked };

struct Finding {
  std::string rule{};  ///< Filled in by `check_rules`.
  Severity severity = Severity::Note;
  Location where{};
  std::string message{};             ///< Lower case, no full stop, useful alone.
  std::string label{};               ///< Stands under the source line.
  std::vector<Related> related{};    ///< The most relevant first.
  std::vector<std::string> notes{};  ///< Evidence.
  std::string help{};                ///< What to change.
  bool about_peak = false;           ///< The buffers that are live at the peak belong with it.
  /// Tells it from the others in its file, without a line or a size. Filled in by `check_rules`.
  std::string fingerprint{};
  std::optional<bool> is_new{};                    ///< Against a base revision, where there is one.
  Confirmation confirmation = Confirmation::None;  ///< Its reason is among the notes.
};

using Findings = std::vector<Finding>;

/// A finding that the user has accepted. It fails nothing, and the verdict stands.
struct SuppressedFinding {
  enum class By : std::uint8_t { Comment, Baseline };
  Finding finding;
  By by = By::Comment;
};

namespace bloat {
struct Comparison;
}

struct RuleInput {
  const Footprint& footprint;
  const Estimate& estimate;
  const Target& target;
  const bloat::Comparison* comparison = nullptr;  ///< With the CPU; null where none is made.
  Lifetimes lifetimes = trace_lifetimes(footprint);
};

struct RuleDoc {
  std::string_view what;
  std::string_view why;
  std::string_view example;
  std::string_view fix;
  std::string_view limits;
};

struct Rule {
  std::string_view name;
  RuleDoc doc;
  void (*check)(const RuleInput&, Findings&) = nullptr;
};

std::span<const Rule* const> all_rules();
/// The gravest first. The order is the same in every run.
Findings check_rules(const RuleInput& input);

}  // namespace vramfit
