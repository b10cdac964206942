// Sorting, searching, tokens, division and character classes.

#include "analyzer/models/runtime/support.h"

namespace {

using Compare = int (*)(const void*, const void*);

void merge_sort(char* items, size_t count, size_t size, Compare compare, char* spare) {
  if (count < 2) return;
  char* middle = items + count / 2 * size;
  const char* end = items + count * size;
  merge_sort(items, count / 2, size, compare, spare);
  merge_sort(middle, count - count / 2, size, compare, spare);
  const char* low = items;
  const char* high = middle;
  for (size_t index = 0; index < count; ++index) {
    const bool from_low = high == end || (low != middle && compare(low, high) <= 0);
    __builtin_memcpy(spare + index * size, from_low ? low : high, size);
    low += from_low ? size : 0;
    high += from_low ? 0 : size;
  }
  __builtin_memcpy(items, spare, count * size);
}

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

constexpr ClassTable class_table;
constexpr const unsigned short* classes = class_table.entries + 128;

char* next_token;

}  // namespace

template <class T>
struct Quotient {
  T quotient;
  T remainder;
};

extern "C" {

// Stable, as glibc's is.
void qsort(void* items, size_t count, size_t size, Compare compare) {
  constexpr size_t most_followed = 4096;
  char* spare = static_cast<char*>(malloc(count * size));
  if (__vramfit_is_known(static_cast<long>(count)) && count <= most_followed) {
    merge_sort(static_cast<char*>(items), count, size, compare, spare);
  } else {
    const auto any_item = [&] {
      return static_cast<char*>(items) + __vramfit_any_outcome("the order that `qsort` finds", 0,
                                                               static_cast<long>(count) - 1) *
                                             size;
    };
    // The order is not followed, but what the comparisons do besides must still count.
    for (long left =
             count > 1 ? __vramfit_any_outcome("the order that `qsort` finds", 0, __LONG_MAX__) : 0;
         left > 0; --left) {
      compare(any_item(), any_item());
    }
    for (size_t index = 0; index < count; ++index) {
      __builtin_memcpy(spare + index * size, any_item(), size);
    }
    __builtin_memcpy(items, spare, count * size);
  }
  free(spare);
}

void* bsearch(const void* key, void* items, size_t count, size_t size, Compare compare) {
  for (size_t low = 0, high = count; low < high;) {
    const size_t middle = (low + high) / 2;
    char* item = static_cast<char*>(items) + middle * size;
    const int order = compare(key, item);
    if (order == 0) return item;
    low = order > 0 ? middle + 1 : low;
    high = order > 0 ? high : middle;
  }
  return nullptr;
}

char* strsep(char** rest, const char* separators) {
  char* token = *rest;
  if (token == nullptr) return nullptr;
  char* end = token + strcspn(token, separators);
  *rest = *end != '\0' ? end + 1 : nullptr;
  *end = '\0';
  return token;
}

char* strtok_r(char* text, const char* separators, char** rest) {
  char* token = text != nullptr ? text : *rest;
  token += strspn(token, separators);
  char* end = token + strcspn(token, separators);
  *rest = *end != '\0' ? end + 1 : end;
  *end = '\0';
  return end != token ? token : nullptr;
}

char* strtok(char* text, const char* separators) { return strtok_r(text, separators, &next_token); }

Quotient<int> div(int left, int right) { return {left / right, left % right}; }
Quotient<long> ldiv(long left, long right) { return {left / right, left % right}; }
Quotient<long> lldiv(long left, long right) { return ldiv(left, right); }

const unsigned short* const* __ctype_b_loc() { return &classes; }
int isalnum(int code) { return classes[code] & Alphanumeric; }
int isalpha(int code) { return classes[code] & Letter; }
int isblank(int code) { return classes[code] & Blank; }
int iscntrl(int code) { return classes[code] & Control; }
int isdigit(int code) { return classes[code] & Digit; }
int isgraph(int code) { return classes[code] & Graphic; }
int islower(int code) { return classes[code] & Lower; }
int isprint(int code) { return classes[code] & Printable; }
int ispunct(int code) { return classes[code] & Punctuation; }
int isspace(int code) { return classes[code] & Space; }
int isupper(int code) { return classes[code] & Upper; }
int isxdigit(int code) { return classes[code] & HexDigit; }
int tolower(int code) { return 'A' <= code && code <= 'Z' ? code + ('a' - 'A') : code; }
int toupper(int code) { return 'a' <= code && code <= 'z' ? code - ('a' - 'A') : code; }
}
