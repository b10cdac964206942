#pragma once

#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <map>
#include <memory>

#include "analyzer/exec/compiled/runtime.h"
#include "analyzer/exec/interpreter/machine.h"

namespace vramfit::compiled {

using ChunkKinds = std::array<Byte, Slab::size>;
inline constexpr ChunkKinds all_known{};

/// What lies behind a `Window`.
struct Chunk {
  std::int64_t view = 0;
  std::uint64_t index = 0;
  unsigned bytes = Slab::size;          ///< That lie within the object.
  Shared<Slab> copy{};                  ///< Empty where the object's own slab is used in place.
  std::unique_ptr<ChunkKinds> kinds{};  ///< Null while all are known.
  bool is_written = false;
};

/// One state's memory as plain arrays, for one stretch of compiled code. A chunk is flattened when
/// it is first touched, and `commit` writes back what has changed. Each access returns false, or
/// `failed_view`, where the interpreter has to make it.
class FlatMemory {
 public:
  FlatMemory(Machine& machine, State& state, Runtime& runtime);

  Word to_word(Value value);
  [[nodiscard]] Value to_value(Word word) const;

  /// Of up to eight bytes.
  Word load(Word address, std::uint64_t bytes);
  bool store(Word address, Word value, std::uint64_t bytes);
  bool copy(Word to, Word from, std::uint64_t bytes);
  bool fill(Word to, std::uint8_t byte, std::uint64_t bytes);
  /// The view of a local variable of a called function. It takes the place of any other at `depth`.
  std::int64_t make_local(std::uint64_t depth, std::uint64_t bytes);

  /// Takes back the writes of the running iteration.
  void undo();
  void commit();
  /// What flattening has cost, in compiled instructions.
  [[nodiscard]] std::uint64_t work() const { return work_; }
  [[nodiscard]] std::uint64_t new_slabs() const { return new_slabs_; }

 private:
  struct Owner {
    std::optional<ObjectId> object;  ///< Empty for a local variable.
    std::vector<Window> windows{};
  };

  /// Up to eight bytes, and the `Byte` of each.
  struct Piece {
    std::uint64_t data = 0;
    std::uint64_t kinds = 0;
  };

  std::int64_t add_view(std::optional<ObjectId> object);
  Window* window_at(Word address, bool writes);
  /// After enough of them, no further iteration starts.
  void count_copied_chunk();
  bool open(Word address);
  bool make_writable(Window& window);
  ChunkKinds& own_kinds(Window& window);
  /// Sets the bits under `mask` in a way that can be undone.
  bool change(void* word, std::uint64_t mask, std::uint64_t bits);
  // The bytes lie within one word. Neither takes a part of a pointer.
  std::optional<Piece> read(Word address, unsigned bytes);
  bool write(Word address, unsigned bytes, Piece piece);

  // In flat_chunks.cpp.
  void flatten(const Page& page, std::uint8_t* data, Byte* kinds);
  void flatten(const Object& object, Chunk& chunk);
  void hide_marked(ObjectId id, Window& window);
  void commit(Chunk& chunk, ObjectId id);
  void commit_page(Value address, const std::uint8_t* data, const Byte* kinds);
  void commit_part(Value address, const std::uint8_t* data, Byte kind, unsigned bytes);

  Machine& machine_;
  State& state_;
  Runtime& runtime_;
  std::vector<View> views_;
  std::vector<Owner> owners_;
  llvm::DenseMap<ObjectId, std::int64_t> view_of_;
  std::vector<std::int64_t> locals_;
  std::vector<Value> opaque_;
  std::deque<Chunk> chunks_;
  llvm::SmallVector<Undo, 0> undo_;
  /// Values that come from an overflow, by where they are stored.
  std::map<std::pair<ObjectId, std::uint64_t>, Value> marked_;
  std::vector<Piece> staged_;
  Shared<Slab> zeros_{Slab()};
  std::size_t flattened_ = 0;
  std::uint64_t work_ = 0;
  std::uint64_t new_slabs_ = 0;
};

/// The most bytes that it can have.
std::uint64_t size_of(const Object& object);
/// The bits that stand for a pointer in memory, if any can.
std::optional<std::uint64_t> pack(Word pointer);
Word unpack(std::uint64_t bits);

}  // namespace vramfit::compiled
