#pragma once

// A rule reads a footprint and its estimate, and reports what a user should change. It sees no IR
// and no API's name. Each is one file: its manual, a `check` function and a `Rule` that rules.cpp
// lists. Code outside this folder asks a rule's traits, and does not compare its name.
//
//   void check(const RuleInput& in, Findings& out) {
//     for (const LeakGroup& group : lost_groups(in)) {
//       const Site& site = in.footprint.sites[group.site];
//       out.push_back({.where = site.where, .message = subject(site, in.footprint) + " leaks",
//                      .names = names_of(site)});
//     }
//   }
//   extern const Rule leak{.name = "leak", .doc = doc, .check = check};

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/estimate/estimate.h"
#include "analyzer/footprint/footprint.h"
#include "rules/support/fix.h"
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
  std::string message{};  ///< Lower case, no full stop, useful alone.
  /// The buffers, kernels and calls that it is about. They enter the fingerprint in this order.
  std::vector<std::string> names{};
  std::string label{};               ///< Stands under the source line.
  std::vector<Related> related{};    ///< The most relevant first.
  std::vector<std::string> notes{};  ///< Evidence.
  std::string help{};                ///< What to change.
  bool about_peak = false;           ///< The buffers that are live at the peak belong with it.
  /// Notes with one topic have one remedy, and are folded into the first. Empty for any other.
  std::string topic{};
  std::string function{};  ///< That `where` lies in. See `note_functions`.
  /// Tells it from the others in its file, without a line or a size. See `add_fingerprints`.
  std::string fingerprint{};
  std::optional<bool> is_new{};                    ///< Against a base revision, where there is one.
  Confirmation confirmation = Confirmation::None;  ///< Its reason is among the notes.
  Remedy remedy{};
  Fix fix{};
};

using Findings = std::vector<Finding>;

/// A finding that the user has accepted. It fails nothing, and the verdict stands.
struct SuppressedFinding {
  enum class By : std::uint8_t { Comment, Baseline };
  Finding finding;
  By by = By::Comment;
};

namespace advice {
struct Comparison;
}

struct RuleInput {
  const Footprint& footprint;
  const Estimate& estimate;
  const Target& target;
  const advice::Comparison* comparison = nullptr;  ///< With the CPU; null where none is made.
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
  /// Decides what enters a fingerprint, so a released rule keeps its scope.
  enum class Scope : std::uint8_t {
    Code,     ///< A fault in a function, on any device.
    Device,   ///< A function passes a limit of one device.
    Program,  ///< A sum over the program, so the line that it points at moves with the sizes.
  };
  /// The limit that it holds a total or a peak against.
  enum class Limit : std::uint8_t { None, Card, Budget, Pinned, Managed };

  /// Which of a library's trials it reads.
  enum class Trials : std::uint8_t { None, SingleCalls, All };

  std::string_view name;
  RuleDoc doc;
  void (*check)(const RuleInput&, Findings&) = nullptr;
  Scope scope = Scope::Code;
  Limit limit = Limit::None;
  Trials trials = Trials::None;
  bool needs_base = false;      ///< It comes from comparing two results, and belongs to neither.
  bool needs_cpu_path = false;  ///< It reports on `RuleInput::comparison`.
  /// It follows from the amounts alone, so a measured run can take the place of the source.
  bool needs_only_amounts = false;
  /// It looks at all ranks together, as any rule with `Scope::Program` does.
  bool adds_ranks = false;
  bool voids_sizes = false;  ///< The program meant other sizes than those that were compared.
};

// The rules whose findings are also made outside `check_rules`.
extern const Rule allocation_growth;
extern const Rule incomplete_analysis;
extern const Rule not_analysed;
extern const Rule peak_regression;

std::span<const Rule* const> all_rules();
/// A stored result may name a rule that this version lacks, which has the default traits.
const Rule& rule_named(std::string_view name);
/// The most severe first. The order is the same in every run.
Findings check_rules(const RuleInput& input);
/// The faults that a trial shows. The order of its calls is a guess, so only one alone gives
/// errors.
Findings check_trial(const Footprint& footprint, const Target& target);
/// Folds each note into the first with its topic, as a related place.
void fold_topics(std::span<Findings* const> lists);
/// Those of one severity keep their order.
void sort_by_severity(Findings& findings);

}  // namespace vramfit
