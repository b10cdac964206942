#include <fmt/format.h>

#include "report/text/change_rows.h"
#include "report/text/text_layout.h"

namespace vramfit {
namespace {

constexpr std::size_t most_sites = 40;
constexpr std::size_t widest_change = 120;

std::string rows_text(const std::vector<ChangeRow>& changes, std::string_view indent) {
  std::vector<Row> rows;
  for (const ChangeRow& change : changes) {
    if (rows.size() == most_sites) {
      rows.push_back({fmt::format("[{} more]", changes.size() - most_sites)});
      break;
    }
    Row& row = rows.emplace_back(
        Row{shortened(change.label, widest_change), shortened(change.before, widest_change), "->",
            shortened(change.after, widest_change), change.difference, place(change.where)});
    while (row.back().empty()) row.pop_back();
  }
  return table(rows, indent, SIZE_MAX);
}

std::string program_text(const ProgramReview& program) {
  const ProgramSummary& latest = program.latest();
  const std::string device = latest.device.empty() ? "" : " on " + latest.device;
  const std::string summary = program.summary.empty()
                                  ? "no change in the peak: " + peak_text(latest.peaks[0])
                                  : program.summary;
  std::string text = printable(fmt::format("  {}{}: {}", title_of(latest), device, summary)) + '\n';
  text += rows_text(figure_rows(program), "    ");
  if (!program.sites.empty()) text += "    sites:\n" + rows_text(site_rows(program), "      ");
  for (const Finding& finding : program.resolved) {
    text +=
        printable(fmt::format("    no longer reported: {} [{}]", finding.message, finding.rule));
    text += '\n';
  }
  return text;
}

}  // namespace

std::string changes_to_text(const Review& review) {
  std::string text = "changes against " + printable(review.base);
  if (!review.commit.empty() && !review.commit.starts_with(review.base))
    text += fmt::format(" ({:.10})", review.commit);
  if (review.programs.empty()) {
    return text + ": " +
           printable(review.notes.empty() ? "no program to compare"
                                          : fmt::format("{}", fmt::join(review.notes, "; "))) +
           '\n';
  }
  text += ":\n";
  std::vector<std::string> files;
  for (const ProgramReview& program : review.programs) {
    if (program.latest().is_file_check) {
      files.push_back(printable(program.latest().name));
    } else {
      text += program_text(program);
    }
  }
  if (!files.empty())
    text += fmt::format("  checked the functions that it reaches in {}\n", fmt::join(files, ", "));
  for (const std::string& note : review.notes) text += "  note: " + printable(note) + '\n';
  return text;
}

}  // namespace vramfit
