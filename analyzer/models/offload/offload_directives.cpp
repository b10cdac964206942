// The calls that the front end makes of OpenMP's and OpenACC's directives.

#include <algorithm>
#include <vector>

#include "analyzer/exec/memory/object_id.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/offload/offload_runtime.h"
#include "analyzer/models/offload/present_table.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

namespace item = offload::item;

/// How many pointers are followed from an item to data that no clause names, as along a list.
constexpr unsigned most_implied_pointers = 256;

/// The arguments of a call that is about one item.
struct Item {
  explicit Item(Call& call)
      : section{call.arg(1), call.size(0), call.arg(3).bits(), load_pointer(call, call.arg(2))},
        device(call.integer(4)) {
    if (device == Expr(offload::openacc_async_device)) section.flags |= item::deferred;
  }

  [[nodiscard]] bool has(std::uint64_t flag) const { return (section.flags & flag) != 0; }
  [[nodiscard]] bool is_argument() const {
    return is_openacc_device(device) && has(item::implicit) && has(item::to) &&
           !item::is_member(section.flags) &&
           section.bytes.range().high <= offload::most_argument_bytes;
  }

  Section section;
  Expr device;
};

CallShape item_shape() { return {std::nullopt, {0}}; }

void enter(Call& call) {
  const Item item(call);
  on_offload_device(call, item.device, [&](unsigned gpu) {
    PresentTable table(call, gpu);
    if (!item.is_argument()) table.enter(item.section, item_shape());
    if (!item.has(item::returns_address)) return;
    table.translate(
        item.section.base, [&](Value address) { call.store(call.arg(2), address, 8); }, [] {});
  });
}

/// In OpenACC, `delete(p)` and `self(p)` without a range are about what a pointer leads to.
void for_each_meant(Call& call, const Item& item, PresentTable& table,
                    const std::function<void(const Section&)>& action) {
  const Section& section = item.section;
  if (!is_openacc_device(item.device) || section.bytes != Expr(8) ||
      item.has(item::of_region | item::holds))
    return action(section);
  const auto follow = [&] {
    for_each_inner_pointer(call, section.begin, 8, [&](Value pointer, Integer) {
      for_each_choice(call, pointer, [&](Value one) {
        if (one.has_object()) action({one, bytes_from(call, one), section.flags});
      });
    });
  };
  table.translate(section.begin, [&](Value) { action(section); }, follow);
}

void exit(Call& call) {
  const Item item(call);
  const Section& section = item.section;
  on_offload_device(call, item.device, [&](unsigned gpu) {
    // With one memory, a region writes the host's data whatever the clauses say.
    const bool writes_through = item.is_argument() || is_built_with(call, offload::unified_mark);
    if (writes_through && item.has(item::of_region) && !item.has(item::unwritten))
      copy_back(call, section.begin, section.bytes);
    PresentTable table(call, gpu);
    if (!item.is_argument())
      for_each_meant(call, item, table, [&](const Section& meant) { table.exit(meant); });
  });
}

void update(Call& call) {
  const Item item(call);
  if (!item.has(item::from)) return;
  on_offload_device(call, item.device, [&](unsigned gpu) {
    if (item.has(item::strided)) return call.clobber(item.section.base, gpu_result(call));
    PresentTable table(call, gpu);
    for_each_meant(call, item, table, [&](const Section& meant) { table.update_host(meant); });
  });
}

using PointerAction = std::function<void(Value pointer, bool is_in_table)>;

/// Follows pointers to any depth. Each comes before those that it leads to.
class PointerWalk {
 public:
  PointerWalk(Call& call, const PointerAction& action) : call_(call), action_(action) {}

  void from(Value begin, const Expr& bytes) {
    way_.push_back(begin.object());
    for_each_inner_pointer(call_, begin, bytes, [&](Value word, Integer) {
      for_each_choice(call_, word, [&](Value pointer) { follow(pointer, bytes); });
    });
    way_.pop_back();
  }

  [[nodiscard]] bool is_complete() const { return count_ <= most_implied_pointers; }

 private:
  void follow(Value pointer, const Expr& holder_bytes) {
    if (!pointer.has_object() || std::ranges::count(way_, pointer.object()) != 0) return;
    const Expr bytes = bytes_from(call_, pointer);
    if (++count_ > most_implied_pointers) return;
    // A small global is most often a text or a table of functions.
    if (region_of(pointer.object()) != Region::Global || bytes.range().high > most_struct_bytes)
      action_(pointer, holder_bytes.range().high > most_struct_bytes);
    from(pointer, bytes);
  }

