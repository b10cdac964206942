#include "report/result/summary.h"

#include <algorithm>
#include <map>

#include "analyzer/advice/schedule.h"
#include "analyzer/estimate/live.h"
#include "report/text/labels.h"

namespace vramfit {
namespace {

ByteBounds hull(const ByteBounds& left, const ByteBounds& right) {
  return {std::min(left.min, right.min),
          left.max && right.max ? std::max(left.max, right.max) : std::nullopt};
}

/// The outermost call on the way to a request lies in `main`, or in the entry.
Location home_of(const Footprint& footprint) {
  const auto has_path = [](const Site& site) { return !site.path.empty(); };
  const auto site = std::ranges::find_if(footprint.sites, has_path);
  return site == footprint.sites.end() ? Location{} : site->path.back().where;
}

std::vector<SiteSummary> sites_of(const Result& result) {
  const Footprint& footprint = result.footprint;
  std::vector<SiteSummary> sites;
  std::map<advice::PlaceKey, std::size_t> rows;
  const auto row = [&](const Site& site, Space space) -> SiteSummary& {
    // By name and not by owner, as released results have them.
    const auto [found, is_new] =
        rows.try_emplace({site.where, site.name, site.size_text, space}, sites.size());
    return is_new ? sites.emplace_back(summary_of(site, space)) : sites[found->second];
  };
  for (const AllocationId id : trace_lifetimes(footprint).requests) {
    const Allocation& request = footprint.allocations.at(id);
    const ByteBounds bytes = reported(request.bytes.range(), true);
    SiteSummary& site = row(footprint.sites.at(request.site), request.space);
    site.request = hull(site.request.value_or(bytes), bytes);
  }
  for (const Buffer& buffer : result.estimate.live) {
    std::optional<ByteBounds>& at_peak = row(footprint.sites.at(buffer.site), buffer.space).at_peak;
    at_peak = at_peak.value_or(ByteBounds()) + buffer.bytes;
  }
  for (const SizeFormula& size : result.formulas.sizes) {
    SiteSummary& site = row(size.site, size.space);
    if (site.formula.empty()) site.formula = size.bytes;
  }
  return sites;
}

}  // namespace

SiteSummary summary_of(const Site& site, Space space) {
  SiteSummary summary{.name = site.name,
                      .call = site.call,
                      .space = std::string(to_string(space)),
                      .size = site.size_text,
                      .where = site.where,
                      .owner = site.owner};
  const auto own = std::ranges::find(site.path, site.where, &Frame::where);
  if (own == site.path.end()) return summary;
  summary.function = own->function;
  for (const Frame& frame : std::span(own + 1, site.path.end()))
    summary.callers.push_back(frame.function);
  return summary;
}

ProgramSummary summary_of(const Result& result) {
  ProgramSummary program{.name = result.name,
                         .scenario = result.scenario,
                         .device = result.target.device.name,
                         .memory = result.target.device.memory,
                         .verdict = result.estimate.verdict,
                         .defaults = result.formulas.defaults,
                         .failure = result.failure,
                         .home = home_of(result.footprint),
                         .total = result.estimate.total,
                         .inputs = result.formulas.inputs,
                         .sites = sites_of(result),
                         .findings = result.findings,
                         .suppressed = result.suppressed,
                         .is_file_check = result.is_file_check};
  for (std::size_t i = 0; i < peak_kinds.size(); ++i)
    program.peaks[i] = {(result.estimate.*peak_kinds[i].second).bytes, result.formulas.peaks[i]};
  return program;
}

const InputSummary* same_input(const InputSummary& input, const ProgramSummary& program) {
  const std::vector<InputSummary>& inputs = program.inputs;
  const auto named = std::ranges::find(inputs, input.name, &InputSummary::name);
  if (named != inputs.end()) return &*named;
  if (std::ranges::count(inputs, input.origin, &InputSummary::origin) != 1) return nullptr;
  return &*std::ranges::find(inputs, input.origin, &InputSummary::origin);
}

std::string title_of(const ProgramSummary& program) {
  return title_of(program.name, program.scenario);
}

}  // namespace vramfit
