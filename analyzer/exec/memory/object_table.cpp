#include "analyzer/exec/memory/object_table.h"

#include "analyzer/exec/memory/access.h"
#include "analyzer/exec/tuning.h"
#include "analyzer/support/assert.h"

namespace vramfit {

ObjectId ObjectTable::create_on_stack(State& state, const Expr& bytes) {
  const ObjectId id = object_id(Region::Stack, stack_top++);
  state.memory.create(id, Object(bytes, Value::uninitialized()));
  values_.recorder().count_known(2, tuning::work_of_stack_object);
  return id;
}

ObjectId ObjectTable::create_on_heap(State& state, const Expr& bytes, Value byte,
                                     bool gpu_writable) {
  VRAMFIT_ASSERT(heap_top_ >> index_bits == 0);
  const ObjectId id = object_id(Region::Heap, heap_top_++);
  Object object(state.facts.bounded(bytes), byte);
  object.gpu_writable = gpu_writable;
  object.blank = byte.is(Value::Kind::Unknown);
  state.memory.create(id, std::move(object));
  values_.recorder().steps += 4;
  return id;
}

Value ObjectTable::create_text(State& state, std::string_view text) {
  const ObjectId id = create_on_heap(state, text.size() + 1, Value::known(0));
  Access access(state, values_);
  for (std::size_t i = 0; i < text.size(); ++i) {
    access.store(Value::pointer(id, static_cast<std::int64_t>(i)),
                 Value::known(static_cast<unsigned char>(text[i])), 1);
  }
  return Value::pointer(id);
}

void ObjectTable::mark_untracked() {
  std::vector<Allocation>& allocations = values_.recorder().footprint.allocations;
  for (; escapes_marked_ < values_.escapes().size(); ++escapes_marked_) {
    for (const auto* table : {&allocation_of, &host_allocation_of}) {
      const auto found = table->find(values_.escapes()[escapes_marked_]);
      if (found != table->end()) allocations[found->second].untracked = true;
    }
  }
  for (const auto& [object, allocation] : registered_in) {
    if (values_.has_escaped(object)) allocations[allocation].untracked = true;
  }
}

}  // namespace vramfit
