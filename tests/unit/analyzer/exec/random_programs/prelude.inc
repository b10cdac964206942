// What the generated programs are made of.
#include <cstdlib>
#include <vector>

extern "C" int cudaMalloc(void**, size_t);
extern "C" int cudaFree(void*);

using Byte = unsigned char;

struct Record {
  unsigned low : 3;
  unsigned high : 9;
  unsigned cells[4];
  unsigned count;
};

struct Trouble {
  explicit Trouble(unsigned code) : code(code) {}
  unsigned code;
};
struct Worse : Trouble {
  using Trouble::Trouble;
};

struct Buffer {
  explicit Buffer(size_t bytes) { cudaMalloc(&data, bytes); }
  ~Buffer() { cudaFree(data); }
  void* data;
};

struct Shape {
  virtual unsigned scale(unsigned n) const { return n + 1; }
};
struct Square : Shape {
  unsigned scale(unsigned n) const override { return n * n; }
};

inline const Shape* shape(unsigned n) {
  static const Shape line;
  static const Square square;
  return n % 2 == 0 ? &line : &square;
}

inline void release(void*& slot) {
  cudaFree(slot);
  slot = nullptr;
}

inline void swap_slots(void*& one, void*& other) {
  void* first = one;
  one = other;
  other = first;
}

inline unsigned nest(unsigned depth) {
  if (depth == 0) return 2;
  Buffer level(64 * depth);
  return nest(depth - 1) + depth;
}

inline unsigned setting() {
  const char* text = getenv("SETTING");
  return text != nullptr ? atoi(text) : 4;
}
