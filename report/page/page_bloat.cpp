// The sections that say where the memory goes, and what would lower it.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/advice/explanation.h"
#include "analyzer/device/catalogue.h"
#include "analyzer/estimate/verdict.h"
#include "analyzer/support/lists.h"
#include "report/page/charts.h"
#include "report/page/page.h"
#include "report/text/labels.h"
#include "report/text/text_layout.h"

namespace vramfit::page {
namespace {

using Kind = Text::Kind;

constexpr std::size_t most_parts = 5;
constexpr std::size_t most_moments = 16;
constexpr Integer bar_width = 40;
constexpr double least_factor = 1.05;

std::string at_place(const Location& where) {
  return where.file.empty() ? "" : " (" + place(where) + ")";
}

Table::Row share_row(const advice::Share& share) {
  Table::Row row{{{advice::signed_bytes(share.bytes)},
                  {share.factor >= least_factor ? fmt::format("x{:.1f}", share.factor) : ""},
                  {std::string(advice::title_of(share.reason))}}};
  for (const advice::Contribution& part : at_most(most_parts, share.parts)) {
    row.details.push_back({fmt::format(
        "{}{}{}", share.parts.size() > 1 ? advice::signed_bytes(part.bytes) + ": " : "", part.what,
        at_place(part.where))});
  }
  if (share.parts.size() > most_parts)
    row.details.push_back({fmt::format("and {} more", share.parts.size() - most_parts)});
  return row;
}

Table::Row cpu_row(const advice::CpuPath& cpu) {
  Table::Row row{
      {{to_string(cpu.compared)}, {}, {cpu.name.empty() ? "the host's buffers" : "the CPU path"}}};
  for (const advice::Holding& each : at_most(most_parts, cpu.holdings)) {
    row.details.push_back(
        {fmt::format("{}: {}{}", to_string(each.buffer.bytes),
                     each.name() + count_text(each.buffer), at_place(each.site.where))});
  }
  if (cpu.holdings.size() > most_parts)
    row.details.push_back({fmt::format("and {} more", cpu.holdings.size() - most_parts)});
  return row;
}

bool is_one_size(const ByteBounds& bytes) { return to_string(bytes) == to_string(bytes.min); }

std::string left_out_text(const advice::CpuPath& cpu) {
  std::vector<std::string> names;
  for (const advice::Holding& each : cpu.left_out) {
    if (!each.site.title().empty() && names.size() < most_parts)
      append_new({each.name() + at_place(each.site.where)}, names);
  }
  if (cpu.left_out.size() > names.size()) {
    const std::size_t rest = cpu.left_out.size() - names.size();
    names.push_back(fmt::format("{} {}buffer{}", rest, names.empty() ? "unnamed " : "other ",
                                rest == 1 ? "" : "s"));
  }
  if (cpu.has_gap) names.emplace_back("what code that was not followed allocates");
  if (names.empty()) names.emplace_back("some of the memory");
  return fmt::format("On the CPU path, no size is known for {}. What follows leaves that out.",
                     fmt::join(names, ", "));
}

std::string sides_text(const Result& result) {
  const advice::Comparison& comparison = *result.comparison;
  const advice::CpuPath& cpu = comparison.cpu;
  const std::string other =
      cpu.name.empty()
          ? fmt::format(
                "No CPU path is named (`--cpu-entry`). The host's buffers that the "
                "GPU's are copied from and to hold {}",
                to_string(cpu.peak))
          : fmt::format("The {}CPU path `{}` holds {}", cpu.peak.max ? "" : "known part of the ",
                        cpu.name, to_string(cpu.compared));
  // Both paths may be one program, which only their scenarios tell apart.
  const bool is_scenario = !result.scenario.empty() && comparison.gpu_name == result.name;
  const ByteBounds& total = comparison.gpu_total;
  return fmt::format(
      "{}. The GPU path `{}` requests {} and needs {} in all. Without the context that is {}{}, "
      "{:.1f} times as much{}.",
      other, is_scenario ? result.scenario : comparison.gpu_name, to_string(comparison.gpu_peak),
      to_string(total),
      !total.max           ? "at least "
      : is_one_size(total) ? ""
                           : "up to ",
      to_string(comparison.needed()), comparison.factor(),
      is_one_size(cpu.compared) ? "" : " as the host's upper bound");
}

std::string added_text(const advice::Comparison& comparison) {
  std::vector<std::string> parts;
  const auto add = [&](Integer bytes, std::string_view what) {
    if (bytes <= 0) return;
    parts.push_back(
        fmt::format("{} {}", bytes == comparison.added() ? "all" : to_string(Bytes(bytes)), what));
  };
  add(comparison.caused(), "has a cause");
  Integer saved = 0;
  for (const advice::Share& share : comparison.shares) {
    if (share.reason == advice::Reason::GpuOnly) add(share.bytes, "is on the GPU only");
    if (share.reason == advice::Reason::Unexplained) add(share.bytes, "is unexplained");
    saved -= std::min<Integer>(share.bytes, 0);
  }
  std::string text;
  if (!parts.empty()) {
    text = fmt::format(" Of the {} that it adds beside the context, {}.",
                       to_string(Bytes(comparison.added())), fmt::join(parts, ", "));
  }
  if (saved > 0) text += fmt::format(" Elsewhere it holds {} less.", to_string(Bytes(saved)));
  return text;
}

/// What was done to get the peaks of the changes, and no more.
std::string method_text(const advice::Explanation& explanation) {
  const auto lowers_input = [](const advice::Saving& saving) {
    return saving.steps.front().kind == advice::Step::Kind::LowerInput;
  };
  const std::vector<advice::Saving>& ranked = explanation.savings.ranked;
  std::vector<std::string_view> sentences;
  if (!std::ranges::all_of(ranked, lowers_input)) {
    sentences.emplace_back(
        "A change to a buffer was made in this run's requests and releases, and not in the source. "
        "Other inputs may use a buffer at other times.");
  }
  if (std::ranges::any_of(ranked, lowers_input))
    sentences.emplace_back("For a lower input, the program was analysed again.");
  if (!explanation.estimate.device.bytes.max) {
    sentences.emplace_back(
        "Not all requests are known, so the peaks and the savings are of those that are.");
  }
  return fmt::format("Each peak is recomputed with that change alone. {}",
                     fmt::join(sentences, " "));
}

Table::Row saving_row(const advice::Saving& saving, const Estimate& before,
                      const std::string& heading) {
  const auto advice_of = [](const advice::Step& step) {
    const bool names_place = step.advice.find(place(step.where)) != std::string::npos;
    return step.advice + (names_place ? "" : at_place(step.where));
  };
  Table::Row row{
      {{to_string(saving.peak)},
       {to_string(Bytes(advice::size_of(before.device.bytes) - advice::size_of(saving.peak)))},
       {fits_text(saving.verdict)},
       {saving.steps.size() == 1 ? advice_of(saving.steps.front()) : heading}}};
  for (const advice::Step& step : saving.steps) {
    if (saving.steps.size() > 1) row.details.push_back({advice_of(step)});
  }
  return row;
}

/// `#` is in use, `.` is idle, and `|` is the limit.
std::string bar(Integer bytes, Integer idle, Integer top, Integer limit) {
  const auto cells = [&](Integer size) {
    return static_cast<std::size_t>((size * bar_width + top / 2) / top);
  };
  std::string text(cells(bytes - idle), '#');
  text.resize(cells(bytes), '.');
  if (limit <= top) {
    text.resize(std::max(text.size(), cells(limit)), ' ');
    text.insert(cells(limit), "|");
  }
  return text;
}

Table timeline_table(const advice::Timeline& timeline, Integer limit) {
  const std::vector<advice::Timeline::Column>& columns = timeline.columns;
  const auto height = [](const advice::Timeline::Column& column) { return column.sum().bytes; };
  const Integer peak = timeline.base + height(std::ranges::max(columns, {}, height));
  const Integer top = std::max({peak, limit <= 2 * peak ? limit : 0, Integer{1}});
  Table table{
      {"Total", "After",
       limit <= top ? "In use (#), idle (.) and the limit (|)" : "In use (#) and idle (.)"}};
  std::pair<std::string, std::string> shown;
  const std::size_t stride = (columns.size() + most_moments - 1) / most_moments;
  for (std::size_t first = 0; first < columns.size(); first += stride) {
    const auto part = std::span(columns).subspan(first, std::min(stride, columns.size() - first));
    const advice::Timeline::Column& column = *std::ranges::max_element(part, {}, height);
    const Integer total = timeline.base + height(column);
    const std::pair row(to_string(Bytes(total)), bar(total, column.sum().idle, top, limit));
    if (row == shown) continue;
    shown = row;
    table.rows.push_back(
        {{{row.first}, {place(column.where), Kind::Plain}, {row.second, Kind::Code}}});
  }
  return table;
}

Table curve_table(const advice::Curve& curve, const Target& target) {
  const std::vector<DeviceProfile> devices = devices_to_compare(target.device);
  Table table{{curve.input, "Peak", "Total", "Smallest card that holds it"}};
  const std::size_t stride = (curve.points.size() + 7) / 8;
  for (std::size_t i = 0; i < curve.points.size(); ++i) {
    const advice::Curve::Point& point = curve.points[i];
    if ((i + 1) % stride != 0 && point.value != curve.value) continue;
    const auto card = std::ranges::find_if(devices, [&](const DeviceProfile& device) {
      return fit_of(Bytes(advice::size_of(point.total)) - target.device.context.bytes +
                        device.context.bytes,
                    device) == Fit::Surely;
    });
    table.rows.push_back({{{to_string(point.value)},
                           {to_string(point.peak)},
                           {to_string(point.total)},
                           {card != devices.end() ? card->name : "none"}}});
  }
  return table;
}

}  // namespace

Section comparison_section(const Result& result) {
  if (!result.comparison) return {};
  const advice::Comparison& comparison = *result.comparison;
  const advice::CpuPath& cpu = comparison.cpu;
  Section section{"CPU against GPU", {}};
  if (!comparison.is_comparable()) {
    const bool is_cpu = comparison.shares.empty() || advice::size_of(cpu.compared) == 0;
    section.parts.emplace_back(Text{fmt::format(
        "The {} peak is {}, which cannot be compared. {}", is_cpu ? "host's" : "GPU's",
        to_string(is_cpu ? cpu.peak : comparison.gpu_peak),
        "It takes an upper bound above zero: give the arguments with `--args` and other "
        "inputs with `--set`, and every file; a long run may need `--effort`.")});
    return section;
  }
  if (!cpu.peak.max) section.parts.emplace_back(Text{left_out_text(cpu)});
  section.parts.emplace_back(Text{sides_text(result) + added_text(comparison)});
  section.parts.emplace_back(
      Figure{[&] { return charts::waterfall(comparison, advice::limit_of(result.target)); }, {}});
  Table table{{"Size", "Factor", "Cause"}, 0, {cpu_row(cpu)}};
  for (const advice::Share& share : comparison.shares) table.rows.push_back(share_row(share));
  table.rows.push_back({{{to_string(comparison.gpu_total)}, {}, {"the GPU path"}}});
  section.parts.emplace_back(std::move(table));
  return section;
}

Section savings_section(const Result& result) {
  const advice::Explanation& explanation = *result.explanation;
  const advice::Savings& savings = explanation.savings;
  if (explanation.estimate.device.bytes.max == Bytes()) return {};
  if (savings.ranked.empty())
    return {"What to change", {Text{"No change was found that is known to lower the peak."}}};
  Table table{{"Peak then", "Saves", "Fits", "Change"}, 0, {}, true, savings.together ? 1U : 0U};
  for (const advice::Saving& saving : savings.ranked)
    table.rows.push_back(
        saving_row(saving, explanation.estimate, "hold buffers only while they are needed:"));
  if (savings.together)
    table.rows.push_back(
        saving_row(*savings.together, explanation.estimate, "several of these together:"));
  return {"What to change", {Text{method_text(explanation)}, std::move(table)}};
}

Section timeline_section(const Result& result) {
  const advice::Timeline& timeline = result.explanation->timeline;
  if (timeline.columns.empty()) return {};
  const Bytes limit = advice::limit_of(result.target);
  Section section{"Timeline",
                  {Figure{[&timeline, limit] { return charts::timeline(timeline, limit); },
                          timeline_table(timeline, limit.count())}}};
  if (!result.explanation->estimate.device.bytes.exact())
    section.parts.emplace_back(
        Text{"The peak is not exact. This is one run: where paths part, the one that takes more."});
  return section;
}

Section curves_section(const Result& result) {
  Section section{"The total against an input", {}};
  for (const advice::Curve& curve : result.explanation->curves)
    section.parts.emplace_back(Figure{[&] { return charts::curve(curve, result.target); },
                                      curve_table(curve, result.target)});
  return section;
}

}  // namespace vramfit::page
