#include "analyzer/exec/kernels/launch_memory.h"

#include "analyzer/exec/tuning.h"

namespace vramfit {

Value LaunchMemory::plain(Value value) {
  if (value.is_known()) return Value::known(value.bits());
  if (value.is(Value::Kind::Pointer) || value.is(Value::Kind::Unknown)) return value;
  if (value.is(Value::Kind::LoosePointer)) return anywhere_in(value.object());
  if (value.is(Value::Kind::Uninitialized)) return Value::unknown(cause_);
  if (!value.is(Value::Kind::Bundle)) return values_.havoc({value}, cause_);
  Parts parts = value.bundle().parts;
  for (Part& part : parts) part.value = plain(part.value);
  work += tuning::work_of_watched_page / 4;
  return values_.assemble(parts);
}

Value LaunchMemory::anywhere_in(ObjectId id) {
  const auto [entry, is_new] = loose_pointers_.try_emplace(id);
  if (is_new) entry->second = values_.pointer(id, any_offset_);
  return entry->second;
}

bool LaunchMemory::is_inside(Value address, std::uint64_t bytes) const {
  const Object* object =
      address.is(Value::Kind::Pointer) ? state_.memory.find(address.object()) : nullptr;
  return object != nullptr && address.offset() >= 0 &&
         Integer{address.offset()} + bytes <= object->size.range().high;
}

template <class Check>
bool LaunchMemory::all_bytes(Value address, std::uint64_t bytes, const Check& check) {
  const std::uint64_t end = address.bits() + bytes;
  for (std::uint64_t at = address.bits(); at < end;) {
    auto& page = pages_[{address.object(), at / Page::size}];
    if (!page) {
      page = std::make_unique<std::array<Byte, Page::size>>();
      work += tuning::work_of_watched_page;
    }
    for (const std::uint64_t stop = std::min(end, llvm::alignTo(at + 1, Page::size)); at < stop;
         ++at) {
      if (!check((*page)[at % Page::size])) return false;
    }
  }
  return true;
}

bool LaunchMemory::note_read(Value address, std::uint64_t bytes) {
  Use& use = objects_[address.object()];
  if (use.scope == Scope::Thread) return true;
  use.was_read = true;
  return all_bytes(address, bytes, [&](Byte& byte) {
    byte.read = races(byte.read, use.scope) ? of_several(byte.read) : now_;
    return !races(byte.written, use.scope);
  });
}

bool LaunchMemory::note_write(Value address, std::uint64_t bytes, Update update, bool repeats) {
  const Scope scope = objects_[address.object()].scope;
  return scope == Scope::Thread || all_bytes(address, bytes, [&](Byte& byte) {
           if (races(byte.read, scope)) return false;
           if (races(byte.written, scope)) {
             byte.written = of_several(byte.written);
             return byte.update == update && (update != 0 || repeats);
           }
           // Updates after a store of another kind commute with none that may precede that store.
           constexpr Update mixed = UINT8_MAX;
           const bool is_ordered =
               byte.written == 0 || (byte.written != now_ && scope == Scope::Block);
           byte.update = is_ordered || byte.update == update ? update : mixed;
           byte.written = now_;
           return true;
         });
}

Value LaunchMemory::read_anywhere(ObjectId id) {
  // What is read may be any pointer in it, and from now on any that is stored there.
  Use& use = objects_[id];
  const Object* object = state_.memory.find(id);
  if (object != nullptr && !std::exchange(use.has_escaped, true))
    object->for_each_pointer(whole_object, values_, [&](Value inner) { values_.escape(inner); });
  return Value::unknown(cause_);
}

bool LaunchMemory::write_anywhere(ObjectId id) {
  Use& use = objects_[id];
  if (!use.is_unknown) state_.memory.forget(id, whole_object, cause_);
  use.is_unknown = use.scope != Scope::Thread;
  return !use.was_read;
}

std::optional<Value> LaunchMemory::load(Value address, unsigned bytes, bool is_update) {
  work += tuning::work_of_gpu_access;
  if (address.is(Value::Kind::LoosePointer)) return read_anywhere(address.object());
  if (!is_inside(address, bytes)) return std::nullopt;
  if (objects_[address.object()].is_unknown) return Value::unknown(cause_);
  if (!is_update && !note_read(address, bytes)) return std::nullopt;
  return plain(state_.memory.find(address.object())->read(address.bits(), bytes, values_));
}

bool LaunchMemory::store(Value address, Value value, unsigned bytes, Update update) {
  work += tuning::work_of_gpu_access;
  if (!address.has_object()) return false;
  const Use use = objects_[address.object()];
  if (use.has_escaped) values_.escape(value);
  if (address.is(Value::Kind::LoosePointer) || use.is_unknown) {
    values_.escape(value);
    return write_anywhere(address.object());
  }
  if (!is_inside(address, bytes)) return false;
  if (use.scope != Scope::Thread) {
    // One symbol stands for every unknown offset, so it must not outlast the launch.
    if (holds_pointer(value) && !value.is(Value::Kind::Pointer))
      value = values_.havoc({value}, cause_);
    const bool repeats =
        value.is_known() &&
        state_.memory.find(address.object())->read_whole(address.bits(), bytes) == value;
    if (!note_write(address, bytes, update, repeats)) return false;
  }
  Access(state_, values_).store(address, value, bytes);
  return true;
}

bool LaunchMemory::copy(Value to, Value from, std::uint64_t bytes) {
  // Four bytes at a time, but for pointers, so that a known member next to an unknown one stays so.
  for (std::uint64_t done = 0; done < bytes;) {
    const auto at = [&](Value start) {
      return start.is(Value::Kind::Pointer)
                 ? Value::pointer(start.object(), start.offset() + static_cast<std::int64_t>(done))
                 : start;
    };
    const Object* source = is_inside(at(from), 8) ? state_.memory.find(from.object()) : nullptr;
    bool is_pointer = false;
    if (source != nullptr && bytes - done >= 8) {
      source->for_each_pointer({at(from).bits(), at(from).bits() + 1}, values_,
                               [&](Value) { is_pointer = true; });
    }
    const unsigned length = is_pointer ? 8 : std::min<std::uint64_t>(bytes - done, 4);
    const std::optional<Value> value = load(at(from), length);
    if (!value || !store(at(to), *value, length)) return false;
    done += length;
  }
  return true;
}

bool LaunchMemory::fill(Value to, Value byte, std::uint64_t bytes) {
  if (!is_inside(to, bytes)) return false;
  for (std::uint64_t done = 0; done < bytes; ++done) {
    if (!store(Value::pointer(to.object(), static_cast<std::int64_t>(to.bits() + done)), byte, 1))
      return false;
  }
  return true;
}

}  // namespace vramfit
