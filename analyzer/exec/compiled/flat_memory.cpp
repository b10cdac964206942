// The accesses that compiled code does not make by itself.
#include "analyzer/exec/compiled/flat_memory.h"

#include <algorithm>
#include <cstring>

#include "analyzer/exec/tuning.h"

namespace vramfit::compiled {
namespace {

constexpr ChunkKinds all_of_kind(Byte kind) {
  ChunkKinds kinds{};
  kinds.fill(kind);
  return kinds;
}
constexpr ChunkKinds all_other = all_of_kind(Byte::Other);
constexpr Window closed{nullptr, all_other.data(), all_other.data(), nullptr};

/// 64 GiB.
constexpr std::uint64_t max_windows = std::uint64_t{1} << 24;
constexpr std::int64_t max_views = std::int64_t{1} << (64 - offset_bits);

std::uint64_t word_at(const void* place) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, place, Page::word);
  return bits;
}

/// How many of the `bytes` from `offset` lie in its word.
unsigned rest_of_word(std::uint64_t offset, std::uint64_t bytes) {
  return std::min(bytes, Page::word - offset % Page::word);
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
  machine.observers.overflows().for_each_stored(
      [&](Value address, Value value) { marked_[{address.object(), address.bits()}] = value; });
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

void FlatMemory::count_copied_chunk() {
  if (++flattened_ == tuning::max_flattened_chunks) runtime_.least_fuel = INT64_MAX;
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
    count_copied_chunk();
    slab = &chunk.copy.edit();
    chunk.kinds = std::make_unique<ChunkKinds>(all_other);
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
        count_copied_chunk();
      }
    }
  }
  window.writable = window.readable;
  chunk.is_written = true;
  return true;
}

inline Window* FlatMemory::window_at(Word address, bool writes) {
  const std::uint64_t index = address.bits / Slab::size;
  const bool is_open =
      index < views_[address.view].count && views_[address.view].windows[index].chunk != nullptr;
  if (!is_open && (!owners_[address.view].object || !open(address))) return nullptr;
  Window& window = views_[address.view].windows[index];
  return !writes || window.writable == window.readable || make_writable(window) ? &window : nullptr;
}

ChunkKinds& FlatMemory::own_kinds(Window& window) {
  Chunk& chunk = *window.chunk;
  if (!chunk.kinds) {
    chunk.kinds = std::make_unique<ChunkKinds>(all_known);
    window.readable = chunk.kinds->data();
    if (chunk.is_written) window.writable = window.readable;
  }
  return *chunk.kinds;
}

bool FlatMemory::change(void* word, std::uint64_t mask, std::uint64_t bits) {
  const std::uint64_t old = word_at(word);
  if ((old & mask) == (bits & mask)) return true;
  if (runtime_.next_undo == runtime_.last_undo) return false;
  *runtime_.next_undo++ = {word, old};
  bits = (old & ~mask) | (bits & mask);
  std::memcpy(word, &bits, Page::word);
  return true;
}

void FlatMemory::undo() {
  while (runtime_.next_undo != runtime_.first_undo) {
    const Undo& entry = *--runtime_.next_undo;
    std::memcpy(entry.place, &entry.bits, Page::word);
  }
}

std::optional<FlatMemory::Piece> FlatMemory::read(Word address, unsigned bytes) {
  const Window* window = window_at(address, false);
  if (window == nullptr) return std::nullopt;
  const unsigned skipped = address.bits % Page::word;
  const unsigned at = address.bits % Slab::size - skipped;
  const auto part_of = [&](const void* word) {
    return low_bits(word_at(word) >> 8 * skipped, 8 * bytes);
  };
  const Piece piece{part_of(window->data + at), part_of(window->readable + at)};
  const bool cuts_pointer = window->readable[at] == Byte::Pointer && bytes != Page::word;
  return cuts_pointer ? std::nullopt : std::optional(piece);
}

