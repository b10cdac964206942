#pragma once

// The classes of the characters in the C locale.

namespace vramfit::models {

// The bits of glibc's table, which its macros test.
enum Class : unsigned short {
  Blank = 0x1,
  Control = 0x2,
  Punctuation = 0x4,
  Alphanumeric = 0x8,
  Upper = 0x100,
  Lower = 0x200,
  Letter = 0x400,
  Digit = 0x800,
  HexDigit = 0x1000,
  Space = 0x2000,
  Printable = 0x4000,
  Graphic = 0x8000,
};

constexpr unsigned short classes_of(int code) {
  const auto within = [&](int low, int high, int bits) {
    return low <= code && code <= high ? bits : 0;
  };
  const int bits = within('A', 'Z', Upper | Letter | Alphanumeric) |
                   within('a', 'z', Lower | Letter | Alphanumeric) |
                   within('0', '9', Digit | HexDigit | Alphanumeric) | within('A', 'F', HexDigit) |
                   within('a', 'f', HexDigit) | within('\t', '\r', Space) |
                   within('\t', '\t', Blank) | within(' ', ' ', Space | Blank) |
                   within(' ', '~', Printable) | within('!', '~', Graphic) |
                   within(0, 31, Control) | within(127, 127, Control);
  return bits | ((bits & (Graphic | Alphanumeric)) == Graphic ? Punctuation : 0);
}

/// Indexed from -128, so that a signed `char` and `EOF` are in it.
struct ClassTable {
  unsigned short entries[384] = {};
  constexpr ClassTable() {
    for (int code = 0; code < 128; ++code) entries[128 + code] = classes_of(code);
  }
};

inline constexpr ClassTable class_table;
inline constexpr const unsigned short* classes = class_table.entries + 128;

}  // namespace vramfit::models
