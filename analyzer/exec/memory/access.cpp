#include "analyzer/exec/memory/access.h"

#include <algorithm>

#include "analyzer/exec/tuning.h"
#include "analyzer/expr/polynomial.h"

namespace vramfit {
namespace {

using Kind = Value::Kind;

constexpr std::uint64_t null_page = 4096;

bool points_nowhere(Value pointer) { return pointer.is_known() && pointer.bits() < null_page; }

bool is_exact(Value pointer) {
  return pointer.is(Kind::Pointer) && static_cast<std::uint64_t>(pointer.offset()) < object_limit;
}

std::uint64_t clamped(Integer offset) { return std::clamp<Integer>(offset, 0, object_limit); }

}  // namespace

Value Access::settle(Value pointer) const {
  pointer = Values::resolve(pointer, facts_);
  if (pointer.is(Kind::Choice)) {
    if (is_null(pointer.choice().if_true)) return settle(pointer.choice().if_false);
    if (is_null(pointer.choice().if_false)) return settle(pointer.choice().if_true);
  } else if (pointer.is(Kind::LoosePointer)) {
    const Range offsets = facts_.range(pointer.expr());
    if (offsets.single()) return values_.pointer(pointer.object(), offsets.low);
  }
  return pointer;
}

bool Access::is_null(Value pointer) const {
  if (!pointer.is(Kind::Choice)) return points_nowhere(pointer);
  return is_null(pointer.choice().if_true) && is_null(pointer.choice().if_false);
}

CauseId Access::other_writer(Value pointer) {
  if (pointer.is(Kind::Choice)) {
    return std::max(other_writer(pointer.choice().if_true),
                    other_writer(pointer.choice().if_false));
  }
  const Object* object = pointer.has_object() ? memory_.find(pointer.object()) : nullptr;
  if (object == nullptr) return 0;
  return object->gpu_writable && !object->blank
             ? values_.recorder().cause_once(Cause::Kind::Gpu, "what a running kernel writes")
             : object->exposed_to;
}

Span Access::reach(Value pointer, Integer bytes) const {
  const Object* object = memory_.find(pointer.object());
  if (object == nullptr) return {};
  const Range offsets = facts_.range(wrap(Values::offset_of(pointer), 64, true));
  return {clamped(offsets.low), clamped(std::min(offsets.high + bytes, object->size.range().high))};
}

Value Access::load(Value pointer, unsigned bytes, bool may_be_pointer) {
  if (!is_exact(pointer)) pointer = settle(pointer);
  if (is_exact(pointer)) {
    const Object* object = memory_.find(pointer.object());
    return object != nullptr ? object->read(pointer.offset(), bytes, values_)
                             : Value::uninitialized();
  }
  if (pointer.has_object()) return load_loose(pointer, bytes, may_be_pointer);
  if (pointer.is(Kind::Choice)) {
    const Choice& choice = pointer.choice();
    return values_.choose(choice.condition, load(choice.if_true, bytes, may_be_pointer),
                          load(choice.if_false, bytes, may_be_pointer), bytes);
  }
  if (may_be_pointer) memory_.spread_escapes();
  return values_.havoc({pointer});
}

Value Access::load_loose(Value pointer, unsigned bytes, bool may_be_pointer) {
  const Span span = reach(pointer, bytes);
  if (span.empty() || span.bytes() < bytes) return Value::uninitialized();
  const Object& object = *memory_.find(pointer.object());
  if (const auto byte = object.uniform_byte(span, values_)) {
    return byte->is_known() ? object.read(span.begin, bytes, values_) : *byte;
  }
  const Expr offset = Values::offset_of(pointer);
  const Polynomial terms(offset);
  const Integer stride = terms.content();
  // Only a power of two stays a stride when the offset wraps.
  const bool keeps_stride =
      (stride & (stride - 1)) == 0 || Range::of_type(64, true).contains(offset.range());
  if (keeps_stride && span.bytes() <= tuning::max_table_entries * stride) {
    Value result = Value::uninitialized();
    for (Integer at = span.begin + mod(terms.constant - span.begin, stride).number();
         at + bytes <= span.end; at += stride) {
      const Value entry = object.read(static_cast<std::uint64_t>(at), bytes, values_);
      result = result.is(Kind::Uninitialized)
                   ? entry
                   : values_.choose(equal(wrap(offset, 64, true), at), entry, result, bytes);
    }
    return result;
  }
  if (may_be_pointer)
    object.for_each_pointer(span, values_, [&](Value inner) { values_.escape(inner); });
  const Value last = object.read(span.end - 1, 1, values_);
  const CauseId contents = last.is(Kind::Unknown) ? last.cause() : 0;
  return values_.havoc({Value::unknown(contents)}, values_.cause_of(pointer));
}

void Access::store(Value pointer, Value value, unsigned bytes) {
  if (!is_exact(pointer)) {
    store_if(1, pointer, value, bytes);
    return;
  }
  const auto offset = static_cast<std::uint64_t>(pointer.offset());
  if (Object* object = memory_.edit(pointer.object(), {offset, offset + bytes}))
    object->write(offset, bytes, value, values_);
  if (values_.lets_escape(pointer.object())) values_.escape(value);
}

void Access::store_if(const Expr& condition, Value pointer, Value value, unsigned bytes) {
  pointer = settle(pointer);
  if (pointer.is(Kind::Choice)) {
    const Choice& choice = pointer.choice();
    store_if(both(condition, choice.condition), choice.if_true, value, bytes);
    store_if(both(condition, negate(choice.condition)), choice.if_false, value, bytes);
  } else if (is_exact(pointer)) {
    store(pointer,
          condition.constant() == 1 ? value
                                    : values_.choose(condition, value, load(pointer, bytes), bytes),
          bytes);
  } else {
    const CauseId stored = value.is(Kind::Uninitialized) ? 0 : values_.cause_of(value);
    values_.escape(value);
    forget(pointer, bytes,
           values_.havoc({Value::unknown(stored)}, values_.cause_of(pointer)).cause());
  }
}

void Access::forget(Value pointer, Integer bytes, CauseId cause) {
  pointer = settle(pointer);
  if (pointer.is(Kind::Choice)) {
    forget(pointer.choice().if_true, bytes, cause);
    forget(pointer.choice().if_false, bytes, cause);
  } else if (pointer.has_object()) {
    memory_.forget(pointer.object(), reach(pointer, bytes), cause);
  } else if (!points_nowhere(pointer)) {
    values_.escape(pointer);
    memory_.forget_escaped(cause);
  }
}

CauseId Access::escape_contents(Value pointer, Integer bytes) {
  pointer = settle(pointer);
  if (pointer.is(Kind::Choice)) {
    return values_.recorder().more_severe(escape_contents(pointer.choice().if_true, bytes),
                                          escape_contents(pointer.choice().if_false, bytes));
  }
  if (!pointer.has_object()) {
    memory_.spread_escapes();
    return values_.cause_of(pointer);
  }
  const Span span = reach(pointer, bytes);
  if (span.empty()) return 0;
  const Object& object = *memory_.find(pointer.object());
  object.for_each_pointer(span, values_, [&](Value inner) { values_.escape(inner); });
  const Value first = object.read(span.begin, 1, values_);
  return first.is(Kind::Unknown) ? first.cause() : values_.cause_of(pointer);
}

template <class Write>
void Access::on_both_arms(const Choice& choice, const Write& write) {
  const Memory before = memory_;
  write(choice.if_false);
  const Memory otherwise = std::exchange(memory_, before);
  write(choice.if_true);
  memory_.merge(choice.condition, otherwise);
}

std::uint64_t Access::certain_length(Value to, Range length) const {
  if (!length.single()) {
    // Bytes that were never set may take any value, since no defined run reads them.
    const Span span = reach(to, length.high);
    const auto byte =
        span.empty() ? std::nullopt : memory_.find(to.object())->uniform_byte(span, values_);
    if (byte && byte->is(Kind::Uninitialized)) return span.bytes();
  }
  return std::min(clamped(length.low), object_limit - to.offset());
}

void Access::copy(Value to, Value from, const Expr& bytes) {
  const Range length = facts_.range(bytes);
  if (length.high <= 0) return;
  to = settle(to);
  from = settle(from);
  if (to.is(Kind::Choice)) {
    on_both_arms(to.choice(), [&](Value arm) { copy(arm, from, bytes); });
    return;
  }
  if (from.is(Kind::Choice) && is_exact(to)) {
    // A length that goes with the other arm would read past this one's end, into other members.
    const Choice& choice = from.choice();
    on_both_arms(choice, [&](Value arm) {
      Facts facts = facts_;
      const bool is_possible =
          choice.if_true != choice.if_false &&
          facts.assume(arm == choice.if_true ? choice.condition : negate(choice.condition));
      copy(to, arm, is_possible ? min(facts.simplify(bytes), facts.range(bytes).high) : bytes);
    });
    return;
  }
  const Object* found = is_exact(to) && is_exact(from) ? memory_.find(from.object()) : nullptr;
  const std::uint64_t certain =
      found != nullptr ? std::min(certain_length(to, length), object_limit - from.offset()) : 0;
  // Both parts are read before either is written, since the ranges may overlap.
  const bool has_rest =
      found == nullptr || (!length.single() && certain < reach(to, length.high).bytes());
  const CauseId contents = has_rest ? escape_contents(from, length.high) : 0;
  if (certain > 0) {
    const Object source = *found;
    const auto begin = static_cast<std::uint64_t>(from.offset());
    const auto offset = static_cast<std::uint64_t>(to.offset());
    if (Object* object = memory_.edit(to.object(), {offset, offset + certain})) {
      object->copy(offset, source, {begin, begin + certain}, values_);
    } else {
      escape_contents(from, certain);
    }
    if (values_.lets_escape(to.object())) escape_contents(to, certain);
    to = Value::pointer(to.object(), static_cast<std::int64_t>(offset + certain));
  }
  if (!has_rest) return;
  const CauseId where =
      values_.recorder().more_severe(values_.cause_of(to), values_.recorder().cause_of(bytes));
  forget(to, length.high - certain, values_.havoc({Value::unknown(contents)}, where).cause());
}

void Access::fill(Value to, Value byte, const Expr& bytes) {
  const Range length = facts_.range(bytes);
  if (length.high <= 0) return;
  to = settle(to);
  if (!byte.is_known() && !byte.is(Kind::Unknown)) byte = values_.havoc({byte});
  if (to.is(Kind::Choice)) {
    on_both_arms(to.choice(), [&](Value arm) { fill(arm, byte, bytes); });
    return;
  }
  std::uint64_t certain = 0;
  if (is_exact(to) && byte.is_known()) {
    certain = certain_length(to, length);
    const Span span{clamped(to.offset()), to.offset() + certain};
    if (Object* object = memory_.edit(to.object(), span)) {
      object->fill(span, Value::known(low_bits(byte.bits(), 8)), values_);
    }
    if (length.single()) return;
    to = Value::pointer(to.object(), static_cast<std::int64_t>(span.end));
  }
  const CauseId where =
      values_.recorder().more_severe(values_.cause_of(to), values_.recorder().cause_of(bytes));
  forget(to, length.high - certain,
         byte.is_known() ? values_.havoc({}, where).cause() : byte.cause());
}

void Access::for_each_part(Value value, Range offsets,
                           llvm::function_ref<void(ObjectId, Span)> visit) {
  value = settle(value);
  if (value.is(Kind::Choice)) {
    for_each_part(value.choice().if_true, offsets, visit);
    for_each_part(value.choice().if_false, offsets, visit);
  } else if (value.is(Kind::Bundle)) {
    for (const Part& part : value.bundle().parts) for_each_part(part.value, Range(), visit);
  } else if (value.has_object() && memory_.find(value.object()) != nullptr) {
    offsets = offsets + facts_.range(wrap(Values::offset_of(value), 64, true));
    visit(value.object(), {clamped(offsets.low), clamped(offsets.high + 1)});
  }
}

void Access::forget_part(Value value, Range offsets, CauseId cause) {
  for_each_part(value, offsets, [&](ObjectId id, Span span) { memory_.forget(id, span, cause); });
}

void Access::escape_part(Value value, Range offsets) {
  for_each_part(value, offsets, [&](ObjectId id, Span span) {
    memory_.find(id)->for_each_pointer(span, values_, [&](Value inner) { values_.escape(inner); });
  });
}

void Access::clobber(Value pointer, CauseId cause) {
  pointer = settle(pointer);
  if (pointer.is(Kind::Choice)) {
    clobber(pointer.choice().if_true, cause);
    clobber(pointer.choice().if_false, cause);
  } else if (holds_pointer(pointer)) {
    memory_.forget_reachable(pointer, cause);
  } else if (!points_nowhere(pointer)) {
    memory_.forget_escaped(cause);
  }
}

}  // namespace vramfit
