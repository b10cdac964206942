// From an object's pages to a chunk, and back.
#include <algorithm>
#include <cstring>

#include "analyzer/exec/compiled/flat_memory.h"
#include "analyzer/exec/tuning.h"

namespace vramfit::compiled {
namespace {

bool are_known(const ChunkKinds& kinds) {
  return std::memcmp(kinds.data(), all_known.data(), Slab::size) == 0;
}

}  // namespace

std::uint64_t size_of(const Object& object) {
  return std::clamp<Integer>(object.size.range().high, 0, object_limit);
}

void FlatMemory::flatten(const Page& page, std::uint8_t* data, Byte* kinds) {
  work_ += tuning::work_of_flattened_page;
  std::memcpy(data, page.bytes().data(), Page::size);
  for (unsigned at = 0; at < Page::size; ++at)
    kinds[at] = page.is_known(at) ? Byte::Known : Byte::Uninitialized;
  for (const Page::Cell& cell : page.cells()) {
    const bool is_pointer = cell.value.is(Value::Kind::Pointer) && cell.bytes == Page::word;
    const std::optional<std::uint64_t> bits = is_pointer ? pack(to_word(cell.value)) : std::nullopt;
    std::fill_n(kinds + cell.offset, cell.bytes, bits ? Byte::Pointer : Byte::Other);
    if (bits) std::memcpy(data + cell.offset, &*bits, Page::word);
  }
}

void FlatMemory::flatten(const Object& object, Chunk& chunk) {
  const std::uint64_t begin = chunk.index * Slab::size;
  chunk.bytes = std::min<std::uint64_t>(size_of(object) - begin, Slab::size);
  std::uint8_t* data = chunk.copy.edit().bytes.data();
  Byte* kinds = chunk.kinds->data();
  work_ += tuning::work_of_flattened_chunk;
  if (const auto byte = object.uniform_byte({begin, begin + chunk.bytes}, machine_.values)) {
    std::memset(data, static_cast<int>(byte->bits()), chunk.bytes);
    const Byte other = byte->is(Value::Kind::Uninitialized) ? Byte::Uninitialized : Byte::Other;
    std::fill_n(kinds, chunk.bytes, byte->is_known() ? Byte::Known : other);
  } else {
    for (unsigned at = 0; at < chunk.bytes; at += Page::size)
      flatten(object.page_copy((begin + at) / Page::size, machine_.values), data + at, kinds + at);
  }
  std::fill(kinds + chunk.bytes, kinds + Slab::size, Byte::Other);
  if (are_known(*chunk.kinds)) chunk.kinds.reset();
}

// Only the interpreter follows a mark.
void FlatMemory::hide_marked(ObjectId id, Window& window) {
  const std::uint64_t begin = window.chunk->index * Slab::size;
  const auto end = marked_.lower_bound({id, begin + Slab::size});
  for (auto entry = marked_.lower_bound({id, begin}); entry != end; ++entry) {
    const std::uint64_t at = entry->first.second - begin;
    if (window.readable[at] == Byte::Known && window.data[at] == low_bits(entry->second.bits(), 8))
      own_kinds(window)[at] = Byte::Other;
  }
}

void FlatMemory::commit_part(Value address, const std::uint8_t* data, Byte kind, unsigned bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, data, bytes);
  const Value value = kind == Byte::Known     ? Value::known(bits)
                      : kind == Byte::Pointer ? to_value(unpack(bits))
                                              : Value::uninitialized();
  machine_.access(state_).store(address, value, bytes);
}

// It keeps the bounds of the values that the interpreter stored, since merges go by those.
void FlatMemory::commit_page(Value address, const std::uint8_t* data, const Byte* kinds) {
  const Page page =
      state_.memory.find(address.object())->page_copy(address.bits() / Page::size, machine_.values);
  std::array<std::uint8_t, Page::size> old_data{};
  std::array<Byte, Page::size> old_kinds{};
  flatten(page, old_data.data(), old_kinds.data());
  for (unsigned at = 0, end = 0; at < Page::size; at = end) {
    const Byte kind = kinds[at];
    const unsigned limit = kind == Byte::Pointer ? at + Page::word : page.slot_end(at);
    for (end = at + 1; end < limit && kinds[end] == kind;) ++end;
    const bool is_same =
        std::equal(kinds + at, kinds + end, &old_kinds[at]) &&
        (kind == Byte::Uninitialized || std::equal(data + at, data + end, &old_data[at]));
    if (kind != Byte::Other && !is_same)
      commit_part(Value::pointer(address.object(), address.offset() + at), data + at, kind,
                  end - at);
  }
}

void FlatMemory::commit(Chunk& chunk, ObjectId id) {
  const std::uint64_t begin = chunk.index * Slab::size;
  const Window window = views_[chunk.view].windows[chunk.index];
  const auto end = marked_.lower_bound({id, begin + Slab::size});
  for (auto entry = marked_.lower_bound({id, begin}); entry != end; ++entry) {
    if (window.readable[entry->first.second - begin] != Byte::Other)
      machine_.observers.on_store(Value::pointer(id, entry->first.second), Value());
  }
  Object& object = *state_.memory.edit(id, {begin, begin + Slab::size});
  const bool is_known = !chunk.kinds || are_known(*chunk.kinds);
  if (is_known && chunk.copy.get() == nullptr) return;
  if (is_known && size_of(object) >= tuning::least_array_bytes) {
    const bool is_zero = chunk.copy.get()->bytes == zeros_.get()->bytes;
    new_slabs_ += is_zero ? 0 : 1;
    return object.set_slab(chunk.index, is_zero ? zeros_ : std::move(chunk.copy));
  }
  // A store may split the slab that the window shows.
  Slab slab;
  std::memcpy(slab.bytes.data(), window.data, Slab::size);
  for (unsigned at = 0; at < chunk.bytes; at += Page::size)
    commit_page(Value::pointer(id, static_cast<std::int64_t>(begin + at)), &slab.bytes[at],
                window.readable + at);
}

void FlatMemory::commit() {
  for (Chunk& chunk : chunks_) {
    const std::optional<ObjectId> id = owners_[chunk.view].object;
    if (id && chunk.is_written) commit(chunk, *id);
  }
}

}  // namespace vramfit::compiled
