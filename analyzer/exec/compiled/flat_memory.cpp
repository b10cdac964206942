// The accesses that compiled code does not make by itself.
#include "analyzer/exec/compiled/flat_memory.h"

#include <algorithm>
#include <cstring>

#include "analyzer/exec/tuning.h"

namespace vramfit::compiled {
namespace {

constexpr Bytes4K all_of_kind(Byte kind) {
  Bytes4K kinds{};
  kinds.fill(kind);
  return kinds;
}
constexpr Bytes4K all_known = all_of_kind(Byte::Known);
constexpr Bytes4K all_other = all_of_kind(Byte::Other);
constexpr Window closed{nullptr, all_other.data(), all_other.data(), nullptr};

/// 64 GiB.
constexpr std::uint64_t max_windows = std::uint64_t{1} << 24;
constexpr std::int64_t max_views = std::int64_t{1} << (64 - offset_bits);

bool cuts_pointer(const Byte* kinds, unsigned begin, unsigned end) {
  return (begin % Page::word != 0 && kinds[begin] == Byte::Pointer) ||
         (end % Page::word != 0 && kinds[end - 1] == Byte::Pointer);
}

}  // namespace

std::optional<std::uint64_t> pack(Word pointer) {
  if (pointer.view <= opaque_view || pointer.view >= max_views ||
      sign_extend(pointer.bits, offset_bits) != static_cast<std::int64_t>(pointer.bits))
    return std::nullopt;
  return static_cast<std::uint64_t>(pointer.view) << offset_bits |
         low_bits(pointer.bits, offset_bits);
}

Word unpack(std::uint64_t bits) {
  return {static_cast<std::int64_t>(bits >> offset_bits),
          static_cast<std::uint64_t>(sign_extend(bits, offset_bits))};
}

FlatMemory::FlatMemory(Machine& machine, State& state, Runtime& runtime)
    : machine_(machine), state_(state), runtime_(runtime) {
  add_view(std::nullopt);
  add_view(std::nullopt);
  undo_.resize_for_overwrite(tuning::max_iteration_stores);
  runtime.first_undo = runtime.next_undo = undo_.begin();
  runtime.last_undo = undo_.end();
  runtime.memory = this;
  machine.observers.overflows().for_each_stored([&](Value address, Value value) {
    marked_[{address.object(), address.bits()}] = value;
  });
  work_ += marked_.size() * tuning::work_of_found_chunk;
}

std::int64_t FlatMemory::add_view(std::optional<ObjectId> object) {
  owners_.push_back({object});
  views_.emplace_back();
  runtime_.views = views_.data();
  return std::ssize(views_) - 1;
}

Word FlatMemory::to_word(Value value) {
  if (value.is_known() && value.mark() == 0) return {number_view, value.bits()};
  const Values& values = machine_.values;
  if (!value.is(Value::Kind::Pointer) || values.is_foreign(value) ||
      values.is_null_object(value.object()) ||
      machine_.observers.follows_pointers_into(value.object())) {
    opaque_.push_back(value);
    return {opaque_view, opaque_.size() - 1};
  }
  std::int64_t& view = view_of_[value.object()];
  if (view == 0) view = add_view(value.object());
  return {view, value.bits()};
}

Value FlatMemory::to_value(Word word) const {
  if (word.view == number_view) return Value::known(word.bits);
  if (word.view == opaque_view) return opaque_[word.bits];
  const std::optional<ObjectId> object = owners_[word.view].object;
  return object ? Value::pointer(*object, static_cast<std::int64_t>(word.bits))
                : Value::uninitialized();
}

bool FlatMemory::open(Word address) {
  const std::optional<ObjectId> id = owners_[address.view].object;
  const Object* object = id ? state_.memory.find(*id) : nullptr;
  const std::uint64_t index = address.bits / Slab::size;
  if ((id && (object == nullptr || address.bits >= size_of(*object))) || index >= max_windows ||
      flattened_ >= 2 * tuning::max_flattened_chunks)
    return false;
  Chunk& chunk = chunks_.emplace_back(Chunk{.view = address.view, .index = index});
  const Slab* slab = id ? object->slab(index) : nullptr;
  if (slab == nullptr) {
    if (++flattened_ == tuning::max_flattened_chunks) runtime_.least_fuel = INT64_MAX;
    slab = &chunk.copy.edit();
    chunk.kinds = std::make_unique<Bytes4K>(all_other);
    if (id) flatten(*object, chunk);
  }
  work_ += tuning::work_of_found_chunk;
  std::vector<Window>& windows = owners_[address.view].windows;
  if (index >= windows.size()) {
    work_ += 2 * (index - windows.size());
    windows.resize(index + 1, closed);
    views_[address.view] = {windows.data(), windows.size()};
  }
  // Nothing is written through it before `make_writable`.
  windows[index] = {const_cast<std::uint8_t*>(slab->bytes.data()),
                    (chunk.kinds ? *chunk.kinds : all_known).data(), all_other.data(), &chunk};
  if (id) hide_marked(*id, windows[index]);
  return true;
}

bool FlatMemory::make_writable(Window& window) {
  Chunk& chunk = *window.chunk;
  if (const std::optional<ObjectId> id = owners_[chunk.view].object) {
    const std::uint64_t begin = chunk.index * Slab::size;
    Object* object = state_.memory.edit(*id, {begin, begin + Slab::size});
    if (object == nullptr) return false;
    if (chunk.copy.get() == nullptr) {
      std::uint8_t* own = object->edit_slab(chunk.index).bytes.data();
      if (std::exchange(window.data, own) != own) {
        ++new_slabs_;
        work_ += tuning::work_of_flattened_chunk;
        if (++flattened_ == tuning::max_flattened_chunks) runtime_.least_fuel = INT64_MAX;
      }
    }
  }
  window.writable = window.readable;
  chunk.is_written = true;
  return true;
}

Window* FlatMemory::window_at(Word address, bool writes) {
  const std::uint64_t index = address.bits / Slab::size;
  const bool is_open = index < views_[address.view].count &&
                       views_[address.view].windows[index].chunk != nullptr;
  if (!is_open && (!owners_[address.view].object || !open(address))) return nullptr;
  Window& window = views_[address.view].windows[index];
  return !writes || window.writable == window.readable || make_writable(window) ? &window : nullptr;
}

Bytes4K& FlatMemory::own_kinds(Window& window) {
  Chunk& chunk = *window.chunk;
  if (!chunk.kinds) {
    chunk.kinds = std::make_unique<Bytes4K>(all_known);
    window.readable = chunk.kinds->data();
    if (chunk.is_written) window.writable = window.readable;
  }
  return *chunk.kinds;
}

bool FlatMemory::save(void* base, unsigned begin, unsigned end) {
  for (unsigned at = begin / Page::word * Page::word; at < end; at += Page::word) {
    if (runtime_.next_undo == runtime_.last_undo) return false;
    Undo& entry = *runtime_.next_undo++;
    entry.place = static_cast<char*>(base) + at;
    std::memcpy(&entry.bits, entry.place, Page::word);
  }
  return true;
}

void FlatMemory::undo() {
  while (runtime_.next_undo != runtime_.first_undo) {
    const Undo& entry = *--runtime_.next_undo;
    std::memcpy(entry.place, &entry.bits, Page::word);
  }
}

bool FlatMemory::read(Word address, std::span<std::uint8_t> data, Byte* kinds) {
  for (std::uint64_t done = 0; done < data.size();) {
    const Window* window = window_at({address.view, address.bits + done}, false);
    const unsigned begin = (address.bits + done) % Slab::size;
    const unsigned bytes = std::min<std::uint64_t>(Slab::size - begin, data.size() - done);
    if (window == nullptr || cuts_pointer(window->readable, begin, begin + bytes)) return false;
    std::memcpy(&data[done], window->data + begin, bytes);
    std::memcpy(kinds + done, window->readable + begin, bytes);
    done += bytes;
  }
  return true;
}

bool FlatMemory::write(Word address, std::span<const std::uint8_t> data, const Byte* kinds) {
  for (std::uint64_t done = 0; done < data.size();) {
    Window* window = window_at({address.view, address.bits + done}, true);
    const unsigned begin = (address.bits + done) % Slab::size;
    const unsigned bytes = std::min<std::uint64_t>(Slab::size - begin, data.size() - done);
    if (window == nullptr || begin + bytes > window->chunk->bytes ||
        cuts_pointer(window->readable, begin, begin + bytes) ||
        !save(window->data, begin, begin + bytes))
      return false;
    std::memcpy(window->data + begin, &data[done], bytes);
    if (std::memcmp(window->readable + begin, kinds + done, bytes) != 0) {
      Byte* own = own_kinds(*window).data();
      if (!save(own, begin, begin + bytes)) return false;
      std::memcpy(own + begin, kinds + done, bytes);
    }
    done += bytes;
  }
  return true;
}

Word FlatMemory::load(Word address, std::uint64_t bytes) {
  std::array<std::uint8_t, Page::word> data{};
  std::array<Byte, Page::word> kinds{};
  if (!read(address, std::span(data).first(bytes), kinds.data())) return {failed_view};
  const auto bits = std::bit_cast<std::uint64_t>(data);
  if (std::ranges::count(kinds, Byte::Known) == Page::word) return {number_view, bits};
  return std::ranges::count(kinds, Byte::Pointer) == Page::word ? unpack(bits) : Word{failed_view};
}

bool FlatMemory::store(Word address, Word value, std::uint64_t bytes) {
  std::array<Byte, Page::word> kinds{};
  if (value.view != number_view) {
    const std::optional<std::uint64_t> bits = pack(value);
    if (!bits || bytes != Page::word || address.bits % Page::word != 0) return false;
    value.bits = *bits;
    kinds.fill(Byte::Pointer);
  }
  const auto data = std::bit_cast<std::array<std::uint8_t, Page::word>>(value.bits);
  return write(address, std::span(data).first(bytes), kinds.data());
}

bool FlatMemory::copy(Word to, Word from, std::uint64_t bytes) {
  staged_data_.resize_for_overwrite(bytes);
  staged_kinds_.resize_for_overwrite(bytes);
  if (!read(from, staged_data_, staged_kinds_.data())) return false;
  const bool keeps_words = (to.bits - from.bits) % Page::word == 0;
  return !llvm::is_contained(staged_kinds_, Byte::Other) &&
         (keeps_words || !llvm::is_contained(staged_kinds_, Byte::Pointer)) &&
         write(to, staged_data_, staged_kinds_.data());
}

bool FlatMemory::fill(Word to, std::uint8_t byte, std::uint64_t bytes) {
  staged_data_.assign(bytes, byte);
  staged_kinds_.assign(bytes, Byte::Known);
  return write(to, staged_data_, staged_kinds_.data());
}

std::int64_t FlatMemory::make_local(std::uint64_t depth, std::uint64_t bytes) {
  if (depth >= locals_.size()) locals_.resize(depth + 1);
  if (locals_[depth] == 0) locals_[depth] = add_view(std::nullopt);
  const std::int64_t view = locals_[depth];
  for (std::uint64_t begin = 0; begin < bytes; begin += Slab::size) {
    if (begin / Slab::size >= views_[view].count && !open({view, begin})) return failed_view;
    Window* window = window_at({view, begin}, true);
    std::fill_n(window->chunk->kinds->begin(), std::min<std::uint64_t>(bytes - begin, Slab::size),
                Byte::Uninitialized);
  }
  return view;
}

}  // namespace vramfit::compiled
