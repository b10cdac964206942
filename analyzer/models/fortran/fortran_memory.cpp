// What bodies/fortran.cpp, bodies/cudafor.cpp and the Fortran front end ask of the executor.

#include <algorithm>
#include <cctype>

#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/fortran/fortran_array.h"
#include "analyzer/models/offload/offload_runtime.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

/// By the numbers that descriptors give them.
enum Memory : std::uint8_t { Host, Pinned, Device, Managed };

Family family_of(Integer memory) {
  return memory == Host ? Family::Malloc : memory == Pinned ? Family::PinnedHost : Family::Device;
}

bool is_unset(Call& call, const Expr& bytes) {
  return std::ranges::any_of(symbols_of(bytes), [&](const Expr& symbol) {
    return call.tables().causes[symbol.symbol().cause].kind == Cause::Kind::Uninitialized;
  });
}

Value take_on_host(Call& call, const Expr& bytes) {
  const CallShape shape{{}, {0}};
  // The rules see no host allocation otherwise, and an extent that was never set is as bad there.
  if (is_unset(call, bytes)) {
    const Allocation request{.space = Space::Host,
                             .family = Family::Malloc,
                             .bytes = bytes,
                             .padding = 0,
                             .pool = {},
                             .api = Api::Fortran};
    call.release(call.gpu().allocate(request, shape), Family::Malloc);
  }
  return call.allocate_for_program(bytes, shape);
}

void take_as(Call& call, Memory memory) {
  const Expr bytes = call.size(0);
  if (memory == Host) return call.give(take_on_host(call, bytes));
  Allocation request;
  request.api = Api::Fortran;
  request.space = memory == Pinned   ? Space::Pinned
                  : memory == Device ? Space::Device
                                     : Space::Managed;
  request.family = family_of(memory);
  request.bytes = bytes;
  request.gpu = ordinal(call, current_gpu(call));
  use_gpu(call, current_gpu(call));
  call.give(call.gpu().allocate(request, {{}, {0}}));
}

/// Runs `action` for each kind of memory that `memory` may stand for.
void on_memory(Call& call, const Expr& memory, const std::function<void(Memory)>& action,
               Memory first = Host) {
  if (first == Managed) return action(first);
  when(
      call, equal(memory, Integer{first}), [&] { action(first); },
      [&] { on_memory(call, memory, action, static_cast<Memory>(first + 1)); });
}

void take(Call& call) {
  on_memory(call, call.integer(1), [&](Memory memory) { take_as(call, memory); });
}

void take_temporary(Call& call) { call.give(take_on_host(call, call.size(0))); }

// A pointer may be to any kind of allocation, so the allocation itself decides where it is known.
void give_back(Call& call) {
  const Value allocation = call.arg(0);
  if (const Allocation* request = call.gpu().allocation_of(allocation))
    return call.release(allocation, request->family);
  if (allocation.has_object()) return call.release(allocation, Family::Malloc);
  on_memory(call, call.integer(1),
            [&](Memory memory) { call.release(allocation, family_of(memory)); });
}

void memory_of(Call& call) {
  const Allocation* request = call.gpu().allocation_of(call.arg(0));
  call.give_integer(request != nullptr && request->space == Space::Device ? Device : Host);
}

void overlap(Call& call) {
  const Value left = call.arg(0);
  const Value right = call.arg(1);
  call.give_integer(left.has_object() && right.has_object() ? Expr(left.object() == right.object())
                                                            : maybe(call, approximation(call)));
}

/// Whatever lies in `to` may then be any of `from`.
void mix(Call& call, const FortranArray& to, const FortranArray& from) {
  const auto [source, source_bytes] = from.span(call);
  const CauseId cause = call.cause(Cause::Kind::Approximation, "the elements of an array");
  // A copy of an unknown length tells the executor that the pointers among them went elsewhere.
  const Value scratch = call.allocate_host(source_bytes);
  call.copy(call.advance(scratch, call.unknown(cause, {0, 1})), source, source_bytes);
  call.release(scratch, Family::Malloc);
  const Value first = call.load(source, 1);
  to.overwrite(call, first.is(Value::Kind::Unknown) ? first.cause() : cause);
}

void copy_element(Call& call, const FortranArray& to, Value target, const FortranArray& from,
                  Value source) {
  if (!to.is_character() || to.element_bytes == from.element_bytes)
    return call.copy(target, source, to.element_bytes);
  write_padded(call, target, to.element_bytes, read_bytes(call, source, from.element_bytes));
}

