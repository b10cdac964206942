#include "analyzer/advice/holdings.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "analyzer/advice/footprint_edits.h"
#include "analyzer/estimate/live.h"
#include "analyzer/support/lists.h"

namespace vramfit::advice {
namespace {

constexpr unsigned most_omissions = 8;

using HostBuffers = std::multimap<AllocationId, std::uint32_t>;

HostBuffers host_buffers_of(const Footprint& footprint) {
  HostBuffers buffers;
  if (!footprint.activity) return buffers;
  for (const Transfer& each : footprint.activity->transfers)
    buffers.emplace(each.block, each.host_buffer);
  return buffers;
}

std::set<std::uint32_t> copied_with(std::span<const AllocationId> ids, const HostBuffers& all) {
  std::set<std::uint32_t> found;
  for (const AllocationId id : ids) {
    for (auto [each, end] = all.equal_range(id); each != end; ++each) found.insert(each->second);
  }
  return found;
}

/// The allocations of a buffer that are live together are taken to be carved alike.
void add_parts(const Schedule& schedule, std::span<const AllocationId> ids, Holding& holding) {
  const auto frame_of = [&](const std::optional<UseMark>& use) -> std::optional<Frame> {
    if (!use) return std::nullopt;
    const Site& site = schedule.footprint().sites[use->site];
    return site.path.empty() ? Frame{site.where, site.call} : site.path.front();
  };
  for (const AllocationId id : ids) {
    if (size_of(schedule.request(id).bytes) * holding.count() != holding.bytes()) continue;
    const std::vector<Slice> slices = slices_of(schedule, id, &Expr::constant);
    const std::vector<SliceUses> uses =
        ids.size() == 1 ? uses_of(schedule, id, slices) : std::vector<SliceUses>(slices.size());
    for (std::size_t i = 0; i < slices.size(); ++i) {
      holding.parts.push_back({slices[i].name, size_of(slices[i].bytes) * holding.count(),
                               slices[i].spans.size(), uses[i].are_known, frame_of(uses[i].first),
                               frame_of(uses[i].last)});
    }
    if (!holding.parts.empty()) break;
  }
  sort_stably(holding.parts, std::greater(), &ArenaPart::bytes);
}

void add_exchanges(const Schedule& schedule, std::span<const AllocationId> ids, Holding& holding) {
  if (!schedule.footprint().activity) return;
  for (const Exchange& each : schedule.footprint().activity->exchanges) {
    for (const auto& [own, other] : {std::pair(each.one, each.other), {each.other, each.one}}) {
      if (std::ranges::binary_search(ids, own) && other < schedule.footprint().allocations.size())
        holding.exchanges.emplace(key_of(schedule.site(other), schedule.request(other).space),
                                  each.kind);
    }
  }
}

void add_calls(const Footprint& footprint, Holding& holding) {
  Integer rest = holding.bytes();
  for (const auto& [site, bytes] : holding.buffer.by_calls) {
    holding.by_calls.emplace_back(footprint.sites[site], size_of(bytes));
    rest -= size_of(bytes);
  }
  if (rest != 0) holding.by_calls.clear();
}

Holding holding_of(const Schedule& schedule, const Buffer& buffer,
                   const HostBuffers& host_buffers) {
  const Footprint& footprint = schedule.footprint();
  Holding holding{footprint.sites[buffer.site], buffer};
  Integer requested = 0;
  Integer padding = 0;
  UseMark first{never};
  UseMark last;
  const std::span<const AllocationId> ids = schedule.allocations_of(buffer);
  for (const AllocationId id : ids) {
    const Allocation& request = schedule.request(id);
    const AllocationUses& uses = schedule.uses(id);
    requested += size_of(request.bytes);
    padding += size_of(request.padding);
    holding.is_reserve =
        holding.is_reserve || request.reserve != Reserve::None || is_driver_object(request.family);
    holding.is_unasked = holding.is_unasked || request.reserve != Reserve::None;
    holding.is_open = holding.is_open || uses.is_open;
    holding.reaches_own_kernel = holding.reaches_own_kernel || uses.reaches_own_kernel;
    if (uses.first && uses.first->moment < first.moment) first = *uses.first;
    if (uses.last && uses.last->moment > last.moment) last = *uses.last;
  }
  if (requested > 0)
    holding.pitch_bytes =
        saturating_product(std::min(padding, requested), holding.bytes()) / requested;
  if (first.moment != never) {
    holding.first_use = footprint.sites[first.site];
    holding.last_use = footprint.sites[last.site];
    holding.first_is_loop = first.is_loop;
    holding.last_is_loop = last.is_loop;
  }
  std::set<SiteId> sites;
  for (const std::uint32_t index : copied_with(ids, host_buffers))
    sites.insert(footprint.activity->host_buffers[index].site);
  for (const SiteId site : sites) holding.copied_with.push_back(footprint.sites[site]);
  add_parts(schedule, ids, holding);
  add_exchanges(schedule, ids, holding);
  add_calls(footprint, holding);
  return holding;
}

/// Drops the allocations that are live at no time in the focus.
std::vector<Edit> outside_focus(const Schedule& schedule) {
  std::vector<Edit> edits;
  const auto& activity = schedule.footprint().activity;
  if (!activity || activity->focus.empty()) return edits;
  for (const AllocationId id : schedule.allocations()) {
    const auto overlaps = [&](const Period& call) {
      return schedule.request(id).moment < call.end && schedule.life(id).released > call.begin;
    };
    if (std::ranges::none_of(activity->focus, overlaps)) edits.push_back({Edit::Kind::Drop, id});
  }
  return edits;
}

/// The reset of a GPU leaves the host's heap as it is.
void drop_resets(Events& events) {
  std::erase_if(events, [](const Event& event) { return std::holds_alternative<Reset>(event); });
  for (Event& event : events) for_each_body(event, drop_resets);
}

/// A bound that is only the range of a length's type says nothing, and would hide all the rest.
bool has_telling_bound(const Schedule& schedule, const Holding& holding) {
  constexpr Integer widest_spread = 1024;
  const auto is_loose = [&](AllocationId id) {
    const Range bytes = schedule.request(id).bytes.range();
    return bytes.high >= INT32_MAX && bytes.low < bytes.high / widest_spread;
  };
  return holding.buffer.bytes.max &&
         std::ranges::none_of(schedule.allocations_of(holding.buffer), is_loose);
}

/// Moves the buffers without such a bound to `left_out`, and returns the edits that drop them.
std::vector<Edit> leave_out_unbounded(const Schedule& schedule, CpuPath& path) {
  std::vector<Edit> edits;
  for (Holding& holding : std::exchange(path.holdings, {})) {
    const bool is_bounded = has_telling_bound(schedule, holding);
    if (!is_bounded) {
      for (const AllocationId id : schedule.allocations_of(holding.buffer))
        edits.push_back({Edit::Kind::Drop, id});
    }
    (is_bounded ? path.holdings : path.left_out).push_back(std::move(holding));
  }
  return edits;
}

std::vector<Holding> absent_from(const Schedule& schedule, const Estimate& estimate) {
  std::set<PlaceKey> live;
  for (const Buffer& buffer : estimate.live)
    live.insert(key_of(schedule.footprint().sites[buffer.site], buffer.space));
  std::vector<Holding> absent;
  for (const auto& [key, ids] : schedule.places()) {
    const AllocationId id = std::ranges::max(
        ids, {}, [&](AllocationId each) { return size_of(schedule.request(each).bytes); });
    if (live.contains(key) || schedule.site(id).title().empty()) continue;
    const Allocation& request = schedule.request(id);
    absent.push_back({schedule.site(id),
                      {request.site, Space::Host, 1, 1, reported(request.bytes.range(), true)}});
  }
  sort_stably(absent, std::greater(), &Holding::bytes);
  return absent;
}

}  // namespace

std::string ArenaPart::label() const {
  if (name.empty()) return "not handed out";
  return count > 1 ? fmt::format("`{}` ({} parts)", name, count) : "`" + name + "`";
}

std::string Holding::name() const {
  if (is_unasked && !site.name.empty()) return "the " + site.name;
  if (space != Space::Host || !site.title().empty() || site.call.empty()) return name_of(site);
  return fmt::format("the host memory at `{}`", site.call);
}

std::vector<Holding> holdings_of(const Schedule& schedule, const Estimate& estimate) {
  const HostBuffers host_buffers = host_buffers_of(schedule.footprint());
  return mapped(largest_first(estimate.live),
                [&](const Buffer& buffer) { return holding_of(schedule, buffer, host_buffers); });
}

CpuPath cpu_path_of(std::string name, Footprint footprint, Target target) {
  // The walk that finds a GPU's peak finds the host's, once the host's allocations stand in its
  // place.
  std::vector<Edit> edits = outside_focus(Schedule(footprint));
  for (AllocationId id = 0; id < footprint.allocations.size(); ++id) {
    Allocation& request = footprint.allocations[id];
    const bool is_host = request.space == Space::Host || request.space == Space::Managed ||
                         (request.space == Space::Pinned && request.family != Family::Registered);
    if (!is_host) edits.push_back({Edit::Kind::Drop, id});
    request.space = Space::Device;
    request.pool.reset();
  }
  target.gpus = 1;
  Footprint host = edited(Schedule(footprint), edits);
  drop_resets(host.events);
  Estimate result = estimate(host, target);
  CpuPath path{std::move(name), result.device.bytes, holdings_of(Schedule(host), result)};
  edits.clear();
  // A string of unknown length should not keep the arrays from being compared.
  for (unsigned round = 0; !path.peak.max; ++round) {
    const Schedule schedule(host);
    edits = leave_out_unbounded(schedule, path);
    path.has_gap = schedule.has_gap();
    if (edits.empty() || path.has_gap || round == most_omissions) break;
    host = edited(schedule, edits);
    result = estimate(host, target);
    path.holdings = holdings_of(Schedule(host), result);
  }
  path.compared = result.device.bytes;
  if (!path.compared.max || !edits.empty()) {
    path.compared = reported(Range::of(0), true);
    for (const Holding& holding : path.holdings)
      path.compared = path.compared + holding.buffer.bytes;
  }
  path.at_other_times = absent_from(Schedule(host), result);
  for (std::vector<Holding>* list : {&path.holdings, &path.left_out}) {
    for (Holding& holding : *list) holding.space = Space::Host;
  }
  return path;
}

CpuPath copied_buffers(const Schedule& schedule, const Estimate& estimate) {
  const Footprint& footprint = schedule.footprint();
  const HostBuffers all = host_buffers_of(footprint);
  std::set<std::uint32_t> copied;
  for (const Buffer& buffer : estimate.live)
    copied.merge(copied_with(schedule.allocations_of(buffer), all));
  CpuPath path;
  std::map<PlaceKey, std::size_t> rows;
  for (const std::uint32_t index : copied) {
    const HostBuffer& each = footprint.activity->host_buffers[index];
    const Site& site = footprint.sites[each.site];
    const auto [row, is_new] = rows.try_emplace(key_of(site, Space::Host), path.holdings.size());
    if (is_new) path.holdings.push_back({site, {each.site, Space::Host, 0, {}, {}}});
    Buffer& buffer = path.holdings[row->second].buffer;
    const ByteBounds bytes = reported(each.bytes.range(), true);
    buffer.most_count = ++buffer.least_count;
    buffer.bytes = buffer.bytes + bytes;
    path.peak = path.peak + bytes;
  }
  sort_stably(path.holdings, std::greater(), &Holding::bytes);
  path.compared = path.peak;
  return path;
}

std::optional<Footprint> gpu_path_of(const Footprint& footprint) {
  const bool has_managed =
      std::ranges::count(footprint.allocations, Space::Managed, &Allocation::space) > 0;
  if (!has_managed && (!footprint.activity || footprint.activity->focus.empty()))
    return std::nullopt;
  const Schedule schedule(footprint);
  Footprint path = edited(schedule, outside_focus(schedule));
  for (Allocation& request : path.allocations) {
    if (request.space == Space::Managed) request.space = Space::Device;
  }
  return path;
}

}  // namespace vramfit::advice
