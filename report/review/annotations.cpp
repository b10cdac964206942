#include "report/review/annotations.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "analyzer/support/lists.h"
#include "report/text/text_layout.h"
#include "rules/support/fingerprint.h"

namespace vramfit {
namespace {

constexpr std::size_t most_related = 8;
constexpr std::size_t most_programs = 3;
constexpr std::size_t longest_text = 1000;

Findings findings_of(const ProgramSummary& program) {
  Findings findings = program.findings;
  const auto gives_reason = [&](const Finding& finding) {
    return finding.message.find(program.failure) != std::string::npos;
  };
  if (!program.failure.empty() && std::ranges::none_of(findings, gives_reason)) {
    findings.push_back({.rule = std::string(incomplete_analysis.name),
                        .message = "could not be analysed: " + program.failure,
                        .fingerprint = stable_hash(title_of(program))});
  }
  return findings;
}

Finding prepared(Finding finding, const ProgramSummary& program, const Checkout& checkout) {
  std::erase_if(finding.related, [](const Related& each) { return each.where.file.empty(); });
  if (finding.where.file.empty())
    finding.where = finding.related.empty() ? program.home : finding.related.front().where;
  finding.where.line = std::max(finding.where.line, 1U);
  finding.related.resize(std::min(finding.related.size(), most_related));
  finding.notes.resize(std::min(finding.notes.size(), most_related));
  for (std::string* text : {&finding.message, &finding.help})
    *text = shortened(*text, longest_text);
  for (std::string& note : finding.notes) note = shortened(note, longest_text);
  for (Related& related : finding.related)
    related.message = shortened(related.message, longest_text);
  // A review can show only what lies in the repository.
  const auto inside = [&](const Related& each) {
    return !checkout.path(each.where.file).starts_with('/');
  };
  if (!finding.where.file.empty() && !inside({finding.where, ""})) {
    const auto other = std::ranges::find_if(finding.related, inside);
    if (other != finding.related.end())
      finding.where = std::exchange(*other, {finding.where, "found here"}).where;
  }
  return finding;
}

void add_keys(std::vector<Annotation>& annotations, const Checkout& checkout) {
  std::map<std::string, unsigned> seen;
  for (Annotation& annotation : annotations) {
    // Without the file, so that the key outlasts its renaming, unless two findings then share one.
    const Finding& finding = annotation.finding;
    std::string identity = finding.rule + '\n' + finding.fingerprint;
    if (seen.contains(identity) && !finding.where.file.empty())
      identity += '\n' + checkout.path(finding.where.file);
    annotation.key = stable_hash(fmt::format("{}\n{}", identity, ++seen[identity]));
  }
}

}  // namespace

std::vector<Annotation> annotations_of(const Review& review, const Checkout& checkout) {
  std::vector<Annotation> all;
  std::map<std::tuple<Severity, Location, std::string, std::string>, std::size_t> known;
  for (const ProgramReview& each : review.programs) {
    if (!each.head) continue;
    const ProgramSummary& program = *each.head;
    const std::string title = shortened(title_of(program), longest_text) +
                              (program.device.empty() ? "" : " on " + program.device);
    for (Finding& found : findings_of(program)) {
      Finding finding = prepared(std::move(found), program, checkout);
      const auto [at, is_first] = known.try_emplace(
          {finding.severity, finding.where, finding.rule, finding.message}, all.size());
      if (is_first) all.push_back({std::move(finding), {}, {}});
      std::vector<std::string>& programs = all[at->second].programs;
      if (programs.empty() || programs.back() != title) programs.push_back(title);
    }
  }
  add_keys(all, checkout);
  sort_stably(all, std::less(), [](const Annotation& each) {
    return std::pair(each.finding.severity, each.finding.is_new != true);
  });
  return all;
}

Review as_shown(Review review) {
  std::size_t hidden = 0;
  for (ProgramReview& each : review.programs) {
    if (!review.hides_old || !each.head) continue;
    std::erase_if(each.head->findings, [&](const Finding& finding) {
      hidden += finding.is_new == false && finding.severity != Severity::Note ? 1 : 0;
      return finding.is_new == false;
    });
  }
  if (hidden > 0) {
    review.notes.push_back(fmt::format("{} older finding{} left out; --all-findings shows {}",
                                       hidden, hidden == 1 ? " is" : "s are",
                                       hidden == 1 ? "it" : "them"));
  }
  return review;
}

std::string programs_text(const Annotation& annotation) {
  const std::span all(annotation.programs);
  const std::size_t shown = std::min(all.size(), most_programs);
  const std::string rest =
      shown < all.size() ? fmt::format(" and {} more", all.size() - shown) : "";
  return fmt::format("in {}{}", fmt::join(all.first(shown), ", "), rest);
}

std::string count_text(const std::vector<Annotation>& annotations) {
  std::vector<std::string> parts;
  for (const Severity severity : {Severity::Error, Severity::Warning}) {
    const auto count = std::ranges::count(
        annotations, severity, [](const Annotation& each) { return each.finding.severity; });
    if (count > 0)
      parts.push_back(fmt::format("{} {}{}", count, to_string(severity), count == 1 ? "" : "s"));
  }
  return parts.empty() ? "no errors or warnings" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string verdict_text(const ProgramSummary& program) {
  if (program.is_file_check) return "functions checked";
  return program.failure.empty() ? std::string(to_string(program.verdict)) : "not analysed";
}

}  // namespace vramfit
