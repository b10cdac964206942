#include "rules/support/leak_groups.h"

#include <fmt/format.h>

#include <map>

#include "analyzer/estimate/allocator.h"
#include "analyzer/estimate/verdict.h"
#include "rules/support/phrases.h"

namespace vramfit {
namespace {

/// A site that was seen to lose one block is taken to lose all that it never releases.
std::map<SiteId, SiteId> losing_sites(const RuleInput& in) {
  std::map<SiteId, SiteId> sites;
  for (const Leftover& leftover : in.lifetimes.leftovers) {
    const Allocation& request = in.footprint.allocations[leftover.id];
    if (request.custody.lost_at) sites.try_emplace(request.site, *request.custody.lost_at);
  }
  return sites;
}

class Piles {
 public:
  explicit Piles(const Footprint& footprint) : footprint_(footprint) {}

  Pile& add(const Leftover& leftover, Range count) {
    const Allocation& request = footprint_.allocations[leftover.id];
    Pile& pile =
        piles_
            .try_emplace(footprint_.sites[request.site].where,
                         Pile{.site = request.site, .space = request.space, .api = request.api})
            .first->second;
    const Range each = intersect(request.bytes.range(), {0, unbounded});
    pile.count = pile.count + count;
    pile.each = {std::min(pile.each.low, each.low), std::max(pile.each.high, each.high)};
    pile.bytes = pile.bytes + each * count;
    pile.conditional = pile.conditional || leftover.conditional;
    if (leftover.loop) pile.loop = leftover.loop;
    if (leftover.open_end) pile.open_end = leftover.open_end;
    return pile;
  }

  [[nodiscard]] std::vector<Pile> list() const {
    std::vector<Pile> piles;
    piles.reserve(piles_.size());
    for (const auto& [where, pile] : piles_) piles.push_back(pile);
    return piles;
  }

 private:
  const Footprint& footprint_;
  std::map<Location, Pile> piles_;
};

}  // namespace

std::vector<Pile> lost_piles(const RuleInput& in) {
  const std::map<SiteId, SiteId> losing = losing_sites(in);
  Piles piles(in.footprint);
  for (const Leftover& leftover : in.lifetimes.leftovers) {
    const Allocation& request = in.footprint.allocations[leftover.id];
    const auto found = losing.find(request.site);
    const bool stays = request.custody.lost_at || leftover.loop || !leftover.may_be_released;
    if (found != losing.end() && stays) piles.add(leftover, leftover.count).lost_at = found->second;
  }
  return piles.list();
}

std::vector<Pile> kept_piles(const RuleInput& in) {
  const std::map<SiteId, SiteId> losing = losing_sites(in);
  Piles piles(in.footprint);
  for (const Leftover& leftover : in.lifetimes.leftovers) {
    const Allocation& request = in.footprint.allocations[leftover.id];
    const bool is_counted = leftover.count.low > 0 || leftover.count.high < INT32_MAX / 2;
    if (request.space == Space::Host) continue;
    if (!leftover.loop || losing.contains(request.site) || !(leftover.open_end || is_counted))
      continue;
    // A condition may be a cache's miss, and a cache holds no more blocks than it has keys.
    Range count = leftover.count;
    if (leftover.conditional) count.high = std::min(count.high, request.custody.keys);
    if (count.high > 0) piles.add(leftover, count);
  }
  return piles.list();
}

std::string size_of_each(const Pile& pile) {
  if (pile.each.single()) return to_string(Bytes(pile.each.low));
  if (pile.each.high > UINT32_MAX && pile.each.low < pile.each.high / 1024) return "a block";
  return "up to " + to_string(Bytes(pile.each.high));
}

std::vector<std::string> filling_notes(const RuleInput& in, const Pile& pile) {
  if (pile.space == Space::Pinned || pile.each.low <= 0) return {};
  const DeviceProfile& device = in.target.device;
  const Integer room = (capacity(device) - device.context.bytes).count();
  const auto blocks = [&](Integer bytes) {
    return to_string(room / allocator::held_for(bytes, device.granularity).high.number());
  };
  const std::string most = blocks(pile.each.low);
  const std::string least = blocks(pile.each.high);
  return {fmt::format("the card is full after {} such blocks",
                      least == most ? most : least + " to " + most),
          memory_note(device)};
}

std::string_view release_call(Family family) {
  switch (family) {
    case Family::Array:
      return "`cudaFreeArray`";
    case Family::PinnedHost:
      return "`cudaFreeHost`";
    case Family::Registered:
      return "`cudaHostUnregister`";
    case Family::Handle:
      return "the library's destroy call";
    case Family::Malloc:
      return "`free`";
    case Family::New:
      return "`delete`";
    default:
      return "`cudaFree`";
  }
}

std::string_view release_call(Family family, Api api, const Site& site) {
  if (api == Api::Cuda) return release_call(family);
  if (api == Api::Fortran) return "`deallocate`";
  return site.call == "clSVMAlloc" ? "`clSVMFree`" : "`clReleaseMemObject`";
}

}  // namespace vramfit