void copy_array(Call& call) {
  const FortranArray to(call, call.arg(0));
  const FortranArray from(call, call.arg(1));
  const bool is_scalar = from.dimensions.empty() && !to.dimensions.empty();
  const bool is_solid = to.is_contiguous() == Expr(1) && from.is_contiguous() == Expr(1);
  if (call.gpu().allocation_of(to.data) != nullptr ||
      call.gpu().allocation_of(from.data) != nullptr) {
    if (is_solid && !is_scalar) {
      for (const Value side : {to.data, from.data})
        call.check_extent(side, max(to.bytes(), from.bytes()));
    }
  }
  if (is_solid && !is_scalar && to.element_bytes == from.element_bytes)
    return call.copy(to.data, from.data, to.bytes());
  if (is_solid && is_scalar && !to.is_character()) {
    const Text value = read_bytes(call, from.data, from.element_bytes);
    if (value.complete && value.known.find_first_not_of('\0') == std::string::npos)
      return call.fill(to.data, Value::known(0), to.bytes());
  }
  const auto targets = to.addresses(call);
  const auto sources = from.addresses(call);
  // Fortran reads the whole right side first.
  const bool may_overlap = to.data.has_object() && from.data.has_object() &&
                           to.data.object() == from.data.object() && !is_scalar;
  if (!targets || !sources || sources->empty() || may_overlap) return mix(call, to, from);
  for (std::size_t index = 0; index < targets->size(); ++index)
    copy_element(call, to, (*targets)[index], from,
                 (*sources)[std::min(index, sources->size() - 1)]);
}

void is_contiguous(Call& call) {
  call.give_integer(FortranArray(call, call.arg(0)).is_contiguous());
}

void touch(Call& call) {
  call.check_extent(call.arg(0), 0);
  use_gpu(call, current_gpu(call));
}

void forget(Call& call) { overwrite(call, call.arg(0), call.size(1), gpu_result(call)); }

void write_property(Call& call) {
  const DeviceProfile& device = call.target().device;
  const auto bytes = static_cast<unsigned>(call.size(1).range().low);
  const Text text = read_bytes(call, call.arg(2), call.size(3));
  if (!text.complete) return overwrite(call, call.arg(0), call.size(1), text.cause);
  std::string name = text.known;
  if (name == "name") return write_padded(call, call.arg(0), bytes, {device.product});
  if (const Integer index = call.integer(4).range().low; index >= 0)
    name += "[" + to_string(index) + "]";
  const auto is_same = [](char left, char right) {
    return std::tolower(left) == std::tolower(right);
  };
  for (const auto& [known, value] : device.properties) {
    if (std::ranges::equal(known, name, is_same))
      return call.store_integer(call.arg(0), value, bytes);
  }
  call.store_integer(call.arg(0), property(call, name), bytes);
}

/// Each argument is a descriptor or absent. A library may leave a result in a host array too.
void run_library(Call& call) {
  std::vector<Value> roots;
  for (unsigned index = 0; index < call.arity(); ++index) {
    if (call.arg(index).is_null()) continue;
    const FortranArray argument(call, call.arg(index));
    roots.push_back(argument.data);
    const bool is_last = index + 1 == call.arity() || call.arg(index + 1).is_null();
    if (!argument.dimensions.empty() || (is_last && argument.is_real()))
      argument.overwrite(call, gpu_result(call));
  }
  call.gpu().clobber_memory(roots, gpu_result(call));
  touch_gpu(call);
}

/// nvfortran keeps a partial result for each thread block, which has a warp at least.
void reserve_partial_results(Call& call, const Expr& count, const Expr& bytes_each) {
  constexpr Integer warp = 32;
  // The card holds what is reduced, so this bounds a count that is not known.
  const Integer most = call.target().device.memory.bytes.count() / warp;
  const Expr bytes = min(ceil_div(max(count, 0), warp) * bytes_each, most);
  on_gpu(call, current_gpu(call), [&](unsigned gpu) { reserve_scratch(call, gpu, bytes); });
}

void reduce_in_loop(Call& call) { reserve_partial_results(call, call.integer(0), call.size(1)); }

void reduce(Call& call) {
  constexpr Integer index_bytes = 8;
  const FortranArray array(call, call.arg(0));
  call.check_extent(array.data, 0);
  reserve_partial_results(
      call, array.elements(),
      array.element_bytes + (call.symbol().ends_with("index") ? index_bytes : 0));
  call.give(Value::unknown(gpu_result(call)));
}

void give_error_text(Call& call) {
  overwrite(call, call.arg(0), call.size(1), result_cause(call, Cause::Kind::Environment));
}

constexpr Row gpu_rows[] = {
    {"__vramfit_fortran_take", 2, take, Trait::Allocates},
    {"__vramfit_fortran_give_back", 2, give_back},
    {"__vramfit_fortran_copy", 2, copy_array},
    {"__vramfit_fortran_touch", 1, touch},
    {"__vramfit_cudafor_work", 1, run_library},
    {"__vramfit_cudafor_reduce_*", 1, reduce, Trait::Allocates},
    {"__vramfit_fortran_reduce", 2, reduce_in_loop, Trait::Allocates},
};

constexpr Row host_rows[] = {
    {"__vramfit_fortran_temporary", 1, take_temporary},
    {"__vramfit_fortran_memory_of", 1, memory_of},
    {"__vramfit_fortran_overlap", 2, overlap},
    {"__vramfit_fortran_forget", 2, forget},
    {"_FortranAIsContiguous", 1, is_contiguous},
    {"__vramfit_cudafor_property", 5, write_property},
    {"__vramfit_cudafor_nothing|__vramfit_cudafor_ignore|__vramfit_cudafor_default_stream|"
     "_FortranACUFInit",
     0, succeed},
    {"cudageterrorstring_|cudageterrorname_", 2, give_error_text},
};

}  // namespace

Table fortran_gpu_models() { return gpu_rows; }

Table fortran_memory_models() { return host_rows; }

}  // namespace vramfit::models
