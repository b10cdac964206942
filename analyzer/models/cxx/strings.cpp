// A short `std::string` keeps its text inside itself, so a write of unknown length could reach all
// the members that follow it. Before a string changes by what is not known, it gets a buffer of its
// own, with room for any length. The library's own code then does the rest.

#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/exec/memory/choice.h"
#include "analyzer/models/cxx/containers.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

constexpr Integer length_field = 8;
/// It shares its place with the text of a short string.
constexpr Integer capacity_field = 16;
constexpr Integer short_bytes = 16;
/// More than an address space holds.
constexpr Integer longest_string = Integer{1} << 48;

bool is_exact(Value value) { return value.is_known() || value.is(Value::Kind::Pointer); }

bool has_exact_arguments(Call& call) {
  for (unsigned index = 1; index < call.arity(); ++index) {
    if (!is_exact(call.arg(index))) return false;
  }
  return true;
}

bool has_known_length(Call& call, Value string) {
  return load_pointer(call, string, length_field).is_known();
}

bool is_inside(Value data, Value string) {
  return data.has_object() && data.object() == string.object();
}

bool may_be_short_text(Value pointer, Value string) {
  if (pointer.is(Value::Kind::Choice)) {
    return may_be_short_text(pointer.choice().if_true, string) ||
           may_be_short_text(pointer.choice().if_false, string);
  }
  const Integer start = string.offset() + capacity_field;
  return is_inside(pointer, string) &&
         (pointer.is(Value::Kind::LoosePointer) ||
          Range{start, start + short_bytes - 1}.contains(pointer.offset()));
}

bool may_move(Call& call, Value string) {
  // The call may read a part of the string itself, which the capacity would overwrite.
  for (unsigned index = 1; index < call.arity(); ++index) {
    if (may_be_short_text(call.arg(index), string)) return false;
  }
  return !are_requests_seen(call);
}

void set_buffer(Call& call, Value string, Value buffer) {
  const std::optional<Value> capacity =
      call.global("_ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE8capacityEv");
  const bool is_seen = capacity && call.surroundings().is_called_by_program(*capacity);
  call.store(string, buffer, 8);
  call.store_integer(
      at(call, string, capacity_field),
      is_seen ? call.unknown(call.cause(Cause::Kind::Approximation, "the capacity of a string"),
                             {short_bytes - 1, longest_string})
              : long_max,
      8);
}

/// The call is free to invalidate pointers into the string, so the old buffer is just dropped.
void prepare(Call& call, Value string, bool is_change_known) {
  if (!string.is(Value::Kind::Pointer)) return;
  const Value data = load_pointer(call, string);
  if (data.is(Value::Kind::Pointer) &&
      (!is_inside(data, string) || (is_change_known && has_known_length(call, string))))
    return;
  if (!may_move(call, string)) return;
  const Value length = load_pointer(call, string, length_field);
  // Unknown bits would be another number at each load.
  if (length.is(Value::Kind::Unknown)) {
    call.store_integer(at(call, string, length_field),
                       call.unknown(length.cause(), {0, longest_string}), 8);
  }
  const Value buffer = call.allocate_host(endless_bytes);
  for_each_choice(call, data, [&](Value each) {
    call.copy(buffer, each,
              is_inside(each, string) ? short_bytes : load_size(call, string, length_field) + 1);
  });
  set_buffer(call, string, buffer);
}

void before_construction(Call& call) {
  if (!has_exact_arguments(call) && !are_requests_seen(call))
    set_buffer(call, call.arg(0), call.allocate_host(endless_bytes));
}

void before_change(Call& call) { prepare(call, call.arg(0), has_exact_arguments(call)); }

void before_copy(Call& call) { prepare(call, call.arg(0), has_known_length(call, call.arg(1))); }

/// A move keeps pointers into a long string valid, so only one that may be short is prepared.
void prepare_move(Call& call, Value string) {
  if (!string.is(Value::Kind::Pointer)) return;
  const Value data = load_pointer(call, string);
  if (data.is(Value::Kind::Pointer) && (!is_inside(data, string) || has_known_length(call, string)))
    return;
  for_each_choice(call, data, [&](Value each) {
    call.store(string, each, 8);
    if (is_inside(each, string) || each.is(Value::Kind::Unknown)) prepare(call, string, false);
  });
}

void before_move(Call& call) { prepare_move(call, call.arg(1)); }

void before_move_assignment(Call& call) {
  prepare(call, call.arg(0), true);
  before_move(call);
}

void before_swap(Call& call) {
  for (const unsigned index : {0U, 1U}) prepare_move(call, call.arg(index));
}

constexpr Row rows[] = {
    {"std::basic_string::_M_construct(*", 2, before_construction},
    {"std::basic_string::_M_append(*|std::basic_string::_M_replace(*|"
     "std::basic_string::_M_replace_aux(*|std::basic_string::push_back(*|"
     "std::basic_string::reserve(*|std::basic_string::resize(unsigned long, char)|"
     "std::basic_string::erase(unsigned long, unsigned long)|std::basic_string::clear()",
     1, before_change},
    {"std::basic_string::_M_assign(*", 2, before_copy},
    {"std::basic_string::basic_string(std::basic_string&&*", 2, before_move},
    {"std::basic_string::operator=(std::basic_string&&)", 2, before_move_assignment},
    {"std::basic_string::swap(*", 2, before_swap},
};

}  // namespace

Table string_preparations() { return rows; }

}  // namespace vramfit::models
