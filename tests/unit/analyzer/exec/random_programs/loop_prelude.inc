// What the generated loops of compiled_loops_test work with.
typedef unsigned long u64;
typedef unsigned u32;
extern "C" {
int cudaMalloc(void**, u64);
int cudaFree(void*);
int atoi(const char*) noexcept;
int abs(int) noexcept;
int rand() noexcept;
long lrand48() noexcept;
long mrand48() noexcept;
double drand48() noexcept;
double sqrt(double) noexcept;
double cos(double) noexcept;
float expf(float) noexcept;
double fmod(double, double) noexcept;
void* calloc(u64, u64) noexcept;
void free(void*) noexcept;
}

struct Padded {
  char tag;
  u64 sum;
  short low;
};
struct Pair {
  u64 first, second;
};
struct Point {
  float x, y;
};
struct Node {
  Node* next;
  u32 key;
};
struct [[gnu::packed]] Packed {
  char tag;
  u64 wide;
  u32 narrow;
};

constexpr u32 cells = 40000;
inline Node nodes[64];
inline Packed packed[500];
inline Padded padded[8];

inline Pair swapped(Pair pair) { return {pair.second, pair.first + 1}; }
inline Point turned(Point point) { return {point.y, -point.x}; }
inline u64 total(Padded copy) { return copy.sum += copy.low + copy.tag; }
inline u64 descend(u64 value, int depth) {
  u64 local[3] = {value, value >> 3, 5};
  return depth == 0 ? local[value % 3] : local[depth % 3] ^ descend(value * 7 + 1, depth - 1);
}
inline u64 with_heap(u64 value) {
  u64* cell = static_cast<u64*>(calloc(1, 8));
  value += *cell + 1;
  free(cell);
  return value;
}
inline u64 pick(u64 value) {
  switch (value % 7) {
    case 0:
      return 11;
    case 2:
      value += 3;
      [[fallthrough]];
    case 5:
      return value * 3;
    default:
      return ~value;
  }
}
inline u64 run_length(const u32* begin, const u32* end) {
  const u32* at = begin;
  while (at < end && *at % 4 != 1) ++at;
  return at - begin;
}
