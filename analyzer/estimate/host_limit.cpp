#include "analyzer/estimate/host_limit.h"

#include <algorithm>

#include "analyzer/estimate/verdict.h"
#include "analyzer/footprint/event_walk.h"

namespace vramfit {
namespace {

void drop_gpu_events(Events& events, const Footprint& footprint) {
  std::erase_if(events, [&](const Event& event) {
    const auto* allocate = std::get_if<Allocate>(&event);
    return allocate != nullptr ? footprint.allocations[allocate->id].space != Space::Host
                               : std::holds_alternative<Reset>(event);
  });
  for (Event& event : events)
    for_each_body(event, [&](Events& body) { drop_gpu_events(body, footprint); });
}

}  // namespace

std::optional<Estimate> estimate_host(const Footprint& footprint, const Target& target) {
  if (!target.host_memory ||
      std::ranges::count(footprint.allocations, Space::Host, &Allocation::space) == 0)
    return std::nullopt;
  Footprint host = footprint;
  drop_gpu_events(host.events, footprint);
  for (Allocation& request : host.allocations) request.space = Space::Device;
  return estimate(host, {target.device});
}

void apply_host_limit(const Footprint& footprint, const Target& target, Estimate& estimate) {
  const std::optional<Estimate> host = estimate_host(footprint, target);
  if (!host) return;
  const ByteBounds& peak = host->device.bytes;
  if (peak.min > *target.host_memory) estimate.verdict = Verdict::Exceeds;
  if (estimate.verdict == Verdict::Exceeds || (peak.max && *peak.max <= *target.host_memory))
    return;
  Uncertainties all(estimate.uncertainties.begin(), estimate.uncertainties.end());
  all.insert(host->uncertainties.begin(), host->uncertainties.end());
  estimate.uncertainties.assign(all.begin(), all.end());
  const bool inputs_decide = std::ranges::all_of(
      host->uncertainties, [&](const Uncertainty& each) { return is_input(each, footprint); });
  estimate.verdict =
      inputs_decide && estimate.verdict != Verdict::Unknown ? Verdict::Depends : Verdict::Unknown;
}

}  // namespace vramfit
