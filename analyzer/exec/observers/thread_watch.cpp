#include "analyzer/exec/observers/thread_watch.h"

#include "analyzer/exec/interpreter/arithmetic.h"
#include "analyzer/exec/memory/access.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {

ObjectId ThreadWatch::add_buffer(State& state, Integer bytes) {
  const ObjectId id = objects_.create_on_heap(state, object_limit, Value::unknown(0));
  buffers_[id] = bytes;
  return id;
}

bool ThreadWatch::may_be_shared(Value address) const {
  if (address.is(Value::Kind::Choice))
    return may_be_shared(address.choice().if_true) || may_be_shared(address.choice().if_false);
  return address.has_object() &&
         (region_of(address.object()) == Region::Global || buffers_.contains(address.object()) ||
          published_.contains(address.object()));
}

void ThreadWatch::note(State& state, Sighting sighting) {
  state.events =
      chains_.append(state.events, CheckLimit{static_cast<std::uint32_t>(sightings_.size())});
  sightings_.push_back(std::move(sighting));
}

void ThreadWatch::note_access(State& state, Value address, const Expr& bytes) {
  const auto buffer = address.has_object() ? buffers_.find(address.object()) : buffers_.end();
  if (buffer == buffers_.end() || bytes.range().low <= 0) return;
  const Expr end = wrap(Values::offset_of(address), 64, true) + bytes;
  if (end.mentions(Symbol::Kind::Unknown) || state.facts.range(end).high <= buffer->second.number())
    return;
  note(state, {Sighting::Kind::Access, address.object(), end});
}

void ThreadWatch::publish(State& state, Value address, Value pointer) {
  if (pointer.is(Value::Kind::Choice)) {
    const Choice& choice = pointer.choice();
    // As after `n > 0 ? malloc(n) : nullptr`. Any other pointer would be fine for the host.
    if (choice.if_false.is_null()) publish(state, address, choice.if_true);
    if (choice.if_true.is_null()) publish(state, address, choice.if_false);
    return;
  }
  if (!pointer.has_object() || !objects_.allocation_of.contains(pointer.object())) return;
  published_.insert(pointer.object());
  state.memory.forget(pointer.object(), whole_object, 0);
  if (address.has_object()) {
    note(state, {Sighting::Kind::HeapPointer, address.object(), Values::offset_of(address),
                 objects_.allocation_of.lookup(pointer.object())});
  }
}

void ThreadWatch::publish_copy(State& state, Value to, Value from, const Expr& bytes) {
  if (objects_.allocation_of.empty() || !from.is(Value::Kind::Pointer)) return;
  const Integer end = std::min(bytes.range().low, tuning::searched_struct_bytes);
  Arithmetic arithmetic(values_, state.facts);
  for (Integer offset = 0; offset + 8 <= end; offset += 8) {
    const Value word = Access(state, values_).load(arithmetic.advance(from, offset), 8);
    if (holds_pointer(word)) publish(state, arithmetic.advance(to, offset), word);
  }
  if (const Object* source = state.memory.find(from.object())) {
    source->for_each_pointer(whole_object, values_, [&](Value inner) { values_.escape(inner); });
  }
}

bool ThreadWatch::intercept(Opcode opcode, State& state, Value address, Value operand,
                            const Expr& bytes) {
  address = Values::resolve(address, state.facts);
  operand = Values::resolve(operand, state.facts);
  note_access(state, address, bytes);
  if (opcode == Opcode::Copy) note_access(state, operand, bytes);
  const bool writes = opcode == Opcode::Store || opcode == Opcode::Copy || opcode == Opcode::Fill;
  if (!writes || !may_be_shared(address)) return false;
  if (opcode == Opcode::Store && holds_pointer(operand)) {
    has_shared_a_pointer_ = true;
    publish(state, address, operand);
    return false;
  }
  if (opcode == Opcode::Copy) publish_copy(state, address, operand, bytes);
  if (has_shared_a_pointer_ || !address.has_object())
    Access(state, values_).fill(address, Value::unknown(0), bytes);
  return true;
}

}  // namespace vramfit
