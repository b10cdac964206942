// GitHub's workflow commands.
#include <fmt/format.h>

#include <array>

#include "report/review/annotations.h"
#include "report/text/change_rows.h"
#include "report/text/text_layout.h"

namespace vramfit {
namespace {

/// GitHub shows no more than this of each level for a step.
constexpr unsigned most_of_a_level = 10;

std::string encoded(std::string_view text, std::string_view reserved) {
  return printable(escaped(text, reserved, "%{:02X}"));
}

std::string property(std::string_view text) { return encoded(text, "%\r\n:,"); }

/// The runner takes `::` at the start of a line for a command, and `##[` anywhere in it.
std::string log_line(const std::string& text) {
  std::string line = "vramfit: " + printable(text);
  for (auto at = line.find("##["); at != std::string::npos; at = line.find("##[", at))
    line.insert(at + 2, " ");
  return line + '\n';
}

std::string body_of(const Annotation& annotation, const Checkout& checkout) {
  const Finding& finding = annotation.finding;
  std::string body = finding.message + '\n' + programs_text(annotation);
  for (const Related& related : finding.related) {
    body += fmt::format("\n{}:{}: {}", checkout.path(related.where.file), related.where.line,
                        related.message);
  }
  for (const std::string& note : finding.notes) body += "\nnote: " + note;
  return finding.help.empty() ? body : body + "\nhelp: " + finding.help;
}

std::string command(const Annotation& annotation, const Checkout& checkout) {
  constexpr std::array levels{"error", "warning", "notice"};
  const Finding& finding = annotation.finding;
  const Location& where = finding.where;
  const std::string at = where.file.empty() ? ""
                                            : fmt::format("file={},line={},col={},",
                                                          property(checkout.path(where.file)),
                                                          where.line, std::max(where.column, 1U));
  return fmt::format("::{} {}title={}::{}\n", levels.at(static_cast<unsigned>(finding.severity)),
                     at, property("vramfit " + finding.rule),
                     encoded(body_of(annotation, checkout), "%\r\n"));
}

std::string program_line(const ProgramReview& each) {
  const ProgramSummary& program = each.latest();
  const std::string title = title_of(program);
  if (!each.head) return log_line(fmt::format("{}: {}", title, each.summary));
  if (program.is_file_check) return log_line(title + ": the changed functions were checked");
  if (!program.failure.empty())
    return log_line(fmt::format("{}: not analysed: {}", title, program.failure));
  return log_line(fmt::format("{} on {}: {}, peak {}{}{}", title, program.device,
                              verdict_text(program), peak_text(program.peaks[0]),
                              each.summary.empty() ? "" : "; ", each.summary));
}

}  // namespace

std::string to_github(const Review& review, const Checkout& checkout) {
  std::string text;
  std::array<unsigned, 3> shown{};
  for (const Annotation& annotation : annotations_of(review, checkout)) {
    const Finding& finding = annotation.finding;
    if (++shown.at(static_cast<unsigned>(finding.severity)) <= most_of_a_level) {
      text += command(annotation, checkout);
      continue;
    }
    const std::string file = finding.where.file.empty() ? "" : checkout.path(finding.where.file);
    text += log_line(fmt::format("{}:{}: {}: {} [{}]", file, finding.where.line,
                                 to_string(finding.severity), finding.message, finding.rule));
  }
  for (const ProgramReview& program : review.programs) text += program_line(program);
  for (const std::string& note : review.notes) text += log_line("note: " + note);
  return text;
}

}  // namespace vramfit
