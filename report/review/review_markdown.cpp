// A pull request's comment, or a step's summary.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/support/lists.h"
#include "report/review/annotations.h"
#include "report/review/markdown_text.h"
#include "report/text/change_rows.h"
#include "report/text/text_layout.h"

namespace vramfit {
namespace {

constexpr std::size_t longest_in_comment = 400;
constexpr std::size_t most_related_in_comment = 3;
constexpr std::size_t most_sites = 20;
/// For the line that says what a section leaves out, and for what closes the section.
constexpr std::size_t closing_room = 80;

using Blocks = std::vector<std::string>;

std::string prose(const std::string& text) {
  return markdown_message(shortened(text, longest_in_comment));
}

std::string name_text(const ProgramSummary& program) {
  return markdown_code(shortened(title_of(program), longest_in_comment));
}

std::string place_text(const Location& where, const Checkout& checkout) {
  if (where.file.empty()) return "";
  return markdown_code(place({checkout.path(where.file), where.line, 0}));
}

/// As many whole blocks as `room` holds. Empty where there are none, or no room at all.
std::string section(const std::string& opening, const Blocks& blocks, std::string_view closing,
                    std::size_t room) {
  if (blocks.empty() || opening.size() + closing_room > room) return "";
  std::string text = opening;
  std::size_t shown = 0;
  while (shown < blocks.size() && text.size() + blocks[shown].size() + closing_room <= room)
    text += blocks[shown++];
  if (shown < blocks.size()) text += fmt::format("\n{} more left out.\n", blocks.size() - shown);
  return text.append(closing);
}

std::string program_row(const ProgramReview& each, bool compares) {
  const ProgramSummary& program = each.latest();
  const bool is_bad = each.head && program.verdict != Verdict::Fits;
  const std::string verdict = each.head ? verdict_text(program) : "removed";
  std::string row = fmt::format("| {} | {} | {} ", name_text(program), prose(program.device),
                                is_bad ? "**" + verdict + "**" : verdict);
  if (compares)
    row += fmt::format("| {} ", each.base ? prose(peak_text(each.base->peaks[0])) : "new");
  if (!each.head) return row + "| | |\n";
  if (!program.failure.empty())
    return row + fmt::format("| unknown | {} |\n", prose(program.failure));
  const std::string difference =
      each.base ? difference_text(each.base->peaks[0].bytes, program.peaks[0].bytes) : "";
  return row + fmt::format("| {}{}{} | {} of {} |\n", prose(peak_text(program.peaks[0])),
                           difference.empty() ? "" : ", ", difference, to_string(program.total),
                           to_string(program.memory.bytes));
}

/// Those that need no attention come last, so that they are the first to be left out.
Blocks program_rows(const Review& review) {
  Blocks rows;
  for (const bool quiet : {false, true}) {
    for (const ProgramReview& each : review.programs) {
      if (!each.latest().is_file_check &&
          quiet == (each.summary.empty() && each.latest().verdict == Verdict::Fits))
        rows.push_back(program_row(each, !review.base.empty()));
    }
  }
  return rows;
}

/// Each block holds what takes the place of one line.
std::string suggestions(const Fix& fix, const Checkout& checkout) {
  std::string text;
  for (const LineChange& change : line_changes(fix.edits)) {
    std::string lines;
    for (const std::string& line : change.after) lines += "    " + printable(line) + '\n';
    // The user's code must not close the block.
    std::string fence = "```";
    while (lines.find(fence) != std::string::npos) fence += '`';
    text += fmt::format("  - Fix at {0}: {1}\n    {2}suggestion\n{3}    {2}\n",
                        place_text(change.where, checkout), prose(fix.description), fence, lines);
  }
  return text;
}

std::string finding_item(const Annotation& annotation, const Checkout& checkout) {
  const Finding& finding = annotation.finding;
  const std::string at = place_text(finding.where, checkout);
  std::string item =
      fmt::format("- **{}{}**{}{}: {} ({}, {})\n", finding.is_new == true ? "new " : "",
                  to_string(finding.severity), at.empty() ? "" : " at ", at, prose(finding.message),
                  markdown_code(finding.rule),
                  markdown_text(shortened(programs_text(annotation), longest_in_comment)));
  for (const Related& related : at_most(most_related_in_comment, finding.related))
    item +=
        fmt::format("  - {}: {}\n", place_text(related.where, checkout), prose(related.message));
  for (const std::string& note : finding.notes) item += fmt::format("  - Note: {}\n", prose(note));
  if (!finding.help.empty()) item += fmt::format("  - Help: {}\n", prose(finding.help));
  return item + suggestions(finding.fix, checkout);
}

std::string change_block(const ProgramReview& each, const Checkout& checkout) {
  std::vector<ChangeRow> rows = figure_rows(each);
  const std::vector<ChangeRow> sites = site_rows(each);
  const std::size_t shown = std::min(sites.size(), most_sites);
  rows.insert(rows.end(), sites.begin(), sites.begin() + shown);
  if (each.latest().is_file_check)
    return fmt::format("\n{}: the changed functions were checked.\n", name_text(each.latest()));
  if (rows.empty() && each.summary.empty() && each.resolved.empty()) return "";
  const ProgramSummary& program = each.latest();
  std::string text = fmt::format(
      "\n{}{}{}: {}.\n", name_text(program), program.device.empty() ? "" : " on ",
      prose(program.device), each.summary.empty() ? "no change in the peak" : prose(each.summary));
  if (!rows.empty()) text += "\n| | Before | After | Change | Place |\n|---|---|---|---|---|\n";
  for (const ChangeRow& row : rows) {
    text += fmt::format("| {} | {} | {} | {} | {} |\n", prose(row.label), prose(row.before),
                        prose(row.after), row.difference, place_text(row.where, checkout));
  }
  if (shown < sites.size())
    text += fmt::format("| {} more sites | | | | |\n", sites.size() - shown);
  for (const Finding& gone : at_most(most_sites, each.resolved))
    text += fmt::format("\nNo longer reported: {} ({}).\n", prose(gone.message),
                        markdown_code(gone.rule));
  return text;
}

std::string heading(const Review& review, const std::vector<Annotation>& annotations) {
  std::size_t failed = 0;
  std::size_t open = 0;
  std::size_t suppressed = 0;
  for (const ProgramReview& each : review.programs) {
    if (!each.head) continue;
    if (each.head->verdict == Verdict::Unknown && !each.head->is_file_check)
      ++(each.head->failure.empty() ? open : failed);
    suppressed += each.head->suppressed.size();
  }
  // The marker lets a job find its own comment again.
  std::string text = "<!-- vramfit -->\n## GPU memory: " + count_text(annotations);
  if (failed > 0) text += fmt::format(", {} not analysed", failed);
  if (open > 0) text += fmt::format(", {} unknown", open);
  if (suppressed > 0) text += fmt::format(", {} suppressed", suppressed);
  text += '\n';
  if (review.programs.empty() && review.notes.empty()) return text + "\nNo program was selected.\n";
  if (review.base.empty()) return text;
  return text + fmt::format("\nCompared with {}.\n", markdown_code(shortened(review.base, 200)));
}

}  // namespace

std::string to_markdown(const Review& review, const Checkout& checkout, std::size_t limit) {
  const std::vector<Annotation> annotations = annotations_of(review, checkout);
  Blocks severe;
  Blocks notes;
  for (const Annotation& each : annotations)
    (each.finding.severity == Severity::Note ? notes : severe)
        .push_back(finding_item(each, checkout));
  Blocks changes;
  for (const ProgramReview& each : review.programs) {
    if (std::string block = change_block(each, checkout); !block.empty())
      changes.push_back(std::move(block));
  }
  Blocks remarks;
  for (const std::string& note : review.notes) remarks.push_back("\nNote: " + prose(note) + ".\n");

  std::string text = heading(review, annotations);
  if (text.size() > limit) return "";
  const auto room = [&](std::size_t parts) { return (limit - text.size()) / parts; };
  const char* columns =
      review.base.empty()
          ? "\n| Program | Device | Verdict | Peak | Total |\n|---|---|---|---|---|\n"
          : "\n| Program | Device | Verdict | Peak before | Peak | Total |\n"
            "|---|---|---|---|---|---|\n";
  text += section(columns, program_rows(review), "", room(3));
  text += section("", remarks, "", room(8));
  text += section("\n### Findings\n\n", severe, "", room(changes.empty() ? 1 : 2));
  text += section("\n### Changes\n", changes, "", room(1));
  text += section(fmt::format("\n<details><summary>Notes ({})</summary>\n\n", notes.size()), notes,
                  "\n</details>\n", room(1));
  return text;
}

}  // namespace vramfit
