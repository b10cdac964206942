#include "report/page/page.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/advice/explanation.h"
#include "analyzer/footprint/element.h"
#include "analyzer/support/lists.h"
#include "report/text/labels.h"
#include "report/text/text_layout.h"

namespace vramfit::page {
namespace {

using Kind = Text::Kind;

constexpr std::size_t most_buffers = 30;
constexpr std::size_t most_findings = 50;
constexpr std::size_t most_related = 8;
constexpr std::size_t most_calls = 6;
constexpr std::size_t widest_source = 160;

List summary_of(const Result& result) {
  if (!result.failure.empty()) return {{result.failure}};
  List lines{
      {"Peak as requested: " + peaks_text(peaks_of(result.estimate), peak_kinds.size()) + "."}};
  const auto& explanation = result.explanation;
  if (!explanation) return lines;
  if (!explanation->inputs.empty()) {
    const ByteBounds& total = explanation->estimate.total;
    lines.push_back(
        {fmt::format("The inputs were left open, so what follows is for {}{}.", explanation->inputs,
                     advice::size_of(total) > 0 ? ": a total of " + to_string(total) : "")});
  }
  const advice::Savings& savings = explanation->savings;
  if (explanation->estimate.verdict == Verdict::Fits || savings.ranked.empty()) return lines;
  const auto fitting = std::ranges::count(savings.ranked, Verdict::Fits, &advice::Saving::verdict);
  if (fitting > 0) {
    lines.push_back({fitting == 1
                         ? std::string("One of the changes below makes it fit.")
                         : fmt::format("Any one of {} changes below makes it fit.", fitting)});
  } else if (savings.together && savings.together->verdict == Verdict::Fits) {
    lines.push_back({"No single change below makes it fit, but several together do."});
  } else {
    lines.push_back({"The changes below lower the peak, but are not shown to make it fit."});
  }
  return lines;
}

void add_source(const Location& where, const TextStyle& style, Table::Row& row) {
  const auto line = style.source_line && where.line > 0 ? style.source_line(where) : std::nullopt;
  const std::size_t start = line ? line->find_first_not_of(" \t") : std::string::npos;
  if (start != std::string::npos)
    row.details.push_back({shortened(line->substr(start), widest_source), Kind::Code});
}

std::string calls_to(const Site& site) {
  std::vector<std::string> calls;
  for (std::size_t i = 1; i < site.path.size() && calls.size() < most_calls; ++i)
    calls.push_back(fmt::format("`{}` at {}", site.path[i].function, place(site.path[i].where)));
  return fmt::format("in `{}`{}{}{}", site.path.front().function,
                     calls.empty() ? "" : ", called from ", fmt::join(calls, ", from "),
                     site.path.size() > most_calls + 1 ? ", and further out" : "");
}

std::string size_text(const advice::Holding& holding, const Formulas& formulas) {
  const Site& site = holding.site;
  std::vector<std::string> parts;
  const auto is_own = [&](const SizeFormula& each) {
    return each.site.where == site.where && each.site.title() == site.title();
  };
  if (!holding.growth.formula.empty()) {
    parts.push_back(fmt::format("`{}` bytes", holding.growth.formula));
  } else if (std::ranges::count_if(formulas.sizes, is_own) == 1) {
    parts.push_back(fmt::format("`{}` bytes{}", std::ranges::find_if(formulas.sizes, is_own)->bytes,
                                holding.count() > 1 ? " each" : ""));
  }
  if (!site.size_text.empty()) parts.push_back(fmt::format("written `{}`", site.size_text));
  if (site.element) parts.push_back(fmt::format("in elements of `{}`", site.element->name));
  return parts.empty() ? "" : fmt::format("size: {}", fmt::join(parts, ", "));
}

std::string uses_text(const advice::Holding& holding) {
  if (holding.buffer.space != Space::Device) return "";
  if (holding.is_open)
    return "may be in use at any time, since its address is not followed everywhere";
  if (!holding.first_use) return "never used";
  const std::string first = place(holding.first_use->where);
  const std::string last = place(holding.last_use->where);
  if (first == last)
    return (holding.last_is_loop ? "used in the loop at " : "first and last used at ") + first;
  return fmt::format("used from {}{} to {}{}", holding.first_is_loop ? "the loop at " : "", first,
                     holding.last_is_loop ? "the end of the loop at " : "", last);
}

Table::Row holding_row(const advice::Holding& holding, const Result& result,
                       const TextStyle& style) {
  const Site& site = holding.site;
  Table::Row row{{{to_string(holding.buffer.bytes)},
                  {holding.name() + count_text(holding.buffer)},
                  {place(site.where), Kind::Plain}}};
  add_source(site.where, style, row);
  for (const std::string& line : {size_text(holding, result.formulas),
                                  site.path.empty() ? "" : calls_to(site), uses_text(holding)}) {
    if (!line.empty()) row.details.push_back({line});
  }
  return row;
}

Section peak_section(const Result& result, const TextStyle& style) {
  const advice::Explanation& explanation = *result.explanation;
  const Estimate& estimate = explanation.estimate;
  if (estimate.overheads.empty()) return {};
  const std::vector<advice::Holding>& holdings = explanation.holdings;
  Table table{{"Size", "Buffer", "Place"}};
  ByteBounds rest;
  for (std::size_t i = 0; i < holdings.size(); ++i) {
    if (i < most_buffers) table.rows.push_back(holding_row(holdings[i], result, style));
    if (i >= most_buffers) rest = rest + holdings[i].buffer.bytes;
  }
  const auto add = [&](const ByteBounds& bytes, std::string what) {
    table.rows.push_back({{{to_string(bytes)}, {std::move(what), Kind::Plain}, {}}});
  };
  if (holdings.size() > most_buffers)
    add(rest, fmt::format("[{} more buffers]", holdings.size() - most_buffers));
  for (const Overhead& overhead : estimate.overheads)
    add(overhead.bytes, overhead_text(overhead.kind, result.target.device));
  add(estimate.total, "total");
  table.is_sortable = true;
  table.sums = table.rows.size() - std::min(holdings.size(), most_buffers);
  return {result.target.gpus > 1 ? fmt::format("Live at the peak, on GPU {}", estimate.gpu)
                                 : "Live at the peak",
          {std::move(table)}};
}

Section findings_section(const Result& result, const TextStyle& style) {
  if (result.findings.empty()) return {};
  Table table{{"Kind", "Finding"}, SIZE_MAX, {}, true};
  for (const Finding& finding : at_most(most_findings, result.findings)) {
    const std::string where = finding.where.file.empty() ? "" : place(finding.where) + ": ";
    Table::Row row{{{std::string(to_string(finding.severity))},
                    {fmt::format("{}{} [{}]", where, finding.message, finding.rule)}}};
    add_source(finding.where, style, row);
    if (!finding.label.empty()) row.details.push_back({finding.label});
    // Other sections say the same at length.
    const bool is_shown = finding.about_peak || rule_named(finding.rule).needs_cpu_path;
    for (const Related& related : at_most(is_shown ? 0 : most_related, finding.related))
      row.details.push_back({fmt::format("{} at {}", related.message, place(related.where))});
    for (const std::string& note : finding.notes) row.details.push_back({note});
    if (!finding.help.empty()) row.details.push_back({"help: " + finding.help});
    if (!finding.fix.edits.empty()) row.details.push_back({"fix: " + finding.fix.description});
    table.rows.push_back(std::move(row));
  }
  Section section{"Findings", {std::move(table)}};
  if (result.findings.size() > most_findings)
    section.parts.emplace_back(Text{
        fmt::format("`vramfit check` lists {} more.", result.findings.size() - most_findings)});
  return section;
}

Section formulas_section(const Result& result) {
  Table table{{"", ""}, SIZE_MAX};
  for (const auto& [label, line] : formula_lines(result.formulas))
    table.rows.push_back(
        {{{label}, {line, label.ends_with(" bytes") ? Kind::Code : Kind::Message}}});
  return table.rows.empty() ? Section() : Section{"Formulas and inputs", {std::move(table)}};
}

Section cards_section(const Result& result) {
  Table table{{"Card", "Memory", "Needs", "Fits"}, 1, {}, true};
  for (const advice::CardFit& card : result.explanation->cards) {
    table.rows.push_back({{{card.device.name, Kind::Plain},
                           {to_string(card.device.memory.bytes)},
                           {to_string(card.total)},
                           {fits_text(card.verdict)}}});
  }
  return {"Cards",
          {Text{"Each card is given the requests that the program makes on the target. To let a "
                "card's own properties steer the program, name it with `--device`."},
           std::move(table)}};
}

Section measurements_section(const Result& result) {
  if (!result.verification) return {};
  const Verification& verification = *result.verification;
  Table table{{"Of", "Predicted", "Measured"}, SIZE_MAX};
  for (const Verification::Row& row : verification.rows)
    table.rows.push_back({{{row.what}, {to_string(row.predicted)}, {to_string(row.measured)}}});
  Section section{
      "Measured on a GPU",
      {Text{fmt::format("A {} on {} {} with the prediction.", to_string(verification.method),
                        verification.gpu, verification.agrees ? "agrees" : "does not agree"),
            Kind::Plain},
       std::move(table)}};
  for (const std::string& note : verification.notes) section.parts.emplace_back(Text{note});
  return section;
}

Section assumptions_section(const Result& result) {
  const DeviceProfile& device = result.target.device;
  List lines{{"Every request succeeds, and the program has the card to itself."},
             {fmt::format("{} has {} ({}), and a context takes {} of it ({}).", device.name,
                          to_string(device.memory.bytes), to_string(device.memory.origin),
                          to_string(device.context.bytes), to_string(device.context.origin)),
              Kind::Plain}};
  const auto has_parts = [](const advice::Holding& each) { return !each.parts.empty(); };
  if (std::ranges::any_of(result.explanation->holdings, has_parts)) {
    lines.push_back(
        {"A part reaches to the next one, and work stays inside the parts that it is "
         "given."});
  }
  for (const std::string& assumption : result.footprint.assumptions) lines.push_back({assumption});
  return {"Assumptions", {std::move(lines)}};
}

}  // namespace

std::string fits_text(Verdict verdict) {
  return verdict == Verdict::Fits ? "yes" : verdict == Verdict::Exceeds ? "no" : "not shown";
}

Page page_of(const Result& result, const TextStyle& style) {
  Page page{title_of(result.name, result.scenario),
            result.estimate.verdict,
            result.failure.empty() ? fmt::format("{}: total {} of {}", verdict_text(result),
                                                 to_string(result.estimate.total),
                                                 to_string(result.target.device.memory.bytes))
                                   : "could not be analysed",
            summary_of(result),
            {}};
  if (!result.explanation) {
    page.sections = {findings_section(result, style)};
  } else {
    // The comparison leads where it was asked for.
    const bool has_cpu_path = result.comparison && !result.comparison->cpu.name.empty();
    page.sections = {has_cpu_path ? comparison_section(result) : Section(),
                     trees_section(result),
                     savings_section(result),
                     arenas_section(result),
                     has_cpu_path ? Section() : comparison_section(result),
                     timeline_section(result),
                     peak_section(result, style),
                     findings_section(result, style),
                     curves_section(result),
                     formulas_section(result),
                     cards_section(result),
                     measurements_section(result),
                     assumptions_section(result)};
  }
  std::erase_if(page.sections, [](const Section& section) { return section.parts.empty(); });
  return page;
}

}  // namespace vramfit::page
