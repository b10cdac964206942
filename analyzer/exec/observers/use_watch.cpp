#include "analyzer/exec/observers/use_watch.h"

#include <llvm/IR/Function.h>

#include <algorithm>
#include <limits>

#include "analyzer/exec/tuning.h"
#include "analyzer/footprint/element.h"
#include "analyzer/program/kernel.h"
#include "analyzer/program/notes.h"
#include "analyzer/support/assert.h"

namespace vramfit {

void UseWatch::note_allocation(AllocationId id) {
  if (!is_on_) return;
  buffers_.resize(id + 1);
  buffers_[id].thread = thread_;
  activity.uses.resize(id + 1);
  activity.uses[id].team = id;
  const Element* element = element_of(id);
  has_pointer_table_ = has_pointer_table_ || (element != nullptr && element->holds_pointers);
}

const Element* UseWatch::element_of(AllocationId id) const {
  const Footprint& tables = recorder_.footprint;
  return tables.sites[tables.allocations[id].site].element.get();
}

void UseWatch::note_host_buffer(ObjectId object, const Expr& bytes, const CallShape& shape) {
  if (is_on_ && host_sites_.size() < tuning::max_host_sites &&
      (bytes.range().low >= tuning::least_described_bytes || bytes.mentions(Symbol::Kind::Input)))
    host_sites_[object] = recorder_.quiet_site(shape);
}

std::optional<AllocationId> UseWatch::allocation_at(ObjectId object) const {
  const auto found = objects_.allocation_of.find(object);
  if (found == objects_.allocation_of.end()) return std::nullopt;
  const bool is_buffer = !is_driver_object(recorder_.footprint.allocations[found->second].family);
  return is_buffer ? std::optional(found->second) : std::nullopt;
}

UseWatch::Buffers UseWatch::reached(const State& state, std::vector<Value> roots) {
  Buffers buffers;
  gave_up_ = gave_up_ || work_ > tuning::use_search_steps + recorder_.steps;
  if (gave_up_ || roots.empty()) return buffers;
  const std::uint64_t steps = recorder_.steps;
  state.memory.for_each_reachable(std::move(roots), [&](ObjectId object) {
    if (const auto id = allocation_at(object)) buffers.push_back(*id);
  });
  work_ += std::exchange(recorder_.steps, steps) - steps;
  return buffers;
}

void UseWatch::mark(AllocationId id, const UseMark& now) {
  AllocationUses& uses = activity.uses[id];
  Buffer& buffer = buffers_[id];
  // Threads have no order among them.
  uses.is_open = uses.is_open || buffer.thread != thread_;
  if (!uses.first) uses.first = now;
  uses.last = now;
  const Moment birth = recorder_.footprint.allocations[id].moment;
  const auto loop = std::ranges::upper_bound(loops_, birth, {}, &RunningLoop::iteration_start);
  if (loop != loops_.end() && std::exchange(buffer.held_by_loop, loop->start) != loop->start)
    loop->used.push_back(id);
}

void UseWatch::use(const Buffers& buffers, bool is_copy) {
  if (buffers.empty()) return;
  const auto [older, newer] = std::ranges::minmax(buffers);
  const bool hands_over = is_copy && older != newer && !activity.uses[newer].first;
  const UseMark now{.moment = tick(), .site = recorder_.quiet_site(), .is_copy = hands_over};
  for (const AllocationId id : buffers) {
    mark(id, now);
    if (activity.has_streams && !std::exchange(buffers_[id].in_flight, true))
      in_flight_.push_back(id);
  }
}

void UseWatch::note_wait() {
  if (in_flight_.empty()) return;
  const UseMark now{tick(), recorder_.quiet_site()};
  for (const AllocationId id : std::exchange(in_flight_, {})) {
    buffers_[id].in_flight = false;
    mark(id, {now.moment, now.site, false, activity.uses[id].last->is_copy});
  }
}

void UseWatch::open(const Buffers& buffers) {
  for (const AllocationId id : buffers) activity.uses[id].is_open = true;
}

void UseWatch::leave_loop(const llvm::Instruction& source) {
  VRAMFIT_ASSERT(!loops_.empty());
  const RunningLoop loop = std::move(loops_.back());
  loops_.pop_back();
  if (loop.used.empty()) return;
  const llvm::Instruction* here = std::exchange(recorder_.here, &source);
  const UseMark end{tick(), recorder_.quiet_site(),
                    !source.getFunction()->hasFnAttribute(notes::library_attribute)};
  recorder_.here = here;
  for (const AllocationId id : loop.used) {
    AllocationUses& uses = activity.uses[id];
    if (uses.first->moment > loop.start)
      uses.first = {loop.start, end.site, end.is_loop, uses.first->is_copy};
    uses.last = {end.moment, end.site, end.is_loop, uses.last->is_copy};
  }
}

bool UseWatch::may_pass_pointers_on(const Kernel* kernel, const Buffers& buffers) {
  const auto [known, is_new] = pointer_stores_.try_emplace(kernel, PointerStores::Anywhere);
  if (is_new && kernel != nullptr) known->second = pointer_stores_of(*kernel);
  const PointerStores stores = known->second;
  if (stores == PointerStores::None || stores == PointerStores::Anywhere)
    return stores == PointerStores::Anywhere;
  // The kernel may reach such a buffer through a pointer that is not known.
  if (stores == PointerStores::InObjects && has_pointer_table_) return true;
  return std::ranges::any_of(buffers, [&](AllocationId id) {
    const Element* element = element_of(id);
    // A buffer of bytes often holds objects of another type.
    return element != nullptr && element->bytes > 1 ? element->holds_pointers
                                                    : stores == PointerStores::InObjects;
  });
}

AllocationId UseWatch::team_of(AllocationId id) {
  std::vector<AllocationUses>& uses = activity.uses;
  while (uses[id].team != id) id = uses[id].team = uses[uses[id].team].team;
  return id;
}

void UseWatch::note_swaps(const Kernel* kernel, const Buffers& buffers) {
  constexpr std::size_t most_compared = 64;
  const Buffers before = std::exchange(latest_launches_[kernel], buffers);
  if (before.size() != buffers.size() || buffers.size() > most_compared) return;
  for (const auto [old, now] : llvm::zip(before, buffers)) {
    if (old != now && llvm::is_contained(before, now) && llvm::is_contained(buffers, old))
      activity.exchanges.insert({std::min(old, now), std::max(old, now), Exchange::Kind::Swap});
  }
}

void UseWatch::note_work(const State& state, std::span<const Value> named,
                         std::span<const Value> arguments, const CallEffects& effects) {
  if (named.empty()) replayed_ = buffers_.size();
  std::vector<Value> roots(named.begin(), named.end());
  roots.insert(roots.end(), arguments.begin(), arguments.end());
  // A library's descriptor may remember a buffer for a later call.
  const auto is_descriptor = [&](Value root) {
    return root.has_object() && region_of(root.object()) == Region::Heap &&
           !allocation_at(root.object());
  };
  const bool library_keeps =
      !effects.kernel && (effects.clobbers || std::ranges::any_of(roots, is_descriptor));
  const Buffers buffers = reached(state, std::move(roots));
  use(buffers, false);
  if (library_keeps || (effects.kernel && may_pass_pointers_on(*effects.kernel, buffers)))
    open(buffers);
  const Kernel* kernel = effects.kernel.value_or(nullptr);
  if (kernel != nullptr) note_swaps(kernel, buffers);
  for (const AllocationId id : buffers) {
    activity.uses[id].reaches_own_kernel |= kernel != nullptr && kernel->body != nullptr;
    const AllocationId one = team_of(id);
    const AllocationId other = team_of(buffers.front());
    activity.uses[std::max(one, other)].team = std::min(one, other);
  }
}

void UseWatch::note_copy_from(const State& state, Value from, const Expr& bytes) {
  Span span = whole_object;
  if (from.is(Value::Kind::Pointer) && from.offset() >= 0) {
    span.begin = from.offset();
    span.end = std::min<Integer>(span.begin + std::max<Integer>(bytes.range().high, 0), span.end);
  }
  const std::uint64_t steps = recorder_.steps;
  std::vector<Value> inside;
  for_each_target(from, [&](ObjectId id) {
    if (const Object* object = state.memory.find(id))
      object->for_each_pointer(span, values_, [&](Value each) { inside.push_back(each); });
  });
  recorder_.steps = steps;
  open(reached(state, std::move(inside)));
}

void UseWatch::note_call(const State& state, std::span<const Value> arguments,
                         const CallEffects& effects) {
  if (effects.works || effects.releases || buffers_.empty()) return;
  std::vector<Value> pointers(effects.moved.begin(), effects.moved.end());
  std::vector<Value> unexplained;
  for (const Value given : arguments) {
    const Value argument = Values::resolve(given, state.facts);
    if (!holds_pointer(argument) || llvm::is_contained(effects.moved, argument)) continue;
    pointers.push_back(argument);
    if (!llvm::is_contained(effects.results, argument)) unexplained.push_back(argument);
  }
  Buffers buffers = reached(state, std::move(unexplained));
  for (const Value pointer : pointers) {
    for_each_target(pointer, [&](ObjectId object) {
      if (const auto id = allocation_at(object)) buffers.push_back(*id);
    });
  }
  use(buffers, !effects.moved.empty());
  if (effects.moved.empty()) return open(buffers);
  note_transfers(state, pointers, buffers);
  if (buffers.size() == 2 && buffers[0] != buffers[1] && effects.moved.size() == 2) {
    activity.exchanges.insert(
        {std::min(buffers[0], buffers[1]), std::max(buffers[0], buffers[1]), Exchange::Kind::Copy});
  }
}

void UseWatch::note_transfers(const State& state, std::span<const Value> pointers,
                              const Buffers& buffers) {
  const std::vector<Allocation>& allocations = recorder_.footprint.allocations;
  const auto note = [&](ObjectId id) {
    const Object* object = state.memory.find(id);
    const std::optional<AllocationId> own = allocation_at(id);
    if (object == nullptr || (own && allocations[*own].space != Space::Pinned) ||
        (region_of(id) == Region::Global && object->gpu_writable) ||
        object->size.constant() == object_limit ||
        object->size.range().high < tuning::least_host_buffer)
      return;
    for (const AllocationId buffer : buffers) {
      if (allocations[buffer].space != Space::Device) continue;
      const auto [host, is_new] = host_buffers_.try_emplace(id, activity.host_buffers.size());
      if (is_new) {
        const SiteId site = own ? allocations[*own].site : host_sites_.lookup(id);
        activity.host_buffers.push_back({site != 0 ? site : recorder_.quiet_site(), object->size});
      }
      if (transfers_.insert({buffer, host->second}).second)
        activity.transfers.push_back({buffer, host->second});
    }
  };
  for (const Value pointer : pointers) for_each_target(pointer, note);
}

std::shared_ptr<const Activity> UseWatch::finish() {
  if (!is_on_) return nullptr;
  const std::vector<Allocation>& allocations = recorder_.footprint.allocations;
  activity.uses.resize(allocations.size());
  for (AllocationId id = 0; id < buffers_.size(); ++id) {
    AllocationUses& uses = activity.uses[id];
    // The host reads and writes the other spaces directly, which is not watched.
    uses.is_open = uses.is_open || gave_up_ || id < replayed_ || allocations[id].untracked ||
                   allocations[id].space != Space::Device;
    if (buffers_[id].in_flight) uses.last->moment = std::numeric_limits<Moment>::max();
    uses.team = team_of(id);
  }
  return std::make_shared<const Activity>(std::move(activity));
}

}  // namespace vramfit
