#include "analyzer/estimate/live.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analyzer/estimate/card/allocator.h"

namespace vramfit {
namespace {

struct Group {
  AllocationId allocation = 0;
  Range count = Range::of(0);
  Range bytes = Range::of(0);
  std::map<SiteId, Range> by_calls{};
};

/// Sites that differ only in the calls that lead to them are one row, unless their owners differ.
std::vector<Group> group_blocks(const Footprint& footprint, std::vector<Entry> blocks) {
  std::ranges::sort(blocks, {}, [](const Entry& each) { return std::pair(each.birth, each.key); });
  std::map<std::tuple<const Location&, std::string_view, std::string_view, Space>, std::size_t>
      rows;
  std::vector<Group> groups;
  for (const Entry& block : blocks) {
    const Allocation& request = footprint.allocations[block.allocation];
    if (request.space == Space::Pinned || request.space == Space::Managed) continue;
    // The row of what the driver keeps has it.
    if (allocator::is_allowance(request)) continue;
    const Site& site = footprint.sites.at(request.site);
    const auto [row, is_new] =
        rows.try_emplace({site.where, site.title(), site.size_text, request.space}, groups.size());
    if (is_new) groups.push_back({block.allocation});
    Group& group = groups[row->second];
    group.count = group.count + block.count;
    group.bytes = group.bytes + block.bytes;
    Range& own = group.by_calls.try_emplace(request.site, Range::of(0)).first->second;
    own = own + block.bytes;
  }
  return groups;
}

/// What the other rows leave of the total: of its upper bound where there is one.
Bytes unexplained(const Estimate& estimate) {
  ByteBounds rows;
  for (const Buffer& buffer : estimate.live) rows = rows + buffer.bytes;
  for (const Overhead& overhead : estimate.overheads) rows = rows + overhead.bytes;
  if (estimate.total.max && rows.max) return *estimate.total.max - *rows.max;
  return estimate.total.min - rows.min;
}

}  // namespace

std::vector<Buffer> largest_first(std::vector<Buffer> buffers) {
  std::ranges::sort(buffers, {}, [](const Buffer& each) {
    return std::pair(Bytes(UINT64_MAX) - each.bytes.max.value_or(Bytes(UINT64_MAX)), each.site);
  });
  return buffers;
}

ByteBounds reported(Range range, bool open_ended) {
  const Integer limit = Integer{1} << (open_ended ? 40U : 56U);
  const bool bounded = range.single() ? range.high <= UINT64_MAX : range.high < limit;
  return {Bytes(range.low), bounded ? std::optional(Bytes(range.high)) : std::nullopt};
}

void list_live(const Footprint& footprint, const Target& target, const UsageLedger& ledger,
               const Witness& witness, Estimate& estimate) {
  std::vector<Entry> entries = ledger.entries_at(witness.moment);
  entries.insert(entries.end(), witness.earlier_iterations.begin(),
                 witness.earlier_iterations.end());
  std::vector<Entry> blocks;
  Range threads = Range::of(0);
  for (Entry& entry : entries) {
    if (entry.gpu == target.gpus) {
      entry.count.low = entry.bytes.low = 0;
    } else if (entry.gpu != estimate.gpu) {
      continue;
    }
    if (entry.kind == Cell::Kind::Block) blocks.push_back(entry);
    if (entry.kind == Cell::Kind::Thread) threads = threads + entry.bytes;
  }
  for (const Group& group : group_blocks(footprint, std::move(blocks))) {
    const Allocation& request = footprint.allocations[group.allocation];
    const bool countable = group.count.single() || group.count.high < (Integer{1} << 30);
    estimate.live.push_back(
        {request.site, request.space, Bytes(group.count.low).count(),
         countable ? std::optional(Bytes(group.count.high).count()) : std::nullopt,
         reported(group.bytes, estimate.open_ended)});
    for (const auto& [site, bytes] : group.by_calls) {
      if (group.by_calls.size() > 1)
        estimate.live.back().by_calls.emplace_back(site, reported(bytes, estimate.open_ended));
    }
  }
  if (threads.high > 0) {
    estimate.overheads.push_back({Overhead::Kind::Threads, reported(threads, estimate.open_ended)});
  }
  if (const Bytes rest = unexplained(estimate); rest > Bytes()) {
    estimate.overheads.push_back({Overhead::Kind::Rounding, ByteBounds::exactly(rest)});
  }
}

}  // namespace vramfit
