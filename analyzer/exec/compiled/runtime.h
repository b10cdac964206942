#pragma once

// What compiled code and the executor share while a loop runs. The code knows these layouts.

#include <cstdint>

#include "analyzer/exec/call.h"

namespace vramfit::compiled {

/// A value in compiled code: a number, or an offset into the object of a `View`.
struct Word {
  std::int64_t view = 0;
  std::uint64_t bits = 0;
};
// Views that are of no object.
inline constexpr std::int64_t number_view = 0;
/// A value that the code can only pass on. The bits say which.
inline constexpr std::int64_t opaque_view = 1;
/// In place of a result, where the iteration has to be undone.
inline constexpr std::int64_t failed_view = -1;

/// What a byte of memory holds. A pointer fills one aligned word, with its view above its offset.
enum class Byte : std::uint8_t { Known = 0, Pointer = 1, Uninitialized = 2, Other = 4 };
template <class T>
constexpr std::uint64_t repeated(T byte) {
  return 0x0101'0101'0101'0101 * static_cast<std::uint64_t>(byte);
}
inline constexpr std::uint64_t pointer_kinds = repeated(Byte::Pointer);
inline constexpr unsigned offset_bits = 40;

/// 4 KiB of an object. Until it is read, or written, those `Byte`s are all `Other`.
struct Window {
  std::uint8_t* data = nullptr;
  const Byte* readable = nullptr;
  const Byte* writable = nullptr;
  struct Chunk* chunk = nullptr;
};

struct View {
  Window* windows = nullptr;
  std::uint64_t count = 0;
};

/// What an aligned word held before the running iteration wrote it. It has no defaults, so that a
/// long log costs nothing until it is used.
struct Undo {
  void* place;
  std::uint64_t bits;
};

struct Runtime {
  View* views = nullptr;
  Undo* first_undo = nullptr;
  Undo* next_undo = nullptr;
  Undo* last_undo = nullptr;
  /// The work that is left. The code keeps it in a register, and stores it when it ends.
  std::int64_t fuel = 0;
  std::int64_t fuel_of_iteration = 0;  ///< When the running one began.
  /// No iteration starts with less.
  std::int64_t least_fuel = 0;
  std::uint64_t iterations = 0;  ///< That were completed.
  Word* phis = nullptr;          ///< As the running iteration began with them.
  const Word* inputs = nullptr;
  /// For each instruction that may overflow, whether that ends the stretch.
  const std::uint8_t* watched = nullptr;
  const Shortcut* shortcuts = nullptr;
  const Word* counters = nullptr;  ///< Of each shortcut.
  class FlatMemory* memory = nullptr;
};

}  // namespace vramfit::compiled
