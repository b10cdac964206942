#include <fmt/color.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "analyzer/support/lists.h"
#include "report/text/labels.h"
#include "report/text/text_layout.h"

namespace vramfit {
namespace {

constexpr std::size_t most_rows = 20;
constexpr std::size_t most_cards = 3;
constexpr std::size_t most_related = 8;
constexpr std::size_t widest_cell = 48;
constexpr std::size_t widest_source = 240;

class Writer {
 public:
  /// `stated` has the assumptions that a library's earlier entries have shown.
  Writer(const Result& result, const TextStyle& style, std::set<std::string>& stated)
      : result_(result), style_(style), stated_(stated) {}

  std::string write(bool with_summary) && {
    for (const Finding& finding : result_.findings) {
      if (!style_.hides_old || finding.is_new != false) add_finding(finding);
    }
    if (with_summary && !result_.is_file_check) add_summary();
    if (with_summary && result_.is_file_check)
      text_ += printable(result_.name) + ": its functions were checked one by one\n";
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::string painted(fmt::text_style look, std::string_view text) const {
    const std::string plain = printable(std::string(text));
    return style_.colour ? fmt::format(look | fmt::emphasis::bold, "{}", plain) : plain;
  }

  void add_line(std::string_view kind, std::string_view message) {
    text_ += fmt::format("  {}: {}\n", kind, printable(std::string(message)));
  }

  void add_source(const Finding& finding) {
    const Location& where = finding.where;
    const auto line =
        style_.source_line && where.line > 0 ? style_.source_line(where) : std::nullopt;
    if (!line || where.column > widest_source) {
      if (!finding.label.empty()) add_line("note", finding.label);
      return;
    }
    std::string indent;
    for (const char byte : line->substr(0, std::max(where.column, 1U) - 1)) {
      if (!continues_character(byte)) indent += byte == '\t' ? '\t' : ' ';
    }
    const std::string number = fmt::format("{:4}", where.line);
    const std::string caret = finding.label.empty() ? "^" : "^ " + finding.label;
    text_ +=
        fmt::format("{} | {}\n{:{}} | {}{}\n", number, printable(shortened(*line, widest_source)),
                    "", number.size(), indent, painted(fg(fmt::terminal_color::green), caret));
  }

  void add_fix(const Fix& fix, const Location& finding) {
    const std::string& file = fix.edits.front().where.file;
    add_line("fix", fix.description + (file == finding.file ? "" : ", in " + file));
    for (const LineChange& change : line_changes(fix.edits)) {
      const auto add = [&](char sign, const std::string& line) {
        text_ += fmt::format("{:>4} {} {}\n", sign == '+' ? "" : std::to_string(change.where.line),
                             sign, printable(line));
      };
      if (std::ranges::count(change.after, change.before) == 0) add('-', change.before);
      for (const std::string& line : change.after) add(line == change.before ? '|' : '+', line);
    }
  }

  void add_finding(const Finding& finding) {
    constexpr std::array colours{fmt::terminal_color::red, fmt::terminal_color::magenta,
                                 fmt::terminal_color::cyan};
    const Location& where = finding.where;
    std::string origin = where.file.empty() ? result_.name : where.file;
    if (where.line > 0) origin += fmt::format(":{}:{}", where.line, std::max(where.column, 1U));
    text_ += fmt::format("{}: {} {} [{}]\n", painted({}, origin),
                         painted(fg(colours.at(static_cast<unsigned>(finding.severity))),
                                 fmt::format("{}:", to_string(finding.severity))),
                         painted({}, finding.message), finding.rule);
    add_source(finding);
    if (finding.about_peak) {
      add_live();
    } else {
      for (const Related& related : at_most(most_related, finding.related))
        add_line("note", fmt::format("{} at {}", related.message, place(related.where)));
    }
    for (const std::string& note : finding.notes) add_line("note", note);
    if (!finding.help.empty()) add_line("help", finding.help);
    if (!finding.fix.edits.empty()) add_fix(finding.fix, where);
    text_ += '\n';
  }

  [[nodiscard]] Row buffer_row(const Buffer& buffer) const {
    const Site& site = result_.footprint.sites.at(buffer.site);
    const bool by_call = site.title().empty() || buffer.space == Space::Library;
    const std::string name = shortened(by_call ? site.call : site.title(), widest_cell);
    return {to_string(buffer.bytes),
            (by_call ? "[" + name + "]" : "`" + name + "`") + count_text(buffer),
            shortened(site.size_text, widest_cell), place(site.where)};
  }

  void add_live() {
    const Estimate& estimate = result_.estimate;
    if (std::exchange(showed_live_, true) || estimate.overheads.empty()) return;
    const std::vector<Buffer> buffers = largest_first(estimate.live);
    const std::size_t shown = buffers.size() > most_rows + 1 ? most_rows : buffers.size();
    std::vector<Row> rows;
    ByteBounds rest;
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      if (i < shown) rows.push_back(buffer_row(buffers[i]));
      if (i >= shown) rest = rest + buffers[i].bytes;
    }
    if (shown < buffers.size()) {
      rows.push_back({to_string(rest), fmt::format("[{} more buffers]", buffers.size() - shown)});
    }
    for (const Overhead& overhead : estimate.overheads) {
      rows.push_back(
          {to_string(overhead.bytes), overhead_text(overhead.kind, result_.target.device)});
    }
    text_ += result_.target.gpus > 1 ? fmt::format("  live at peak on GPU {}:\n", estimate.gpu)
                                     : "  live at peak:\n";
    text_ += table(rows, "    ", 0);
  }

