// The host's heap. Every request succeeds.

#include "analyzer/models/libc/files.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

template <unsigned size_argument>
void allocate(Call& call) {
  call.give(call.allocate_for_program(call.size(size_argument), {{}, {size_argument}}));
}

void allocate_uncounted(Call& call) { call.give(call.allocate_host(call.size(0))); }

Value cleared_allocation(Call& call, const Expr& bytes, const CallShape& shape) {
  const Value allocation = call.allocate_for_program(bytes, shape);
  call.fill(allocation, Value::known(0), bytes);
  return allocation;
}

void allocate_cleared(Call& call) {
  call.give(cleared_allocation(call, call.size(0) * call.size(1), {{}, {0, 1}}));
}

void allocate_through(Call& call) {
  call.store(call.arg(0), call.allocate_for_program(call.size(2), {0, {2}}), 8);
  succeed(call);
}

void resize(Call& call, const Expr& bytes) {
  const Value old = call.arg(0);
  const Value allocation = call.allocate_for_program(bytes, {{}, {1}});
  when(call, negate(is_null(call, old)), [&] {
    // Where the old size is not known, any bytes will do for those past its end.
    call.copy(allocation, old, min(call.object_bytes(old).value_or(bytes), bytes));
    call.release(old, Family::Malloc);
  });
  call.give(allocation);
}

void reallocate(Call& call) { resize(call, call.size(1)); }

void reallocate_array(Call& call) { resize(call, call.size(1) * call.size(2)); }

template <Family family>
void release(Call& call) {
  call.release(call.arg(0), family);
}

void map_memory(Call& call) {
  constexpr Integer anonymous = 0x20;
  constexpr Integer fixed = 0x10;
  constexpr Integer shared = 0x1;
  constexpr Integer writable = 0x2;
  const Expr flags = call.integer(3);
  if (bitwise(Op::BitAnd, flags, fixed) != Expr(0)) return cannot_follow(call);
  const Value allocation = cleared_allocation(call, call.size(1), {{}, {1}});
  const bool has_file = bitwise(Op::BitAnd, flags, anonymous) != Expr(anonymous);
  if (has_file) map_file(call, allocation);
  if (bitwise(Op::BitAnd, flags, shared) != Expr(0)) {
    const bool is_read_only = bitwise(Op::BitAnd, call.integer(2), writable) == Expr(0);
    // An input stays as it is, unless the program reads it as if it could change.
    if (has_file && is_read_only && note_mapped_input(call, allocation)) {
      call.expose(allocation, shared_mapping_cause(call));
    } else {
      call.share(allocation, shared_mapping_cause(call));
    }
  }
  call.give(allocation);
}

constexpr Row rows[] = {
    {"malloc|valloc|pvalloc", 1, allocate<0>},
    {"aligned_alloc|memalign", 2, allocate<1>},
    {"calloc", 2, allocate_cleared},
    {"__vramfit_room", 1, allocate_uncounted},
    {"posix_memalign", 3, allocate_through},
    {"realloc", 2, reallocate},
    {"reallocarray", 3, reallocate_array},
    {"free", 1, release<Family::Malloc>},
    {"mmap|mmap64", 6, map_memory},
    {"munmap|madvise|mlock|munlock|mprotect|msync", 0, succeed},
    // `new` and `new[]`: plain, nothrow and aligned.
    {"_Zn?m|_Zn?mRKSt9nothrow_t|_Zn?mSt11align_val_t*", 1, allocate<0>},
    // `delete` and `delete[]`: those, and sized.
    {"_Zd?Pv|_Zd?Pvm|_Zd?PvRKSt9nothrow_t|_Zd?PvSt11align_val_t*|_Zd?PvmSt11align_val_t", 1,
     release<Family::New>},
};

}  // namespace

Table host_memory_models() { return rows; }

}  // namespace vramfit::models