  Call& call_;
  const PointerAction& action_;
  std::vector<ObjectId> way_;
  unsigned count_ = 0;
};

/// The HPC SDK copies what a region's pointers lead to, as far as it can work that out. With one
/// memory, the driver moves it.
void for_each_implied(Call& call, PresentTable& table, const Item& item,
                      const PointerAction& action) {
  const bool implies = is_openacc_device(item.device) || is_built_with(call, offload::nvhpc_mark) ||
                       is_built_with(call, offload::unified_mark);
  if (!implies || item::is_member(item.section.flags)) return;
  const bool is_pointer = item.section.bytes == Expr(0);
  if (is_pointer && !item.has(item::implicit)) return;
  for_each_choice(call, item.section.begin, [&](Value begin) {
    if (is_pointer) action(begin, false);
    if (!begin.has_object() || table.has_rows(begin)) return;
    const Expr bytes = is_pointer ? bytes_from(call, begin) : item.section.bytes;
    PointerWalk walk(call, action);
    walk.from(begin, bytes);
    if (!walk.is_complete()) {
      call.gpu().record(Gap{call.cause(
          Cause::Kind::Library, "how much the compiler copies of a long chain of pointers")});
    }
    // The region follows pointers from here, and none of them is known.
    bool knows_any = !item.has(item::leads_on) || call.gpu().allocation_of(begin) != nullptr;
    for_each_inner_pointer(call, begin, bytes, [&](Value, Integer) { knows_any = true; });
    if (!knows_any) action(Value::unknown(call.cause_of(load_pointer(call, begin))), false);
  });
}

void imply(Call& call) {
  const Item item(call);
  on_offload_device(call, item.device, [&](unsigned gpu) {
    PresentTable table(call, gpu);
    for_each_implied(call, table, item, [&](Value pointer, bool is_in_table) {
      const auto write = [&] {
        if (!item.has(item::reads_only)) copy_back(call, pointer, bytes_from(call, pointer));
      };
      if (is_built_with(call, offload::unified_mark)) write();
      table.imply(pointer, item_shape(), [&] {
        write();
        if (!is_in_table) return;
        call.gpu().record(Gap{call.cause(Cause::Kind::Library,
                                         "how much the compiler copies of an array of pointers")});
      });
    });
  });
}

void leave(Call& call) {
  const Item item(call);
  on_offload_device(call, item.device, [&](unsigned gpu) {
    PresentTable table(call, gpu);
    for_each_implied(call, table, item, [&](Value pointer, bool) {
      table.end_implied(pointer, item.has(item::deferred));
    });
  });
}

void run(Call& call) {
  const auto launch = [&](unsigned gpu) {
    reserve_for_region(call, gpu, call.size(2), call.size(3));
    if (!call.arg(4).is_null()) reserve_unknown(call, gpu, read_text(call, call.arg(4)).known);
    call.gpu().clobber_memory({}, gpu_result(call));
    succeed(call);
  };
  on_offload_device(call, call.integer(0), launch, [&] { call.give_integer(1); });
}

void announce_rows(Call& call) { expect_rows(call, call.arg(0), call.arg(1), call.size(2)); }

void end_declare(Call& call) {
  on_offload_device(call, offload::openacc_device, [&](unsigned gpu) {
    const Value host = load_pointer(call, call.arg(0));
    PresentTable(call, gpu).exit({host, bytes_from(call, host), item::from});
  });
}

constexpr Row rows[] = {
    {"__vramfit_offload_enter", 5, enter, Trait::Allocates},
    {"__vramfit_offload_exit", 5, exit, Trait::Allocates},
    {"__vramfit_offload_update", 5, update, Trait::Allocates},
    {"__vramfit_offload_imply", 5, imply, Trait::Allocates},
    {"__vramfit_offload_leave", 5, leave, Trait::Allocates},
    {"__vramfit_offload_run", 5, run, Trait::Allocates},
    {"__vramfit_offload_wait", 0, HeldMemory::end_deferred},
    {"__vramfit_acc_rows", 3, announce_rows},
    {"__vramfit_acc_end_declare", 1, end_declare, Trait::Allocates},
};

}  // namespace

Table offload_directive_models() { return rows; }

}  // namespace vramfit::models
