// The steps that change how large allocations are, or on which GPU.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/advice/steps.h"
#include "analyzer/footprint/element.h"
#include "analyzer/support/lists.h"

namespace vramfit::advice {
namespace {

constexpr std::size_t most_names = 4;
constexpr std::ptrdiff_t many_of_a_type = 4;

/// A type of half the width.
struct Narrower {
  std::string_view wide;
  std::string_view narrow;
  std::string_view condition;
  bool is_drastic = false;  ///< Few programs can bear it, so it is a last resort.
};
constexpr Narrower narrower_types[] = {
    {"double", "float", "7 digits are enough"},
    {"double2", "float2", "7 digits are enough"},
    {"float", "__half", "3 digits and values up to 65504 are enough", true},
    {"long long", "int", "the values fit in 32 bits"},
    {"unsigned long long", "unsigned", "the values fit in 32 bits"},
    {"long", "int", "the values fit in 32 bits"},
    {"unsigned long", "unsigned", "the values fit in 32 bits"},
};

const Narrower* narrower_than(const Element* element) {
  if (element == nullptr) return nullptr;
  const Narrower* type = std::ranges::find(narrower_types, element->name, &Narrower::wide);
  // On Windows, a `long` has 32 bits already.
  const bool is_narrow = element->name.ends_with("long") && element->bytes < sizeof(std::int64_t);
  return type != std::end(narrower_types) && !is_narrow ? type : nullptr;
}

/// "`a`, `b` and 3 more", with the line where a name alone does not tell.
std::string names_of(const Schedule& schedule, std::span<const Edit> edits) {
  std::vector<std::pair<std::string, std::size_t>> counted;
  std::size_t rest = 0;
  for (const Edit& edit : edits) {
    const std::string name = schedule.name(edit.id);
    const auto known = std::ranges::find(counted, name, &decltype(counted)::value_type::first);
    if (known != counted.end()) {
      ++known->second;
    } else if (counted.size() < most_names) {
      counted.emplace_back(name, 1);
    } else {
      ++rest;
    }
  }
  const auto names = mapped(counted, [](const auto& each) {
    return each.second == 1 ? each.first
                            : fmt::format("{} allocations of {}", each.second, each.first);
  });
  return fmt::format("{}{}", fmt::join(names, ", "),
                     rest == 0 ? "" : fmt::format(" and {} more", rest));
}

/// The allocation that `id` takes the place of, as a larger copy of it.
std::optional<AllocationId> outgrown_by(const Schedule& schedule, AllocationId id) {
  const Release* release = schedule.life(id).next_release;
  if (release == nullptr || schedule.request(id).space != Space::Device) return std::nullopt;
  const AllocationId old = release->id;
  const Expr growth = schedule.request(id).bytes - schedule.request(old).bytes;
  if (schedule.life(old).list != schedule.life(id).list || growth.range().low <= 0 ||
      schedule.request(old).space != Space::Device ||
      schedule.request(old).gpu != schedule.request(id).gpu)
    return std::nullopt;
  const Site& site = schedule.site(id);
  const Site& released = schedule.footprint().sites[release->site];
  // Only a container takes one allocation and releases another in a single call.
  const bool by_container = !site.name.empty() && site.name == schedule.site(old).name &&
                            !site.path.empty() && !released.path.empty() &&
                            site.path.front().where == released.path.front().where;
  const bool by_copy = schedule.is_bounded(old) && schedule.is_bounded(id) &&
                       schedule.uses(old).last->is_copy && schedule.uses(id).first->is_copy;
  return by_container || by_copy ? std::optional(old) : std::nullopt;
}

/// Gives each whole element of type `element` the size `bytes`.
std::vector<Edit> with_element_size(const Schedule& schedule, const Element& element,
                                    Integer bytes) {
  std::vector<Edit> edits;
  for (const AllocationId id : schedule.allocations()) {
    const Allocation& request = schedule.request(id);
    const auto& own = schedule.site(id).element;
    if (own && own->name == element.name && own->where == element.where &&
        request.space == Space::Device && request.padding == Expr(0) &&
        mod(without_wraps(request.bytes), element.bytes) == Expr(0))
      edits.push_back({Edit::Kind::Resize, id, 0, floor_div(request.bytes, element.bytes) * bytes});
  }
  return edits;
}

Step without_pitch(const Schedule& schedule, std::span<const AllocationId> ids) {
  const Site& site = schedule.site(ids.front());
  Step step{Step::Kind::DropPitch,
            fmt::format("allocate {} without a pitch", schedule.name(ids.front())), site.where,
            site};
  for (const AllocationId id : ids) {
    const Allocation& request = schedule.request(id);
    if (request.padding != Expr(0))
      step.edits.push_back({Edit::Kind::Resize, id, 0, request.bytes - request.padding});
  }
  return step;
}

/// Allocations that go to one GPU together.
struct Unit {
  Integer bytes = 0;
  std::vector<AllocationId> ids;
};

/// Largest first. `loads` receives what stays where it is.
std::vector<Unit> movable_units(const Trials& trials, bool peer_access,
                                std::vector<Integer>& loads) {
  const Schedule& schedule = trials.schedule();
  std::set<AllocationId> suspects;
  for (const auto ids : trials.suspects()) suspects.insert(ids.begin(), ids.end());
  std::map<AllocationId, Unit> teams;
  for (const AllocationId id : schedule.allocations()) {
    const Allocation& request = schedule.request(id);
    if (request.space != Space::Device) continue;
    // Any work may use an open allocation, so nothing can be told to be apart from it.
    if (!request.gpu || *request.gpu >= loads.size() || (!peer_access && schedule.uses(id).is_open))
      return {};
    if (request.gpu != trials.before().gpu || (peer_access && request.pool)) {
      loads[*request.gpu] += size_of(request.bytes);
    } else if (!peer_access || (suspects.contains(id) && !schedule.site(id).name.empty())) {
      Unit& unit = teams[peer_access ? id : schedule.uses(id).team];
      unit.bytes += size_of(request.bytes);
      unit.ids.push_back(id);
    }
  }
  std::vector<Unit> units = values_in(teams);
  sort_stably(units, std::greater(), &Unit::bytes);
  return units;
}

}  // namespace

std::vector<Step> reservations(const Schedule& schedule) {
  std::map<AllocationId, AllocationId> first_of;
  std::map<AllocationId, std::vector<Edit>> chains;
  for (const AllocationId id : schedule.allocations()) {
    const std::optional<AllocationId> old = outgrown_by(schedule, id);
    if (!old) continue;
    const AllocationId first = first_of.contains(*old) ? first_of[*old] : *old;
    first_of[id] = first;
    chains[first].push_back({Edit::Kind::Merge, id, first});
  }
  std::map<PlaceKey, Step> steps;
  for (const auto& [first, edits] : chains) {
    const Site& site = schedule.site(first);
    const Integer bytes = size_of(schedule.request(edits.back().id).bytes);
    const std::string room = site.element ? fmt::format("{} elements", bytes / site.element->bytes)
                                          : fmt::format("{} bytes", bytes);
    const Step step{
        Step::Kind::Reserve,
        fmt::format("reserve {} for {} before it is first filled, so that it does not "
                    "move when it grows at {}",
                    room, schedule.name(first), line_of(schedule.site(edits.back().id).where)),
        site.where, site};
    std::vector<Edit>& all =
        steps.try_emplace(key_of(site, Space::Device), step).first->second.edits;
    all.insert(all.end(), edits.begin(), edits.end());
  }
  return values_in(steps);
}

std::vector<Step> tighter_layouts(const Trials& trials) {
  const Schedule& schedule = trials.schedule();
  std::vector<Step> steps;
  std::set<std::string> types;
  for (const std::span<const AllocationId> ids : trials.suspects()) {
    steps.push_back(without_pitch(schedule, ids));
    const Site& site = schedule.site(ids.front());
    if (!site.element || site.element->tighter_order.empty() ||
        !types.insert(site.element->name).second)
      continue;
    const Element& element = *site.element;
    steps.push_back(
        {Step::Kind::ReorderFields,
         fmt::format("order the fields of `{}` as `{}`, which makes it {} bytes and not {}",
                     element.name, fmt::join(element.tighter_order, ", "), element.tighter_bytes,
                     element.bytes),
         element.where, site, with_element_size(schedule, element, element.tighter_bytes)});
  }
  return steps;
}

Step narrowing(const Schedule& schedule, const Element& wide, const Element& narrow) {
  Step step{.kind = Step::Kind::NarrowType,
            .edits = with_element_size(schedule, wide, narrow.bytes)};
  if (step.edits.empty()) return step;
  step.buffer = schedule.site(step.edits.front().id);
  step.where = step.buffer.where;
  step.advice = fmt::format("store `{}` and not `{}` in {}, as the CPU does", narrow.name,
                            wide.name, names_of(schedule, step.edits));
  return step;
}

std::vector<Step> lower_precisions(const Trials& trials, std::span<const Step> known) {
  const Schedule& schedule = trials.schedule();
  std::vector<Step> steps;
  std::set<std::string> whole_types;
  for (const std::span<const AllocationId> ids : trials.suspects()) {
    const Site& site = schedule.site(ids.front());
    const Narrower* type = narrower_than(site.element.get());
    const auto is_own = [&](const Edit& edit) { return std::ranges::binary_search(ids, edit.id); };
    const auto has_it = [&](const Step& step) { return std::ranges::any_of(step.edits, is_own); };
    if (type == nullptr || site.name.empty() || std::ranges::any_of(known, has_it) ||
        whole_types.contains(site.element->name) ||
        (type->is_drastic && (trials.before().verdict != Verdict::Exceeds ||
                              ids.front() != trials.suspects().front().front())))
      continue;
    Step step{Step::Kind::NarrowType, "", site.where, site,
              with_element_size(schedule, *site.element, site.element->bytes / 2)};
    // Many fields of one type are changed together or not at all.
    const auto has_type = [&](std::span<const AllocationId> others) {
      return narrower_than(schedule.site(others.front()).element.get()) == type;
    };
    const bool is_whole =
        !type->is_drastic && std::ranges::count_if(trials.suspects(), has_type) >= many_of_a_type;
    if (is_whole) whole_types.insert(site.element->name);
    if (!is_whole) std::erase_if(step.edits, std::not_fn(is_own));
    step.advice =
        fmt::format("store `{}` and not `{}` in {}{}, if {}", type->narrow, type->wide,
                    schedule.name(ids.front()),
                    is_whole ? " and every other buffer of that type" : "", type->condition);
    steps.push_back(std::move(step));
  }
  return steps;
}

Step spreading(const Trials& trials, bool peer_access) {
  const Schedule& schedule = trials.schedule();
  const unsigned home = trials.before().gpu;
  std::vector<Integer> loads(trials.target().gpus);
  std::map<unsigned, std::vector<Edit>> moves;
  Step step{.kind = Step::Kind::Spread};
  for (const Unit& unit : movable_units(trials, peer_access, loads)) {
    auto gpu = static_cast<unsigned>(std::ranges::min_element(loads) - loads.begin());
    if (loads[gpu] == loads.at(home)) gpu = home;
    loads[gpu] += unit.bytes;
    if (gpu == home) continue;
    for (const AllocationId id : unit.ids) moves[gpu].push_back({Edit::Kind::Move, id, gpu});
  }
  if (moves.empty()) return step;
  std::vector<std::string> parts;
  for (const auto& [gpu, edits] : moves) {
    parts.push_back(fmt::format("{} on GPU {}", names_of(schedule, edits), gpu));
    step.edits.insert(step.edits.end(), edits.begin(), edits.end());
  }
  step.buffer = schedule.site(step.edits.front().id);
  step.where = step.buffer.where;
  step.advice = fmt::format(
      "put {}, {}", fmt::join(parts, "; "),
      peer_access ? "and enable peer access, which is slower" : "with the work that uses it");
  return step;
}

}  // namespace vramfit::advice
