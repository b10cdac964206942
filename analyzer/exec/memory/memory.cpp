#include "analyzer/exec/memory/memory.h"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <utility>

#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

void unite(Shared<std::vector<ObjectId>>& mine, const Shared<std::vector<ObjectId>>& theirs) {
  if (theirs.get() == nullptr || theirs.get() == mine.get()) return;
  std::vector<ObjectId>& ids = mine.edit();
  ids.insert(ids.end(), theirs.get()->begin(), theirs.get()->end());
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
}

/// The condition under which an allocation is live after a merge.
Expr presence(const Expr& condition, const Object* mine, const Object* theirs) {
  Expr if_true = mine != nullptr ? mine->present : 0;
  const Expr if_false = theirs != nullptr ? theirs->present : 0;
  if (if_true == if_false) return if_true;
  if (condition.weight() + if_true.weight() + if_false.weight() > tuning::max_presence_weight)
    return 0;
  return either(both(condition, if_true), both(negate(condition), if_false));
}

}  // namespace

bool Memory::is_untouched(ObjectId id) const {
  return values_->foreign != nullptr && values_->foreign->is_untouched(id) &&
         objects_.of(id).find(index_of(id)) == nullptr;
}

Object& Memory::own(ObjectId id) {
  Shared<Object>& slot = objects_.of(id).slot(index_of(id));
  if (slot.get() == nullptr) slot = Shared(context_->initial(id));
  return slot.edit();
}

Object* Memory::edit(ObjectId id, Span span) {
  const Object* current = find(id);
  if (current == nullptr || current->read_only || current->shared) return nullptr;
  Object& object = own(id);
  if (std::exchange(object.blank, false)) {
    if (values_->has_escaped(id)) written_escaped_.edit().push_back(id);
    if (object.gpu_writable) written_for_gpu_.edit().push_back(id);
  }
  if (context_->watching) context_->on_write(id, span);
  return &object;
}

void Memory::create(ObjectId id, Object object) {
  values_->forget_escape(id);
  objects_.of(id).slot(index_of(id)) = Shared(std::move(object));
}

void Memory::clear_present(ObjectId id) {
  if (const Object* object = find(id); object != nullptr && object->present != Expr(0))
    own(id).present = 0;
}

void Memory::reset(ObjectId id, const Memory& other) {
  if (find(id) == other.find(id)) return;
  if (values_->has_escaped(id)) written_escaped_.edit().push_back(id);
  objects_.of(id).slot(index_of(id)) = Shared(*other.find(id));
}

void Memory::forget(ObjectId id, Span span, CauseId cause) {
  if (span.begin == 0 && span.end == object_limit && is_untouched(id)) {
    Object unknown(object_limit, Value::unknown(cause));
    unknown.blank = true;
    objects_.of(id).slot(index_of(id)) = Shared(std::move(unknown));
  }
  const Object* current = find(id);
  if (current == nullptr || current->read_only || current->shared || span.empty()) return;
  Values& values = *values_;
  current->for_each_pointer(span, values, [&](Value pointer) { values.escape(pointer); });
  const bool all =
      span.begin == 0 && (span.end >= current->size.range().high || span.end == object_limit);
  if (all && current->blank) {
    // It must not be listed as written, which `edit` would do.
    if (context_->watching) context_->on_write(id, span);
    if (current->read(0, 1, values).cause() == cause) return;
    Object renamed = *current;
    renamed.fill(whole_object, Value::unknown(cause), values);
    objects_.of(id).slot(index_of(id)) = Shared(std::move(renamed));
    return;
  }
  Object* object = edit(id, span);
  object->fill(span, Value::unknown(cause), values);
  object->blank = all;
}

void Memory::for_each(llvm::function_ref<void(ObjectId, const Object&)> visit) const {
  for (unsigned region = 0; region < region_count; ++region) {
    objects_[region].for_each(0, UINT64_MAX, [&](std::uint64_t index, const Object& object) {
      visit(object_id(static_cast<Region>(region), index), object);
    });
  }
}

void Memory::for_each_reachable(std::vector<Value> roots,
                                llvm::function_ref<void(ObjectId)> visit) const {
  llvm::DenseSet<ObjectId> seen;
  while (!roots.empty()) {
    const Value value = roots.back();
    roots.pop_back();
    if (value.is(Value::Kind::Choice)) {
      roots.insert(roots.end(), {value.choice().if_true, value.choice().if_false});
    } else if (value.is(Value::Kind::Bundle)) {
      for (const Part& part : value.bundle().parts) roots.push_back(part.value);
    } else if (value.has_object() && seen.insert(value.object()).second) {
      if (const Object* object = find_touched(value.object())) {
        object->for_each_pointer(whole_object, *values_,
                                 [&](Value inner) { roots.push_back(inner); });
      } else if (!is_untouched(value.object())) {
        continue;
      }
      visit(value.object());
    }
  }
  values_->recorder().steps += 4 * seen.size();
}

