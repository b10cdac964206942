#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <vector>

#include "analyzer/exec/memory/object.h"
#include "analyzer/exec/memory/object_id.h"

namespace vramfit {

/// What the memories of all paths have in common.
class MemoryContext {
 public:
  MemoryContext() = default;
  MemoryContext(const MemoryContext&) = delete;
  MemoryContext& operator=(const MemoryContext&) = delete;
  virtual ~MemoryContext() = default;

  virtual Values& shared_values() = 0;
  /// What a global holds until a path writes it.
  virtual const Object& initial(ObjectId global) = 0;
  /// Called only while `watching` is set.
  virtual void on_write(ObjectId id, Span span) = 0;

  bool watching = false;
  /// Counts the writes through unknown pointers.
  std::uint64_t blind_writes = 0;
};

/// The objects of one path. Copies are cheap.
class Memory {
 public:
  explicit Memory(MemoryContext& context) : context_(&context), values_(&context.shared_values()) {}

  /// Null once the object is gone.
  [[nodiscard]] const Object* find(ObjectId id) const {
    const Object* object = objects_.of(id).find(index_of(id));
    return object != nullptr || region_of(id) != Region::Global ? object : &context_->initial(id);
  }
  /// The same, and null too for a caller's object that nothing has touched. Looking into all that
  /// those lead to would never end.
  [[nodiscard]] const Object* find_touched(ObjectId id) const {
    return is_untouched(id) ? nullptr : find(id);
  }
  /// Null where the object is gone, read-only or shared. `span` is what the caller will write.
  Object* edit(ObjectId id, Span span);
  /// Stores known bits where that is quick. Otherwise it does nothing, and says so. It tells no
  /// one that is `watching`.
  bool overwrite(ObjectId id, std::uint64_t offset, unsigned bytes, std::uint64_t bits) {
    Object* object = objects_.of(id).find_unshared(index_of(id));
    return object != nullptr && !object->read_only && !object->shared && !object->blank &&
           object->overwrite(offset, bytes, bits);
  }
  void create(ObjectId id, Object object);
  void erase(ObjectId id) { objects_.of(id).slot(index_of(id)) = {}; }
  /// Starts to follow `Object::present` for an object that was just created.
  void set_present(ObjectId id) { objects_.of(id).slot(index_of(id)).edit().present = 1; }
  /// Takes the object for absent on this path, where leaks are looked for.
  void clear_present(ObjectId id);
  /// Gives a global the contents that it has in `other`.
  void reset(ObjectId id, const Memory& other);

  /// Makes `span` unknown. The objects that it pointed to escape.
  void forget(ObjectId id, Span span, CauseId cause);
  /// Forgets all that `pointer` leads to.
  void forget_reachable(Value pointer, CauseId cause);
  /// The effect of a write through an unknown pointer.
  void forget_escaped(CauseId cause);
  void forget_gpu_writable(CauseId cause);
  void make_gpu_writable(ObjectId id);
  /// Makes the object unknown for good.
  void share(ObjectId id, CauseId cause);
  /// Sets `Object::exposed_to` for the object that `pointer` points into.
  void expose(Value pointer, CauseId cause);
  /// The effect of a read through an unknown pointer: what escaped objects point to escapes too.
  void spread_escapes();
  /// Visits the objects that this path has made or written.
  void for_each(llvm::function_ref<void(ObjectId, const Object&)> visit) const;
  /// Calls `visit` once for each object that `roots` lead to.
  void for_each_reachable(std::vector<Value> roots, llvm::function_ref<void(ObjectId)> visit) const;

  /// Becomes itself where `condition` holds and `other` elsewhere.
  void merge(const Expr& condition, const Memory& other);
  /// Visits the objects that both have and do not share.
  void for_each_changed(
      const Memory& other,
      llvm::function_ref<void(ObjectId, const Object&, const Object&)> visit) const;

 private:
  [[nodiscard]] bool is_untouched(ObjectId id) const;
  /// For a change to an object that exists, other than to its contents.
  Object& own(ObjectId id);
  void forget_all(std::vector<ObjectId>& ids, CauseId cause);

  MemoryContext* context_;
  Values* values_;
  ByRegion<SharedTree<Object>> objects_;
  /// How many of `Values::escapes` have been searched for pointers, and how many forgotten.
  std::size_t escapes_spread_ = 0;
  std::size_t escapes_forgotten_ = 0;
  /// Objects that have been written since they were last forgotten.
  Shared<std::vector<ObjectId>> written_escaped_;
  Shared<std::vector<ObjectId>> written_for_gpu_;
};

}  // namespace vramfit