  void add_sizes() {
    const std::vector<SizeFormula>& sizes = result_.formulas.sizes;
    std::vector<Row> rows;
    for (const SizeFormula& size : at_most(most_rows, sizes)) {
      const Site& site = size.site;
      rows.push_back({site.title().empty() ? "[" + site.call + "]" : "`" + site.title() + "`",
                      place(site.where), size.bytes});
    }
    if (sizes.size() > most_rows)
      rows.push_back({fmt::format("[{} more]", sizes.size() - most_rows)});
    if (!rows.empty()) text_ += "  bytes of each request:\n" + table(rows, "    ", SIZE_MAX);
  }

  void add_verdict() {
    constexpr std::array colours{fmt::terminal_color::green, fmt::terminal_color::red,
                                 fmt::terminal_color::yellow, fmt::terminal_color::yellow};
    const auto verdict = static_cast<unsigned>(result_.estimate.verdict);
    const DeviceProfile& device = result_.target.device;
    text_ += fmt::format("{}: {}", painted({}, title_of(result_.name, result_.scenario)),
                         painted(fg(colours.at(verdict)), verdict_text(result_)));
    // A call does not bring a context of its own, and a total with neither bound says nothing.
    const ByteBounds& total = result_.estimate.total;
    text_ +=
        result_.footprint.library || (total.min == Bytes() && !total.max)
            ? "\n"
            : fmt::format(": total {} of {}\n", to_string(total), to_string(device.memory.bytes));
  }

  void add_suppressed() {
    for (const auto by : {SuppressedFinding::By::Comment, SuppressedFinding::By::Baseline}) {
      const auto count = std::ranges::count(result_.suppressed, by, &SuppressedFinding::by);
      if (count == 0) continue;
      add_line(fmt::format("suppressed by {}", to_string(by)),
               fmt::format("{} finding{}", count, count == 1 ? "" : "s"));
    }
  }

  void add_verification(const Verification& seen) {
    add_line(seen.method == Verification::Method::Replay ? "replayed" : "traced",
             fmt::format("on {}, which {}", seen.gpu, seen.agrees ? "agrees" : "disagrees"));
    for (const Verification::Row& row : seen.rows) {
      text_ += fmt::format("    {}: measured {}, predicted {}\n", row.what, to_string(row.measured),
                           to_string(row.predicted));
    }
    for (const std::string& note : seen.notes) add_line("note", note);
  }

  void add_call() {
    const ByPeak<ByteBounds> peaks = peaks_of(result_.estimate);
    ByPeak<ByteBounds> kept;
    bool has_numbers = false;
    for (std::size_t i = 0; i < kept.size(); ++i) {
      kept[i] = (result_.estimate.*peak_kinds[i].second).kept;
      has_numbers |= peaks[i].min > Bytes() || peaks[i].max > Bytes();
    }
    // A formula says more than "unknown".
    if (has_numbers || result_.formulas.peaks == ByPeak<Formula>())
      add_line("peak", peaks_text(peaks, 1));
    if (has_numbers || result_.formulas.kept == ByPeak<Formula>())
      add_line("kept", kept == ByPeak<ByteBounds>() ? "nothing" : peaks_text(kept, 1));
    if (result_.estimate.verdict == Verdict::Unknown && !result_.unknowns.empty())
      add_line("because", result_.unknowns.front().message);
  }