void Memory::forget_reachable(Value pointer, CauseId cause) {
  for_each_reachable({pointer}, [&](ObjectId id) { forget(id, whole_object, cause); });
}

void Memory::spread_escapes() {
  Values& values = *values_;
  while (escapes_spread_ < values.escapes().size()) {
    const ObjectId id = values.escapes()[escapes_spread_++];
    ++values.recorder().steps;
    const Object* object = values.has_escaped(id) ? find_touched(id) : nullptr;
    if (object == nullptr) continue;
    object->for_each_pointer(whole_object, values, [&](Value pointer) { values.escape(pointer); });
  }
}

void Memory::forget_all(std::vector<ObjectId>& ids, CauseId cause) {
  values_->recorder().steps += ids.size();
  for (const ObjectId id : std::exchange(ids, {})) {
    const Object* object = find_touched(id);
    if (object == nullptr || !object->blank) forget(id, whole_object, cause);
  }
}

void Memory::forget_escaped(CauseId cause) {
  ++context_->blind_writes;
  spread_escapes();
  const Values& values = *values_;
  std::vector<ObjectId>& ids = written_escaped_.edit();
  ids.insert(ids.end(), values.escapes().begin() + static_cast<std::ptrdiff_t>(escapes_forgotten_),
             values.escapes().end());
  escapes_forgotten_ = values.escapes().size();
  std::erase_if(ids, [&](ObjectId id) { return !values.has_escaped(id); });
  forget_all(ids, cause);
}

void Memory::forget_gpu_writable(CauseId cause) {
  if (written_for_gpu_.get() == nullptr) return;
  forget_all(written_for_gpu_.edit(), cause);
  written_for_gpu_ = {};
}

void Memory::make_gpu_writable(ObjectId id) {
  if (Object* object = edit(id, {})) {
    object->gpu_writable = true;
    written_for_gpu_.edit().push_back(id);
  }
}

void Memory::share(ObjectId id, CauseId cause) {
  if (const Object* object = find(id); object == nullptr || object->read_only) return;
  forget(id, whole_object, cause);
  values_->escape(Value::pointer(id));
  own(id).shared = true;
}

void Memory::expose(Value pointer, CauseId cause) {
  if (pointer.is(Value::Kind::Choice)) {
    expose(pointer.choice().if_true, cause);
    expose(pointer.choice().if_false, cause);
  } else if (const Object* object = pointer.has_object() ? find(pointer.object()) : nullptr;
             object != nullptr && !object->read_only && object->exposed_to == 0) {
    own(pointer.object()).exposed_to = cause;
  }
}

void Memory::for_each_changed(
    const Memory& other,
    llvm::function_ref<void(ObjectId, const Object&, const Object&)> visit) const {
  for (unsigned region = 0; region < region_count; ++region) {
    objects_[region].for_each_difference(
        other.objects_[region], [&](std::uint64_t index, const Object*, const Object*) {
          const ObjectId id = object_id(static_cast<Region>(region), index);
          const Object* mine = find(id);
          const Object* theirs = other.find(id);
          if (mine != nullptr && theirs != nullptr) visit(id, *mine, *theirs);
        });
  }
}

void Memory::merge(const Expr& condition, const Memory& other) {
  const Memory before = *this;
  for (unsigned region = 0; region < region_count; ++region) {
    before.objects_[region].for_each_difference(
        other.objects_[region], [&](std::uint64_t index, const Object*, const Object*) {
          const ObjectId id = object_id(static_cast<Region>(region), index);
          values_->recorder().steps += 4;
          // One path forgot a caller's object that none has read. To make it now would bring in
          // all that it points to, for the next unknown call to forget and the next merge to make.
          if (other.is_untouched(id)) return;
          if (before.is_untouched(id)) {
            objects_[region].slot(index) = Shared(*other.find(id));
            return;
          }
          const Object* mine = before.find(id);
          const Object* theirs = other.find(id);
          // A path on which the object is gone does not read it.
          if (theirs == nullptr && (mine == nullptr || mine->present == Expr(0))) return;
          Object merged = mine != nullptr ? *mine : *theirs;
          if (mine != nullptr && theirs != nullptr) merged.merge(condition, *theirs, *values_);
          merged.present = presence(condition, mine, theirs);
          objects_[region].slot(index) = Shared(std::move(merged));
        });
  }
  escapes_spread_ = std::min(escapes_spread_, other.escapes_spread_);
  escapes_forgotten_ = std::min(escapes_forgotten_, other.escapes_forgotten_);
  unite(written_escaped_, other.written_escaped_);
  unite(written_for_gpu_, other.written_for_gpu_);
}

}  // namespace vramfit
