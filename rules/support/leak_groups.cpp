#include "rules/support/leak_groups.h"

#include <fmt/format.h>

#include <map>

#include "analyzer/estimate/card/allocator.h"
#include "analyzer/estimate/verdict.h"
#include "analyzer/support/lists.h"
#include "rules/support/phrases.h"

namespace vramfit {
namespace {

/// A site that was seen to lose one buffer is taken to lose all that it never releases.
std::map<SiteId, SiteId> losing_sites(const RuleInput& in) {
  std::map<SiteId, SiteId> sites;
  for (const Leftover& leftover : in.lifetimes.leftovers) {
    const Allocation& request = in.footprint.allocations[leftover.id];
    if (request.ownership.lost_at) sites.try_emplace(request.site, *request.ownership.lost_at);
  }
  return sites;
}

using LeakGroups = std::map<Location, LeakGroup>;

LeakGroup& add(LeakGroups& groups, const Footprint& footprint, const Leftover& leftover,
               Range count) {
  const Allocation& request = footprint.allocations[leftover.id];
  const LeakGroup empty{
      .site = request.site, .space = request.space, .api = request.api, .family = request.family};
  LeakGroup& group = groups.try_emplace(footprint.sites[request.site].where, empty).first->second;
  const Range each = intersect(request.bytes.range(), {0, unbounded});
  group.titles.insert(footprint.sites[request.site].title());
  group.count = group.count + count;
  group.each = {std::min(group.each.low, each.low), std::max(group.each.high, each.high)};
  group.bytes = group.bytes + each * count;
  group.conditional = group.conditional || leftover.conditional;
  if (leftover.loop) group.loop = leftover.loop;
  if (leftover.open_end) group.open_end = leftover.open_end;
  return group;
}

}  // namespace

std::vector<LeakGroup> lost_groups(const RuleInput& in) {
  const std::map<SiteId, SiteId> losing = losing_sites(in);
  LeakGroups groups;
  for (const Leftover& leftover : in.lifetimes.leftovers) {
    const Allocation& request = in.footprint.allocations[leftover.id];
    const auto found = losing.find(request.site);
    const bool stays = request.ownership.lost_at || leftover.loop || !leftover.may_be_released;
    if (found != losing.end() && stays)
      add(groups, in.footprint, leftover, leftover.count).lost_at = found->second;
  }
  return values_in(groups);
}

std::vector<LeakGroup> kept_groups(const RuleInput& in) {
  const std::map<SiteId, SiteId> losing = losing_sites(in);
  LeakGroups groups;
  for (const Leftover& leftover : in.lifetimes.leftovers) {
    const Allocation& request = in.footprint.allocations[leftover.id];
    const bool is_counted = leftover.count.low > 0 || leftover.count.high < INT32_MAX / 2;
    if (request.space == Space::Host) continue;
    if (!leftover.loop || losing.contains(request.site) || !(leftover.open_end || is_counted))
      continue;
    // A condition may be a cache's miss, and a cache holds no more buffers than it has keys.
    Range count = leftover.count;
    if (leftover.conditional) count.high = std::min(count.high, request.ownership.keys);
    if (count.high > 0) add(groups, in.footprint, leftover, count);
  }
  return values_in(groups);
}

std::string subject(const LeakGroup& group, const Footprint& footprint) {
  constexpr std::size_t most_owners = 4;
  Site site = footprint.sites[group.site];
  if (group.titles.size() == 1) return subject(site, footprint);
  std::vector<std::string> owners(group.titles.begin(), group.titles.end());
  std::erase(owners, "");
  site.owner.clear();
  return fmt::format("{} (as `{}`{})", subject(site, footprint),
                     fmt::join(at_most(most_owners, owners), "`, `"),
                     owners.size() > most_owners ? " and more" : "");
}

std::string size_of_each(const LeakGroup& group) {
  if (group.each.high == 0) return "a handle";
  if (group.each.single()) return to_string(Bytes(group.each.low));
  if (group.each.high > UINT32_MAX && group.each.low < group.each.high / 1024) return "a buffer";
  return "up to " + to_string(Bytes(group.each.high));
}

std::vector<std::string> filling_notes(const RuleInput& in, const LeakGroup& group) {
  if (group.space == Space::Pinned || is_driver_object(group.family) || group.each.low <= 0)
    return {};
  const DeviceProfile& device = in.target.device;
  const Integer room = (capacity(device) - device.context.bytes).count();
  const auto fitting = [&](Integer bytes) {
    return to_string(room / allocator::held_for(bytes, device.granularity).high.number());
  };
  const std::string most = fitting(group.each.low);
  const std::string least = fitting(group.each.high);
  return {fmt::format("the card is full after {} such allocations",
                      least == most ? most : least + " to " + most),
          memory_note(device)};
}

std::string_view release_call(Family family) {
  static const std::map<Family, std::string_view> calls{
      {Family::Array, "cudaFreeArray"},
      {Family::PinnedHost, "cudaFreeHost"},
      {Family::Registered, "cudaHostUnregister"},
      {Family::Mipmap, "cudaFreeMipmappedArray"},
      {Family::Physical, "cuMemRelease"},
      {Family::Stream, "cudaStreamDestroy"},
      {Family::Graph, "cudaGraphExecDestroy"},
      {Family::Context, "cuCtxDestroy"},
      {Family::Texture, "cudaDestroyTextureObject"},
      {Family::Handle, ""},
      {Family::Malloc, "free"},
      {Family::New, "delete"}};
  return calls.contains(family) ? calls.at(family) : "cudaFree";
}

std::string_view release_call(Family family, Api api, const Site& site) {
  if (api == Api::Cuda) return release_call(family);
  if (api == Api::Fortran) return "deallocate";
  return site.call == "clSVMAlloc" ? "clSVMFree" : "clReleaseMemObject";
}

std::string release_text(std::string_view call) {
  return call.empty() ? "the library's destroy call" : fmt::format("`{}`", call);
}

}  // namespace vramfit
