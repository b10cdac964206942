#include "analyzer/exec/entry/caller_objects.h"

#include <fmt/format.h>
#include <llvm/ADT/Hashing.h>

#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

using Place = CallerObjects::Place;

/// Where the first virtual function lies in a table.
constexpr std::int64_t address_point = 16;
constexpr Integer longest_container = Integer{1} << 40;

Place part_of(Place place, const std::string& path) {
  place.path = path;
  place.origin.path = path;
  place.initial.reset();
  return place;
}

Place element_of(const Place& place, std::uint64_t index) {
  return part_of(place, fmt::format("{}[{}]", place.path, index));
}

Place named_part_of(const Place& place, const std::string& name) {
  if (name.empty()) return place;
  return part_of(place, place.path.empty() ? name : place.path + "." + name);
}

/// How many elements behind a pointer get names. Text and real numbers get none.
std::uint64_t named_elements(const Shape& element) {
  if (element.kind == Shape::Kind::Opaque || element.bytes < 2) return 0;
  return element.kind == Shape::Kind::Record && element.bytes > tuning::max_listed_struct_bytes
             ? 1
             : tuning::named_elements;
}

}  // namespace

std::string with_member(const std::string& members, const std::string& type, const Shape& shape,
                        const Shape::Member& member) {
  if (!shape.is_users || member.name.empty()) return members;
  return fmt::format("{}/{}::{}", members, type, member.name);
}

Value CallerObjects::unknown(const Place& place) {
  return Value::unknown(
      machine_.recorder.cause_at(Cause::Kind::Argument, place.origin, place.where));
}

Expr CallerObjects::symbol(Place place, Range range, bool is_choice) {
  place.origin.is_choice = is_choice;
  Recorder& recorder = machine_.recorder;
  const CauseId cause = unknown(place).cause();
  if (place.is_state || recorder.footprint.inputs.size() >= tuning::max_caller_inputs)
    return recorder.symbol(cause, range);
  const KnownInput input{.key = llvm::hash_combine(place.path, place.origin.name, place.origin.root,
                                                   place.holder.call),
                         .name = place.path,
                         .origin = place.origin,
                         .range = range,
                         .initial = place.initial};
  return machine_.inputs.read({}, input, recorder.footprint.causes[cause].site, cause, range);
}

Value CallerObjects::number(const Place& place, const Shape& shape) {
  const auto bits = static_cast<unsigned>(8 * shape.bytes);
  const auto [entry, is_new] = numbers_.try_emplace(
      fmt::format("{} {} {} {}", place.holder.call, place.origin.name, place.path, bits));
  if (!is_new) return entry->second;
  Range range = Range::of_type(bits, shape.kind != Shape::Kind::Unsigned);
  if (shape.kind == Shape::Kind::Flag) range = {0, 1};
  if (shape.kind == Shape::Kind::Length) range = {0, longest_container};
  // A fault is reported only at a value that has a name, but flags may be combined.
  if (shape.kind == Shape::Kind::Enumeration && machine_.request.is_trial())
    range = {shape.least, shape.most};
  const Expr value = symbol(
      place, range, shape.kind == Shape::Kind::Flag || shape.kind == Shape::Kind::Enumeration);
  if (bits >= 32 && !place.holder.members.empty() && !value.constant())
    handles_.emplace_back(value, place);
  return entry->second = machine_.values.integer(value, bits);
}

Value CallerObjects::add(Foreign foreign) {
  const Place& place = foreign.place;
  const ObjectId id = machine_.image.foreign_object(fmt::format(
      "caller {} {} {} {}", place.holder.call, place.origin.name, place.path, foreign.type));
  ++foreign.place.depth;
  objects_.try_emplace(id, std::move(foreign));
  return Value::pointer(id);
}

Value CallerObjects::reference(const Place& place, const std::string& type) {
  return add({place, type});
}

void CallerObjects::fill(Object& object, const Place& place, const std::string& type) {
  room_ = tuning::max_caller_members;
  write(object, 0, place, type);
}

void CallerObjects::write(Object& object, std::uint64_t offset, const Place& place,
                          const std::string& type) {
  const Program& program = machine_.image.program();
  const Shape& shape = program.shape(type);
  if (room_ == 0 || shape.kind == Shape::Kind::Opaque) return;
  const auto put = [&](Value value) {
    --room_;
    machine_.recorder.steps += tuning::caller_member_cost;
    object.write(offset, shape.bytes, value, machine_.values);
  };
  switch (shape.kind) {
    case Shape::Kind::Null:
      return put(Value::known(0));
    case Shape::Kind::Pointer:
    case Shape::Kind::Reference: {
      const bool is_pointer = shape.kind == Shape::Kind::Pointer;
      if (place.depth < tuning::max_caller_depth)
        put(add({place, shape.element, is_pointer, is_pointer}));
      return;
    }
    case Shape::Kind::Array: {
      const Shape& element = program.shape(shape.element);
      const std::uint64_t named =
          element.bytes < 2 ? 0 : std::min(shape.count, tuning::named_array_elements);
      for (std::uint64_t i = 0; i < named; ++i)
        write(object, offset + i * element.bytes, element_of(place, i), shape.element);
      return;
    }
    case Shape::Kind::Vector:
      return write_vector(object, offset, place, shape);
    case Shape::Kind::Tensor:
      return write_tensor(object, place, shape);
    case Shape::Kind::Record:
      write_members(object, offset, place, type, shape);
      if (!shape.virtuals.empty() && !shape.is_abstract) write_table(object, offset, shape);
      return;
    default:
      return put(number(place, shape));
  }
}