  /// Where code that was not followed takes the upper bound away, says what is known all the same.
  void add_seen() {
    constexpr std::size_t most_places = 3;
    const Footprint& footprint = result_.footprint;
    std::vector<std::string> places;
    for (const Uncertainty& each : result_.estimate.uncertainties) {
      if (each.kind != Uncertainty::Kind::Gap) continue;
      const Location& where = footprint.sites.at(footprint.causes.at(each.id).site).where;
      if (where.line > 0 && std::ranges::count(places, place(where)) == 0)
        places.push_back(place(where));
    }
    const Bytes seen = result_.estimate.device.bytes.min;
    if (places.empty() || seen == Bytes()) return;
    const std::size_t rest = places.size() - std::min(places.size(), most_places);
    add_line("known", fmt::format("the buffers seen take {}; the code at {}{} may add more",
                                  to_string(seen), fmt::join(at_most(most_places, places), ", "),
                                  rest > 0 ? fmt::format(" and {} more", rest) : ""));
  }

  void add_summary() {
    const Estimate& estimate = result_.estimate;
    add_verdict();
    if (result_.footprint.library) {
      add_call();
    } else {
      add_seen();
      add_line("peak", peaks_text(peaks_of(estimate), 1));
      add_live();
    }
    add_sizes();
    for (const auto& [label, line] : formula_lines(result_.formulas)) add_line(label, line);
    if (result_.verification) add_verification(*result_.verification);
    for (const std::string& assumption : result_.footprint.assumptions) {
      if (!result_.footprint.library || stated_.insert(assumption).second)
        add_line("assumes", assumption);
    }
    add_suppressed();
    if (!estimate.total.max || estimate.fills_card || estimate.ends_early ||
        result_.footprint.library)
      return;
    const auto cards = mapped(at_most(most_cards, result_.devices_that_fit), [](const auto& card) {
      return fmt::format("{} ({})", card.name, to_string(card.memory.bytes));
    });
    add_line("smallest known cards that fit",
             cards.empty() ? "none" : fmt::format("{}", fmt::join(cards, ", ")));
  }

  const Result& result_;
  const TextStyle& style_;
  std::set<std::string>& stated_;
  std::string text_;
  bool showed_live_ = false;
};

/// One of a library's entries that has nothing to show but the calls that were not followed.
bool only_passes_on(const Result& result) {
  return !result.unknowns.empty() && result.estimate.verdict == Verdict::Unknown &&
         result.footprint.allocations.empty();
}

}  // namespace

std::string to_text(std::span<const Result> results, const TextStyle& style) {
  std::string text;
  std::set<std::string> stated;
  std::vector<std::string> others;
  for (const Result& result : results) {
    const bool is_listed = results.size() > 1 && !style.omits_summaries && only_passes_on(result);
    if (is_listed) others.push_back(printable(result.name));
    const std::string own =
        Writer(result, style, stated).write(!is_listed && !style.omits_summaries);
    text += (text.empty() || own.empty() || text.ends_with("\n\n") ? "" : "\n") + own;
  }
  if (others.empty()) return text;
  return fmt::format(
      "{}{}cannot determine what these take, since they only call code that was not followed: {}\n",
      text, text.empty() || text.ends_with("\n\n") ? "" : "\n", fmt::join(others, ", "));
}

std::string findings_to_text(const std::string& program, const Findings& findings,
                             const TextStyle& style) {
  Result result;
  result.name = program;
  result.findings = findings;
  std::set<std::string> stated;
  return Writer(result, style, stated).write(false);
}

std::string devices_to_text(std::span<const DeviceProfile> devices) {
  std::vector<Row> rows{{"name", "memory", "", "context", "capability", "product"}};
  for (const DeviceProfile& device : devices) {
    const auto& properties = device.properties;
    rows.push_back(
        {device.name, to_string(device.memory.bytes), std::string(to_string(device.memory.origin)),
         fmt::format("{} {}", to_string(device.context.bytes), to_string(device.context.origin)),
         fmt::format("{}.{}", properties.at("major"), properties.at("minor")), device.product});
  }
  return table(rows, "", 1);
}

}  // namespace vramfit
