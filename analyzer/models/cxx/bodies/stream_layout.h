#pragma once

// What runtime/streams.cpp keeps in a stream, and the stream models read and write.
// This header is compiled for both, so it includes nothing.

namespace vramfit::models {

/// Follows the vtable pointer of a `std::ios_base`. The first five are libstdc++'s own fields,
/// which its inline functions use.
struct IosFields {
  long precision = 6;
  long width = 0;
  int flags = 0x1002;  ///< `skipws | dec`.
  int exceptions = 0;
  int state = 0;
  char fill = ' ';
  bool has_locale = false;
  void* buffer = nullptr;
  void (*raise)() = nullptr;  ///< Throws `ios_base::failure`, once exceptions were asked for.
  long last_count = 0;
};

enum class BufferKind : int { Console = 1, File, Text };

/// Follows the vtable pointer of a `std::streambuf`.
struct BufferFields {
  /// Differs from the object's vtable pointer where the program derived a class of its own.
  const void* own_vtable = nullptr;
  BufferKind kind = BufferKind::Console;
  int is_open = 0;
  char* text = nullptr;  ///< Has room for any text.
  long size = 0;
  long read_at = 0;
  long write_at = 0;
};

/// Where a `std::filebuf` keeps its `Cursor`.
inline constexpr long file_cursor_offset = 64;

}  // namespace vramfit::models
