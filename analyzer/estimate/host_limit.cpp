#include "analyzer/estimate/host_limit.h"

#include <algorithm>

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

}  // namespace vramfit
