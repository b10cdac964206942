// How a model allocates and releases memory.
#include <fmt/format.h>

#include "analyzer/exec/interpreter/model_call.h"
#include "analyzer/exec/observers/host_path.h"
#include "analyzer/footprint/lost_cause.h"

namespace vramfit {
namespace {

bool is_host(Family family) { return family == Family::Malloc || family == Family::New; }

Value gpu_contents(Machine& machine) {
  const CauseId cause = machine.recorder.cause_once(Cause::Kind::Gpu, "the contents of GPU memory");
  machine.policy.note_kernel_result(cause);
  return Value::unknown(cause);
}

}  // namespace

Value ModelCall::allocate(Allocation request, const CallShape& shape) {
  const Value pointer = prepare(std::move(request), shape);
  commit(pointer, unknown_queue);
  return pointer;
}

Expr ModelCall::is_refused(const Allocation& request) {
  has_asked_for_room_ = true;
  return machine_.refusals.condition(*state_, request);
}

Value ModelCall::refuse(const Allocation& request, const CallShape& shape) {
  machine_.exits.on_progress(*state_);
  return machine_.refusals.refuse(*state_, site(shape), request.bytes);
}

void ModelCall::note_work(std::span<const Value> roots) {
  machine_.refusals.on_work(*state_, roots);
  machine_.exits.on_work(*state_);
}

Value ModelCall::prepare(Allocation request, const CallShape& shape) {
  request.site = site(shape);
  request.bytes = state_->facts.bounded(request.bytes);
  request.leeway = state_->facts.bounded(request.leeway);
  machine_.observers.on_request(request, lineages_, state_->facts);
  // A handle is opaque, so a model may keep what it knows there, and no kernel writes it.
  const bool is_data = request.space != Space::Library && request.space != Space::Array;
  const Value byte = is_driver_object(request.family) ? Value::known(0) : gpu_contents(machine_);
  const ObjectId id = machine_.objects.create_on_heap(
      *state_, is_data ? request.bytes : object_limit, byte, is_data);
  machine_.objects.allocation_of[id] = machine_.add_request(std::move(request));
  return Value::pointer(id);
}

void ModelCall::commit(Value prepared, QueueId queue) {
  const ObjectId object = prepared.object();
  const AllocationId id = machine_.objects.allocation_of.lookup(object);
  if (state_->memory.find(object) == nullptr) {
    Object again(machine_.recorder.footprint.allocations[id].bytes, gpu_contents(machine_));
    again.gpu_writable = again.blank = true;
    state_->memory.create(object, std::move(again));
  }
  state_->memory.set_present(object);
  const Allocation& request = machine_.recorder.footprint.allocations[id];
  machine_.refusals.on_request(*state_, request, has_asked_for_room_);
  if (request.space != Space::Library && request.space != Space::Host)
    machine_.exits.on_progress(*state_);
  record(Allocate{id, queue});
}

Expr ModelCall::is_live(Value prepared) {
  const Object* object = prepared.has_object() ? state_->memory.find(prepared.object()) : nullptr;
  return object != nullptr ? object->present : 0;
}

void ModelCall::release_in_order(Value pointer, QueueId queue) {
  effects_.releases = true;
  release_allocation(pointer, Family::Device, queue);
}

Value ModelCall::allocate_for_program(const Expr& bytes, const CallShape& shape) {
  const Value buffer = allocate_host(bytes);
  machine_.refusals.on_host_request(*state_, bytes);
  if (machine_.request.counts_host) {
    machine_.objects.host_allocation_of[buffer.object()] =
        count_host_allocation(machine_, *state_, site(shape), bytes);
  } else {
    machine_.observers.on_host_buffer(buffer.object(), bytes, shape);
  }
  return buffer;
}

// What the caller holds is not counted, so no event says that it goes.
void ModelCall::release_callers(const CallerObjects::Place& place, Value pointer, Family family) {
  if (is_host(family) || (pointer.has_object() &&
                          state_->facts.range(machine_.callers.exists(pointer.object())).high == 0))
    return;
  machine_.trial_notes.released.push_back(place.holder);
}

void ModelCall::release_on_host(ObjectId object) {
  if (const auto found = machine_.objects.host_allocation_of.find(object);
      found != machine_.objects.host_allocation_of.end())
    record(Release{found->second, Family::Malloc, 0, machine_.observers.tick()});
  // Its address was all that could undo a registration.
  for (const auto& [host, id] : machine_.objects.registered_in) {
    if (host == object) machine_.recorder.footprint.allocations[id].ownership.lost_at = site({});
  }
  ++machine_.objects.freed_host_objects;
  state_->memory.erase(object);
}

// A hidden variable points to an allocation for each registration, so that paths can differ.
std::optional<Value> ModelCall::registration_of(Value pointer) {
  if (!pointer.is(Value::Kind::Pointer)) return std::nullopt;
  return variable(fmt::format("registration {} {}", pointer.object(), pointer.offset()));
}

void ModelCall::allocate_in_place(Value pointer, Allocation request, const CallShape& shape) {
  pointer = Values::resolve(pointer, state_->facts);
  const Value buffer = allocate(std::move(request), shape);
  if (pointer.has_object()) state_->memory.make_gpu_writable(pointer.object());
  if (const auto registration = registration_of(pointer)) {
    store(*registration, buffer, 8);
    // The address alone is enough to undo it.
    machine_.objects.registered_in.emplace_back(
        pointer.object(), machine_.objects.allocation_of.lookup(buffer.object()));
  } else {
    machine_.values.escape(buffer);
  }
}

void ModelCall::release_registration(Value pointer) {
  const auto registration = registration_of(pointer);
  const Value buffer = registration ? load(*registration, 8) : Value();
  if (buffer.is_null()) {
    if (pointer.has_object()) machine_.values.escape(Value::pointer(pointer.object()));
    record(ReleaseUntracked{Family::Registered, cause_of(pointer)});
    return;
  }
  store(*registration, Value::known(0), 8);
  release_allocation(buffer, Family::Registered);
}

void ModelCall::release_allocation(Value pointer, Family family, std::optional<QueueId> queue,
                                   bool is_only_choice) {
  pointer = Values::resolve(pointer, state_->facts);
  machine_.trial_notes.releases |= !is_host(family);
  if (pointer.is(Value::Kind::Choice)) {
    const Choice& choice = pointer.choice();
    branch(
        choice.condition, [&] { release_allocation(choice.if_true, family, queue, false); },
        [&] { release_allocation(choice.if_false, family, queue, false); });
    return;
  }
  if (pointer.is_null() || pointer.is(Value::Kind::Uninitialized)) return;
  if (const CallerObjects::Place* place = machine_.callers.place_of(pointer))
    return release_callers(*place, pointer, family);
  if (!pointer.has_object()) {
    if (!is_host(family) || machine_.request.counts_host)
      record(ReleaseUntracked{is_host(family) ? Family::Malloc : family, cause_of(pointer)});
    return;
  }
  if (machine_.values.is_null_object(pointer.object())) return;
  const auto found = machine_.objects.allocation_of.find(pointer.object());
  const auto note_stray = [&](std::optional<AllocationId> inside) {
    std::vector<StrayRelease>& strays = machine_.recorder.footprint.stray_releases;
    if (family == Family::Handle || is_driver_object(family) || !pointer.is(Value::Kind::Pointer))
      return;
    // In a library, a test whose outcome is not known mostly asks who owns the pointer.
    const auto is_lost = [](const Expr& condition) {
      return condition.mentions(Symbol::Kind::Unknown);
    };
    if (machine_.request.is_library() &&
        std::ranges::any_of(state_->facts.since(machine_.facts_before_call), is_lost))
      return;
    // A pointer and the flag that says who owns it may have been lost apart from each other.
    const std::vector<Expr> tests = state_->facts.since({});
    const bool is_doubtful =
        !tests.empty() && lost_cause(machine_.recorder.footprint, tests.back());
    if (is_doubtful && !is_only_choice) return;
    const StrayRelease stray{site({}), inside, pointer.offset(), is_only_choice && !is_doubtful};
    const auto earlier = std::ranges::find(strays, stray.site, &StrayRelease::site);
    if (earlier == strays.end()) {
      strays.push_back(stray);
    } else if (stray.certain && !earlier->certain) {
      *earlier = stray;
    }
  };
  if (found == machine_.objects.allocation_of.end()) {
    if (!is_host(family)) note_stray(std::nullopt);
    if (is_host(family) && region_of(pointer.object()) == Region::Heap)
      release_on_host(pointer.object());
    return;
  }
  // Only the start of an allocation releases it.
  branch(
      equal(Values::offset_of(pointer), 0),
      [&] {
        record(Release{found->second, family, site({}), machine_.observers.tick(), queue});
        if (machine_.recorder.footprint.allocations[found->second].family == family)
          state_->memory.erase(pointer.object());
      },
      [&] { note_stray(found->second); });
}

void ModelCall::release(Value pointer, Family family) {
  pointer = Values::resolve(pointer, state_->facts);
  effects_.releases = true;
  if (family == Family::Registered && !pointer.is_null()) {
    release_registration(pointer);
  } else {
    release_allocation(pointer, family);
  }
}

const Allocation* ModelCall::allocation_of(Value pointer) {
  pointer = Values::resolve(pointer, state_->facts);
  if (!pointer.has_object()) return nullptr;
  const auto found = machine_.objects.allocation_of.find(pointer.object());
  return found != machine_.objects.allocation_of.end()
             ? &machine_.recorder.footprint.allocations[found->second]
             : nullptr;
}

void ModelCall::check_extent(Value pointer, const Expr& bytes) {
  pointer = Values::resolve(pointer, state_->facts);
  note_moved(pointer);
  if (!function_.model->host_only) note_work({});
  if (notes_uses_) machine_.observers.on_copy_from(*state_, pointer, bytes);
  machine_.observers.on_sizes(arguments_);
  const std::optional<Expr> available = object_bytes(pointer);
  if (available) extents_.check_access(*state_, pointer, bytes, *available);
}

void ModelCall::record(Event event) { machine_.record(*state_, std::move(event)); }

Range ModelCall::bytes_in_use(unsigned gpu) {
  // A summarised iteration stands for later ones too, before which more may have been allocated.
  return machine_.summaries > 0 ? Range{0, unbounded} : machine_.meter.bytes_in_use(*state_, gpu);
}

}  // namespace vramfit
