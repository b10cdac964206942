// Usage: waves GRID_FILE, where the file holds the number of cells along x, y and z.
#include <cstdio>

#include "field.h"

int main(int argc, char** argv) {
  std::FILE* file = argc == 2 ? std::fopen(argv[1], "r") : nullptr;
  size_t nx, ny, nz;
  if (!file || std::fscanf(file, "%zu %zu %zu", &nx, &ny, &nz) != 3) {
    std::fprintf(stderr, "usage: waves GRID_FILE\n");
    return 2;
  }
  std::fclose(file);
  Field field(nx, ny, nz);
  for (int step = 0; step < 100; ++step) field.step();
  return 0;
}
