#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "report/result/summary.h"

namespace vramfit {

/// A side is empty where the site is new or gone.
struct SiteChange {
  std::optional<SiteSummary> base;
  std::optional<SiteSummary> head;
};

/// A side is empty where the program is new or gone. Without a comparison, all have only a head.
struct ProgramReview {
  std::optional<ProgramSummary> base{};
  std::optional<ProgramSummary> head{};
  /// What happened to its memory, in the manner of a finding's message. Empty where nothing did.
  std::string summary{};
  std::vector<SiteChange> sites{};  ///< Those whose bytes differ, the largest difference first.
  Findings resolved{};              ///< The base's errors and warnings that the head lacks.

  [[nodiscard]] const ProgramSummary& latest() const { return head ? *head : *base; }
};

/// What a reviewer is shown of one run.
struct Review {
  std::vector<ProgramReview> programs{};
  std::string base{};                ///< As the user named it. Empty where nothing is compared.
  std::string commit{};              ///< That `base` names, if it is a revision.
  std::vector<std::string> notes{};  ///< What the comparison cannot see.
  /// Text, annotations and the comment leave out the findings that the base has too.
  bool hides_old = false;
};

/// `review` without the findings that it hides.
Review as_shown(Review review);

/// Where the files are that a review speaks of.
struct Checkout {
  /// From the top of the file's repository. Absolute where the file lies in none.
  std::function<std::string(const std::string&)> path;
  std::function<std::optional<std::string>(const Location&)> source_line;
};

/// What GitHub takes for one comment, in characters, and for one step's summary, in bytes.
inline constexpr std::size_t comment_limit = 65536;
inline constexpr std::size_t step_summary_limit = std::size_t{1} << 20U;

std::string to_sarif(const Review& review, const Checkout& checkout);
std::string to_github(const Review& review, const Checkout& checkout);
std::string to_gitlab(const Review& review, const Checkout& checkout);
/// No longer than `limit` bytes. It says how much it leaves out.
std::string to_markdown(const Review& review, const Checkout& checkout, std::size_t limit);

/// What changed, without the findings.
std::string changes_to_text(const Review& review);
/// With the findings.
std::string changes_to_json(const Review& review);
/// Each result with its change. They are the review's first programs.
std::string to_json(std::span<const Result> results, const Review& review);

}  // namespace vramfit
