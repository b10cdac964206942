#include "analyzer/advice/arenas.h"

#include <algorithm>
#include <cctype>

#include "analyzer/support/lists.h"

namespace vramfit::advice {
namespace {

using PointerKind = InnerPointer::Kind;

/// One pointer this near to an end only steps over a header or a halo.
constexpr Integer least_second_part = 64;

using Boundaries = std::map<Integer, const InnerPointer*>;

struct Placed {
  Integer offset = 0;
  const InnerPointer* pointer = nullptr;
};

/// A pool that is rewound starts again. This is the round in which it hands out most.
Boundaries fullest_round(const std::vector<Placed>& pointers, const Evaluate& evaluate) {
  Boundaries round;
  Boundaries fullest;
  const auto reach = [&](const Boundaries& each) {
    return each.empty() ? 0 : evaluate(*each.rbegin()->second->end).value_or(0);
  };
  for (const auto& [offset, pointer] : pointers) {
    if (!round.empty() && offset <= round.rbegin()->first) {
      if (reach(round) > reach(fullest)) fullest = round;
      round.erase(round.lower_bound(offset), round.end());
    }
    round[offset] = pointer;
  }
  return reach(round) > reach(fullest) ? round : fullest;
}

/// An empty part comes just before the one that has its address. A second name comes any time
/// after.
Boundaries first_names(const std::vector<Placed>& pointers, const Site& buffer) {
  Boundaries boundaries;
  const InnerPointer* previous = nullptr;
  for (const auto& [offset, pointer] : pointers) {
    const InnerPointer*& name = boundaries[offset];
    const auto is_whole = [&](const InnerPointer* each) {
      return offset == 0 && last_member(each->name) == last_member(buffer.title());
    };
    if (name == nullptr || is_whole(name) || (name == previous && !is_whole(pointer)))
      name = pointer;
    previous = pointer;
  }
  return boundaries;
}

Boundaries boundaries_of(const Schedule& schedule, AllocationId id, Integer size,
                         const Evaluate& evaluate) {
  // Local variables tell of parts only beside the others of their function.
  std::map<std::pair<PointerKind, std::string>, std::vector<Placed>> groups;
  for (const InnerPointer* pointer : schedule.inner_pointers(id)) {
    const std::optional<Integer> offset = evaluate(pointer->offset);
    const Site& site = schedule.footprint().sites[pointer->site];
    const bool is_local = pointer->kind == PointerKind::Passed && !site.path.empty();
    if (offset && *offset >= 0 && *offset < size) {
      groups[{pointer->kind, is_local ? site.path.front().function : ""}].push_back(
          {*offset, pointer});
    }
  }
  Boundaries best;
  for (const auto& [key, pointers] : groups) {
    if (!best.empty() && best.begin()->second->kind != key.first) break;
    Boundaries own = key.first == PointerKind::Taken ? fullest_round(pointers, evaluate)
                                                     : first_names(pointers, schedule.site(id));
    const Integer last = own.empty() ? 0 : own.rbegin()->first;
    const bool is_edge = own.size() - own.count(0) == 1 && key.first != PointerKind::Taken &&
                         std::min(last, size - last) * least_second_part < size;
    if (last > 0 && !is_edge && own.size() > best.size()) best = std::move(own);
  }
  return best;
}

std::vector<const PoolBlock*> blocks_of(const Schedule& schedule, AllocationId id) {
  std::vector<const PoolBlock*> blocks;
  if (const auto& activity = schedule.footprint().activity) {
    for (const PoolBlock& each : activity->carving.blocks) {
      if (each.allocation == id) blocks.push_back(&each);
    }
  }
  return blocks;
}

/// Those that are out when the pool has handed out most. None where a size is not known.
std::vector<const PoolBlock*> fullest_moment(std::vector<const PoolBlock*> blocks,
                                             const Evaluate& evaluate) {
  std::map<Moment, Integer> changes;
  for (const PoolBlock* block : blocks) {
    const std::optional<Integer> bytes = evaluate(block->bytes);
    if (!bytes) return {};
    changes[block->taken] += *bytes;
    if (block->returned) changes[*block->returned] -= *bytes;
  }
  Integer out = 0;
  Integer most = 0;
  Moment fullest = 0;
  for (const auto& [moment, change] : changes) {
    out += change;
    if (out > most) std::tie(most, fullest) = std::pair(out, moment);
  }
  std::erase_if(blocks, [&](const PoolBlock* each) {
    return each->taken > fullest || (each->returned && *each->returned < fullest);
  });
  return blocks;
}

/// Uses go by address, and such a pool gives one address to several parts.
bool reuses_addresses(const Schedule& schedule, AllocationId id) {
  if (takes_blocks_back(schedule, id)) return true;
  std::optional<Expr> latest;
  return std::ranges::any_of(schedule.inner_pointers(id), [&](const InnerPointer* each) {
    if (each->kind != PointerKind::Taken) return false;
    const std::optional<Expr> before = std::exchange(latest, each->offset);
    return before && (each->offset - *before).range().low <= 0;
  });
}

/// `layers[].w`, of `layers[3].w`.
std::string without_indices(std::string_view name) {
  std::string plain;
  for (const char letter : name) {
    if (std::isdigit(static_cast<unsigned char>(letter)) == 0 || !plain.ends_with('['))
      plain += letter;
  }
  return plain;
}

/// Where blocks lie is the pool's choice, so a span here only counts one.
std::vector<Slice> slices_of_pool(const Schedule& schedule, AllocationId id,
                                  std::span<const PoolBlock* const> blocks,
                                  const Evaluate& evaluate) {
  std::vector<Slice> slices;
  Expr rest = without_wraps(schedule.request(id).bytes);
  for (const PoolBlock* block : blocks) {
    const Site& site = schedule.footprint().sites[block->site];
    const std::string name = site.title().empty() ? line_of(site.where) : site.title();
    auto slice = std::ranges::find(slices, without_indices(name),
                                   [](const Slice& each) { return without_indices(each.name); });
    if (slice == slices.end()) slice = slices.insert(slice, {name, block->site, 0});
    if (!slice->spans.empty()) slice->name = without_indices(name);
    slice->bytes = slice->bytes + block->bytes;
    slice->spans.emplace_back();
    rest = rest - block->bytes;
  }
  const Integer spare = evaluate(rest).value_or(-1);
  if (spare > 0) slices.push_back({"", 0, rest, {Range()}});
  return spare < 0 || slices.size() < 2 ? std::vector<Slice>() : slices;
}

}  // namespace

bool takes_blocks_back(const Schedule& schedule, AllocationId id) {
  return !blocks_of(schedule, id).empty();
}

std::string last_member(std::string_view name) {
  std::string last;
  int depth = 0;
  for (const char letter : name) {
    depth += int{letter == '['} - int{letter == ']'};
    if (depth > 0 || letter == ']') continue;
    last += letter;
    if (letter == '.' || letter == '>') last.clear();
  }
  return last;
}

std::vector<Slice> slices_of(const Schedule& schedule, AllocationId id, const Evaluate& evaluate) {
  if (takes_blocks_back(schedule, id))
    return slices_of_pool(schedule, id, fullest_moment(blocks_of(schedule, id), evaluate),
                          evaluate);
  const Expr& bytes = schedule.request(id).bytes;
  const std::optional<Integer> size =
      schedule.inner_pointers(id).empty() ? std::nullopt : evaluate(bytes);
  const Boundaries boundaries = size ? boundaries_of(schedule, id, *size, evaluate) : Boundaries();
  if (boundaries.empty()) return {};
  std::vector<Slice> slices;
  std::map<std::string, std::size_t> by_name;
  const auto add = [&](const std::string& name, SiteId site, const Expr& from, const Expr& to) {
    const Range span{*evaluate(from), *evaluate(to) - 1};
    if (span.empty()) return;
    const auto [entry, is_new] = by_name.try_emplace(without_indices(name), slices.size());
    if (is_new) slices.push_back({name, site, 0});
    Slice& slice = slices[entry->second];
    if (!is_new) slice.name = entry->first;
    slice.bytes = slice.bytes + without_wraps(to) - without_wraps(from);
    slice.spans.push_back(span);
  };
  add(schedule.site(id).title(), schedule.request(id).site, 0, boundaries.begin()->second->offset);
  for (auto each = boundaries.begin(); each != boundaries.end(); ++each) {
    const InnerPointer& pointer = *each->second;
    if (const auto next = std::next(each); next != boundaries.end()) {
      add(pointer.name, pointer.site, pointer.offset, next->second->offset);
      continue;
    }
    const std::optional<Integer> end = pointer.end ? evaluate(*pointer.end) : std::nullopt;
    const bool has_end = end && *end > each->first && *end < *size;
    add(pointer.name, pointer.site, pointer.offset, has_end ? *pointer.end : bytes);
    if (has_end) add("", 0, *pointer.end, bytes);
  }
  return slices.size() > 1 || slices.front().spans.size() > 1 ? slices : std::vector<Slice>();
}

std::vector<SliceUses> uses_of(const Schedule& schedule, AllocationId id,
                               const std::vector<Slice>& slices) {
  std::vector<SliceUses> all(slices.size());
  if (slices.empty() || schedule.uses(id).is_open || reuses_addresses(schedule, id)) return all;
  const Carving& carving = schedule.footprint().activity->carving;
  if (!carving.has_all_uses) return all;
  const Site& buffer = schedule.site(id);
  const std::string first = last_member(slices.front().name);
  const bool has_own_name =
      first != last_member(buffer.name) && first != last_member(buffer.title());
  for (std::size_t i = 0; i < slices.size(); ++i) {
    SliceUses& uses = all[i] = {true};
    for (const InnerUse& use : carving.uses) {
      const auto touches = [&](Range span) { return !intersect(span, use.bytes).empty(); };
      const bool means_whole =
          use.spelling && (!has_own_name || last_member(*use.spelling) != first);
      if (use.allocation != id || (!means_whole && std::ranges::none_of(slices[i].spans, touches)))
        continue;
      // Those of one loop start together, and were noted in their order.
      if (!uses.first || use.first < uses.first->moment) uses.first = {use.first, use.first_site};
      if (!uses.last || use.last > uses.last->moment) uses.last = {use.last, use.last_site};
    }
  }
  return all;
}

}  // namespace vramfit::advice