void CallerObjects::write_members(Object& object, std::uint64_t offset, const Place& place,
                                  const std::string& type, const Shape& shape) {
  for (const Shape::Member& member : shape.members) {
    Place own = named_part_of(place, member.name);
    own.holder.members = with_member(place.holder.members, type, shape, member);
    const TensorSpecs& tensors = machine_.request.choices.tensors;
    const auto tensor = member.name == "has_value()" ? tensors.find(place.path) : tensors.end();
    if (tensor != tensors.end() && tensor->second.is_given) {
      object.write(offset + member.offset, 1, Value::known(tensor->second.exists), machine_.values);
    } else {
      write(object, offset + member.offset, own, member.type);
    }
  }
}

// It is taken to be full, which changes nothing but when its elements move.
void CallerObjects::write_vector(Object& object, std::uint64_t offset, const Place& place,
                                 const Shape& shape) {
  const Integer stride = machine_.image.program().shape(shape.element).bytes;
  if (stride == 0 || place.depth >= tuning::max_caller_depth) return;
  Values& values = machine_.values;
  const Value count =
      number(named_part_of(place, "size()"), {.kind = Shape::Kind::Length, .bytes = 8});
  const Expr bytes = stride * values.low_bits_of(count, 64);
  const Value begin =
      add({.place = place, .type = shape.element, .is_array = true, .bytes = bytes});
  const Value end = values.pointer(begin.object(), bytes);
  for (const Value pointer : {begin, end, end})
    object.write(std::exchange(offset, offset + 8), 8, pointer, values);
  --room_;
}

void CallerObjects::write_table(Object& object, std::uint64_t offset, const Shape& shape) {
  const Value table =
      add({.place = {}, .type = fmt::format("{}", fmt::ptr(&shape)), .table_of = &shape});
  object.write(offset, 8, Value::pointer(table.object(), address_point), machine_.values);
}

Object CallerObjects::make_table(const Foreign& table) {
  Object object(object_limit, Value::unknown(machine_.recorder.cause_once(
                                  Cause::Kind::Unmodelled, "the type of the caller's object")));
  std::uint64_t offset = address_point;
  for (const std::string& symbol : table.table_of->virtuals) {
    if (const std::optional<Value> function = machine_.image.global(symbol))
      object.write(offset, 8, *function, machine_.values);
    offset += 8;
  }
  object.read_only = true;
  return object;
}

Object CallerObjects::make_polymorphic(ObjectId id, const Foreign& foreign) {
  const Program& program = machine_.image.program();
  const Value other = Value::unknown(cause_of(id));
  Object any(object_limit, other);
  room_ = tuning::max_caller_members;
  write_members(any, 0, foreign.place, foreign.type, program.shape(foreign.type));
  const std::vector<std::string> types = program.overriders(foreign.type);
  if (types.empty() || types.size() > tuning::max_overriders) return any;
  for (const std::string& type : types) {
    // What lies past its end gives way, in a merge, to the members of a larger class.
    Object one(object_limit, Value::uninitialized());
    one.fill({0, program.shape(type).bytes}, other, machine_.values);
    fill(one, foreign.place, type);
    if (type != types.front())
      one.merge(machine_.recorder.symbol(other.cause(), {0, 1}), any, machine_.values);
    any = std::move(one);
  }
  return any;
}

Object CallerObjects::make(ObjectId id) {
  Foreign& foreign = objects_.at(id);
  foreign.is_touched = true;
  if (foreign.table_of != nullptr) return make_table(foreign);
  const Shape& shape = machine_.image.program().shape(foreign.type);
  const bool is_vector = !foreign.bytes.constant();
  Object object(foreign.bytes, Value::unknown(cause_of(id)));
  if (!shape.virtuals.empty() && !is_vector) {
    object = make_polymorphic(id, foreign);
  } else if (!foreign.is_array) {
    fill(object, foreign.place, foreign.type);
  } else {
    room_ = tuning::max_caller_members;
    for (std::uint64_t i = 0; i < named_elements(shape); ++i) {
      // `p->n` reads better as `p.n` than as `p[0].n`.
      const bool is_plain = i == 0 && !is_vector && shape.kind >= Shape::Kind::Vector;
      write(object, i * shape.bytes, is_plain ? foreign.place : element_of(foreign.place, i),
            foreign.type);
    }
  }
  Values& values = machine_.values;
  if (values.has_escaped(id))
    object.for_each_pointer(whole_object, values, [&](Value inner) { values.escape(inner); });
  return object;
}

bool CallerObjects::is_untouched(ObjectId id) const {
  const auto found = objects_.find(id);
  return found != objects_.end() && !found->second.is_touched && found->second.table_of == nullptr;
}

Expr CallerObjects::exists(ObjectId id) {
  Foreign& foreign = objects_.at(id);
  if (!foreign.may_be_null) return 1;
  if (!foreign.exists) {
    Place place = foreign.place;
    place.origin.is_pointer = true;
    foreign.exists = symbol(place, {0, 1}, true);
  }
  return *foreign.exists;
}

CauseId CallerObjects::cause_of(ObjectId id) {
  Foreign& foreign = objects_.at(id);
  if (foreign.cause == 0) foreign.cause = unknown(foreign.place).cause();
  return foreign.cause;
}

const Place* CallerObjects::place_of(Value value) const {
  if (value.has_object()) {
    const auto found = objects_.find(value.object());
    return found != objects_.end() ? &found->second.place : nullptr;
  }
  if (!value.is(Value::Kind::Formula)) return nullptr;
  const auto found =
      std::ranges::find(handles_, value.expr(), &decltype(handles_)::value_type::first);
  return found != handles_.end() ? &found->second : nullptr;
}

}  // namespace vramfit
