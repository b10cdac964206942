// TensorRT. What it takes for engines, contexts and builds is its own secret, so all of that is one
// input, held from its first object on. bodies/tensorrt_objects.cpp leads every method here.

#include <array>
#include <vector>

#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/libraries/library_sizes.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

constexpr Integer object_bytes = 32;
/// No struct of its API is larger.
constexpr Integer largest_struct = 256;

Value objects(Call& call) { return *call.global("__vramfit_tensorrt_objects"); }

/// A logger, an allocator, a calibrator or a plugin. Returns whether `object` is one.
bool adopt(Call& call, Value object) {
  const Value vtable = load_pointer(call, object);
  if (!call.surroundings().note_library_class(vtable)) return false;
  for (Integer offset = 0;; offset += 8) {
    const Value method = load_pointer(call, vtable, offset);
    if (!method.is(Value::Kind::Pointer)) break;
    // This also finds the plugins that a creator makes, whose methods no callback shows.
    if (call.surroundings().is_defined(method) && call.control().may_allocate(method)) {
      run_other_code(call);
      return true;
    }
  }
  call.control().call_back_through(std::array{object}, CallbackTime::Concurrent);
  return true;
}

/// It fills in structs and arrays, but none of the program's own pointers.
void may_write(Call& call, Value pointer, CauseId cause) {
  const auto is_pointer = [](Value word) {
    return word.has_object() || word.is(Value::Kind::Choice);
  };
  // The text of a short `std::string` is a name, which it only reads.
  if (pointer.is(Value::Kind::Pointer) && pointer.offset() >= 16 &&
      load_pointer(call, pointer, -16) == pointer)
    return;
  Integer bytes = pointer.is(Value::Kind::Pointer) ? -pointer.offset() & 7 : 0;
  while (bytes < largest_struct && !is_pointer(load_pointer(call, pointer, bytes))) bytes += 8;
  overwrite(call, pointer, bytes < largest_struct ? bytes : long_max, cause);
}

void give_object(Call& call, CauseId cause) {
  const Value any =
      call.choose(maybe(call, cause), objects(call), at(call, objects(call), object_bytes));
  call.give(call.choose(maybe(call, cause), any, Value::known(0)));
}

void create(Call& call) {
  const Value is_started = call.variable("TensorRT started");
  when(call, equal(load_int(call, is_started), 0), [&] {
    const Expr bytes = library_input(call, "tensorrt_bytes", {0, unbounded}, call.arity());
    call.gpu().leave_to_driver(allocate_for_library(call, bytes, {call.arity(), {}}));
    call.store(is_started, Value::known(1), 4);
  });
  call.assume(
      "TensorRT holds `tensorrt_bytes` from its first object to the end, and no pinned memory");
  adopt(call, call.arg(1));
  give_object(call, call.cause(Cause::Kind::Library, "what TensorRT gives"));
}

void call_method(Call& call) {
  const CauseId cause = call.cause(Cause::Kind::Library, "what TensorRT gives");
  std::vector<Value> roots;
  for (unsigned index = 0; index < call.arity(); ++index) {
    roots.push_back(call.arg(index));
    for_each_choice(call, call.arg(index), [&](Value each) {
      if (each.has_object() && each.object() != objects(call).object() &&
          call.gpu().allocation_of(each) == nullptr && !adopt(call, each))
        may_write(call, each, cause);
    });
  }
  // Addresses that earlier calls were given may be used now.
  call.gpu().clobber_memory(roots, cause);
  call.gpu().clobber_memory({}, cause);
  if (call.surroundings().wants_pointer()) return give_object(call, cause);
  call.give(Value::unknown(cause));
}

constexpr Row rows[] = {
    {"TensorRT_runtime", 2, create, Trait::Allocates},
    {"__vramfit_tensorrt_method", 0, call_method},
    {"getInferLib*Version|initLibNvInferPlugins", 0, no_effect},
};

}  // namespace

Table tensorrt_models() { return rows; }

}  // namespace vramfit::models