bool FlatMemory::write(Word address, unsigned bytes, Piece piece) {
  Window* window = window_at(address, true);
  const unsigned skipped = address.bits % Page::word;
  const unsigned at = address.bits % Slab::size - skipped;
  if (window == nullptr || at + skipped + bytes > window->chunk->bytes ||
      (window->readable[at] == Byte::Pointer && bytes != Page::word))
    return false;
  const std::uint64_t mask = low_bits(~std::uint64_t{0}, 8 * bytes) << 8 * skipped;
  const bool stays_known = piece.kinds == 0 && !window->chunk->kinds;
  return change(window->data + at, mask, piece.data << 8 * skipped) &&
         (stays_known || change(&own_kinds(*window)[at], mask, piece.kinds << 8 * skipped));
}

Word FlatMemory::load(Word address, std::uint64_t bytes) {
  std::uint64_t bits = 0;
  for (unsigned done = 0, length = 0; done < bytes; done += length) {
    length = rest_of_word(address.bits + done, bytes - done);
    const std::optional<Piece> piece = read({address.view, address.bits + done}, length);
    if (piece && piece->kinds == pointer_kinds) return unpack(piece->data);
    if (!piece || piece->kinds != 0) return {failed_view};
    bits |= piece->data << 8 * done;
  }
  return {number_view, bits};
}

bool FlatMemory::store(Word address, Word value, std::uint64_t bytes) {
  if (value.view != number_view) {
    const std::optional<std::uint64_t> bits = pack(value);
    return bits && rest_of_word(address.bits, bytes) == Page::word &&
           write(address, Page::word, {*bits, pointer_kinds});
  }
  const unsigned first = rest_of_word(address.bits, bytes);
  return write(address, first, {value.bits}) &&
         (first == bytes ||
          write({address.view, address.bits + first}, bytes - first, {value.bits >> 8 * first}));
}

// All is read before any is written, since the two may overlap.
bool FlatMemory::copy(Word to, Word from, std::uint64_t bytes) {
  const auto length_at = [&](std::uint64_t done) {
    return rest_of_word(to.bits + done, rest_of_word(from.bits + done, bytes - done));
  };
  staged_.clear();
  for (std::uint64_t done = 0; done < bytes; done += length_at(done)) {
    const std::optional<Piece> piece = read({from.view, from.bits + done}, length_at(done));
    if (!piece || (piece->kinds & repeated(Byte::Other)) != 0) return false;
    staged_.push_back(*piece);
  }
  std::uint64_t done = 0;
  for (const Piece piece : staged_) {
    if (!write({to.view, to.bits + done}, length_at(done), piece)) return false;
    done += length_at(done);
  }
  return true;
}

bool FlatMemory::fill(Word to, std::uint8_t byte, std::uint64_t bytes) {
  for (std::uint64_t done = 0, length = 0; done < bytes; done += length) {
    length = rest_of_word(to.bits + done, bytes - done);
    if (!write({to.view, to.bits + done}, length, {repeated(byte)})) return false;
  }
  return true;
}

std::int64_t FlatMemory::make_local(std::uint64_t depth, std::uint64_t bytes) {
  if (depth >= locals_.size()) locals_.resize(depth + 1);
  if (locals_[depth] == 0) locals_[depth] = add_view(std::nullopt);
  const std::int64_t view = locals_[depth];
  for (std::uint64_t begin = 0; begin < bytes; begin += Slab::size) {
    if (begin / Slab::size >= views_[view].count && !open({view, begin})) return failed_view;
    Window* window = window_at({view, begin}, true);
    // In whole words, so that no part of a pointer is left.
    const std::uint64_t length = std::min<std::uint64_t>(bytes - begin, Slab::size);
    std::fill_n(window->chunk->kinds->begin(), llvm::alignTo(length, Page::word),
                Byte::Uninitialized);
  }
  return view;
}

}  // namespace vramfit::compiled
