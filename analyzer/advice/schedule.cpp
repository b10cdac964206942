#include "analyzer/advice/schedule.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analyzer/estimate/live.h"

namespace vramfit::advice {
namespace {

bool always_fails(const Events& events) {
  if (events.empty()) return false;
  const auto* branch = std::get_if<Branch>(&events.back());
  return branch != nullptr ? always_fails(branch->if_true) && always_fails(branch->if_false)
                           : std::holds_alternative<Fail>(events.back());
}

}  // namespace

Integer size_of(const Expr& bytes) { return size_of(reported(bytes.range(), true)); }

std::string name_of(const Site& site) {
  if (!site.title().empty()) return "`" + site.title() + "`";
  return site.call.empty() ? "a buffer" : "the buffer of `" + site.call + "`";
}

std::string line_of(const Location& where) { return fmt::format("{}:{}", where.file, where.line); }

PlaceKey key_of(const Site& site, Space space) {
  return {site.where, site.title(), site.size_text, space};
}

Schedule::Schedule(const Footprint& footprint)
    : footprint_(footprint), lives_(footprint.allocations.size()) {
  unknown_uses_.is_open = true;
  read(footprint.events);
  std::ranges::sort(allocations_);
  std::map<std::pair<SiteId, Space>, std::vector<AllocationId>*> by_site;
  for (const AllocationId id : allocations_) {
    auto*& place = by_site[{request(id).site, request(id).space}];
    if (place == nullptr) place = &places_[key_of(site(id), request(id).space)];
    place->push_back(id);
  }
  if (!footprint.activity) return;
  for (const InnerPointer& pointer : footprint.activity->carving.pointers)
    inner_pointers_[pointer.allocation].push_back(&pointer);
}

std::span<const InnerPointer* const> Schedule::inner_pointers(AllocationId id) const {
  const auto found = inner_pointers_.find(id);
  return found != inner_pointers_.end() ? std::span(found->second)
                                        : std::span<const InnerPointer* const>();
}

std::string Schedule::name(AllocationId id) const {
  const Site& own = site(id);
  const bool has_namesake = std::ranges::any_of(places_, [&](const auto& place) {
    const auto& [where, title, size, space] = place.first;
    return title == own.title() && where != own.where && space != Space::Host;
  });
  return has_namesake ? fmt::format("{} of {}", name_of(own), line_of(own.where)) : name_of(own);
}

std::string Schedule::name(std::span<const AllocationId> ids) const {
  const Site& own = site(ids.front());
  const std::vector<AllocationId>& all = places_.at(key_of(own, request(ids.front()).space));
  std::string buffer = name(ids.front());
  if (ids.size() == all.size()) return buffer;
  for (const Frame& frame : own.path) {
    const auto passes = [&](AllocationId id) {
      return std::ranges::count(site(id).path, frame.where, &Frame::where) > 0;
    };
    if (std::ranges::all_of(ids, passes) && std::ranges::count_if(all, passes) == std::ssize(ids))
      return fmt::format("the {} that comes from the call at {}", buffer, line_of(frame.where));
  }
  const auto number = [&](AllocationId id) { return std::ranges::find(all, id) - all.begin() + 1; };
  if (ids.size() == 1)
    return fmt::format("allocation {} of the {} of {}", number(ids.front()), all.size(), buffer);
  return fmt::format("{} of allocations {} to {} of {}", ids.size(), number(ids.front()),
                     number(ids.back()), buffer);
}

void Schedule::read(const Events& events) {
  if (always_fails(events)) return;
  const std::uint32_t list = ++lists_;
  Life* latest = nullptr;
  events_ += events.size();
  for (const Event& event : events) {
    if (const auto* allocate = std::get_if<Allocate>(&event)) {
      latest = &lives_[allocate->id];
      if (latest->list == 0) allocations_.push_back(allocate->id);
      latest->list = list;
    } else if (const auto* release = std::get_if<Release>(&event)) {
      Moment& released = lives_[release->id].released;
      released = released == never ? release->moment : std::max(released, release->moment);
      if (latest != nullptr) std::exchange(latest, nullptr)->next_release = release;
    }
    has_gap_ = has_gap_ || std::holds_alternative<Gap>(event);
    for_each_body(event, [this](const Events& body) { read(body); });
  }
}

std::span<const AllocationId> Schedule::allocations_of(const Buffer& buffer) const {
  const auto place = places_.find(key_of(footprint_.sites[buffer.site], buffer.space));
  return place != places_.end() ? std::span(place->second) : std::span<const AllocationId>();
}

const AllocationUses& Schedule::uses(AllocationId id) const {
  // A footprint that was rebuilt from a trace has other allocations than those that were watched.
  const auto& activity = footprint_.activity;
  return activity && activity->uses.size() == lives_.size() && !has_gap_ ? activity->uses[id]
                                                                         : unknown_uses_;
}

}  // namespace vramfit::advice
