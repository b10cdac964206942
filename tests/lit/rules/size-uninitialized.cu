// RUN: not %check %s --args order | %expect %s --check-prefix ORDER
// RUN: not %check %s --args heap | %expect %s --check-prefix HEAP

// The unset member is copied, and no size is made of it.
// RUN: %check %s --args copy | %expect %s --check-prefix FITS
// FITS: fits h100
#include <cstdlib>

struct Image {
  size_t bytes;
  int width;
  void* pixels;
  explicit Image(int side) : bytes(4UL * width * side), width(side) {
    // ORDER: error: the size for {{.*}} comes from a value that was never set [size-uninitialized]
    // ORDER: first used here at {{.*}}:[[@LINE-2]]
    cudaMalloc(&pixels, bytes);
  }
};

struct Options {
  int rows;
  int columns;
};

int main(int, char** argv) {
  auto* options = static_cast<Options*>(std::malloc(sizeof(Options)));
  options->rows = 100;
  const Options copy = *options;
  void* table;
  if (argv[1][0] == 'o') Image image(512);
  // HEAP: :[[@LINE+1]]:{{[0-9]+}}: error: the size for `table` {{.*}} [size-uninitialized]
  if (argv[1][0] == 'h') cudaMalloc(&table, sizeof(float) * copy.rows * copy.columns);
  if (argv[1][0] == 'c') cudaMalloc(&table, sizeof(float) * copy.rows);
}
