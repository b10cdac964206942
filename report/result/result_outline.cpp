#include "report/result/result_outline.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analyzer/estimate/live.h"
#include "report/text/labels.h"

namespace vramfit {
namespace {

ByteBounds hull(const ByteBounds& left, const ByteBounds& right) {
  return {std::min(left.min, right.min),
          left.max && right.max ? std::max(left.max, right.max) : std::nullopt};
}

class SiteList {
 public:
  /// Groups as the rows of what is live at the peak do.
  SiteOutline& row(const Site& site, Space space) {
    const auto [found, is_new] =
        rows_.try_emplace({site.where, site.name, site.size_text, space}, sites_.size());
    return is_new ? sites_.emplace_back(outline_of(site, space)) : sites_[found->second];
  }

  std::vector<SiteOutline> take() && { return std::move(sites_); }

 private:
  std::map<std::tuple<Location, std::string, std::string, Space>, std::size_t> rows_;
  std::vector<SiteOutline> sites_;
};

/// The outermost call on the way to a request lies in `main`, or in the entry.
Location home_of(const Footprint& footprint) {
  const auto has_path = [](const Site& site) { return !site.path.empty(); };
  const auto site = std::ranges::find_if(footprint.sites, has_path);
  return site == footprint.sites.end() ? Location{} : site->path.back().where;
}

std::vector<SiteOutline> sites_of(const Result& result) {
  const Footprint& footprint = result.footprint;
  SiteList list;
  for (const AllocationId id : trace_lifetimes(footprint).requests) {
    const Allocation& request = footprint.allocations.at(id);
    const ByteBounds bytes = reported(request.bytes.range(), true);
    SiteOutline& site = list.row(footprint.sites.at(request.site), request.space);
    site.request = hull(site.request.value_or(bytes), bytes);
  }
  for (const Buffer& buffer : result.estimate.live)
    list.row(footprint.sites.at(buffer.site), buffer.space).at_peak = buffer.bytes;
  for (const SizeFormula& size : result.formulas.sizes) {
    SiteOutline& site = list.row(size.site, size.space);
    if (site.formula.empty()) site.formula = size.bytes;
  }
  return std::move(list).take();
}

}  // namespace

SiteOutline outline_of(const Site& site, Space space) {
  SiteOutline outline{.name = site.name,
                      .call = site.call,
                      .space = std::string(to_string(space)),
                      .size = site.size_text,
                      .where = site.where};
  const auto own = std::ranges::find(site.path, site.where, &Frame::where);
  if (own == site.path.end()) return outline;
  outline.function = own->function;
  for (const Frame& frame : std::span(own + 1, site.path.end()))
    outline.callers.push_back(frame.function);
  return outline;
}

ProgramOutline outline_of(const Result& result) {
  ProgramOutline program{.name = result.name,
                         .scenario = result.scenario,
                         .device = result.target.device.name,
                         .memory = result.target.device.memory.bytes,
                         .verdict = result.estimate.verdict,
                         .failure = result.failure,
                         .home = home_of(result.footprint),
                         .total = result.estimate.total,
                         .inputs = result.formulas.inputs,
                         .sites = sites_of(result),
                         .findings = result.findings,
                         .suppressed = result.suppressed.size()};
  const std::optional<DefaultRun>& defaults = result.formulas.defaults;
  if (defaults) program.default_verdict = defaults->verdict;
  for (std::size_t i = 0; i < peak_kinds.size(); ++i) {
    program.peaks[i] = {(result.estimate.*peak_kinds[i].second).bytes,
                        read_formula(result.formulas.peaks[i], program.inputs),
                        defaults ? std::optional(defaults->peaks[i]) : std::nullopt};
  }
  return program;
}

const InputSummary* same_input(const InputSummary& input, const ProgramOutline& program) {
  const std::vector<InputSummary>& inputs = program.inputs;
  const auto named = std::ranges::find(inputs, input.name, &InputSummary::name);
  if (named != inputs.end()) return &*named;
  if (std::ranges::count(inputs, input.origin, &InputSummary::origin) != 1) return nullptr;
  return &*std::ranges::find(inputs, input.origin, &InputSummary::origin);
}

std::string title_of(const ProgramOutline& program) {
  return title_of(program.name, program.scenario);
}

}  // namespace vramfit
