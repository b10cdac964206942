// RUN: %check %s --args "1048580 100" | %expect %s --check-prefix BLOCKS
// RUN: %check %s --args "12 1000000 pitch" | %expect %s --check-prefix PITCH

// Whole pages, too few allocations to matter, and rows that are nearly full.
// RUN: %check %s --args "1048576 100" | %expect %s --check-prefix FITS
// RUN: %check %s --args "4 1000" | %expect %s --check-prefix FITS
// RUN: %check %s --args "4000 1000000 pitch" | %expect %s --check-prefix FITS
// FITS: fits h100
#include <cstdlib>
#include <vector>

int main(int argc, char** argv) {
  const size_t bytes = std::atol(argv[1]);
  const size_t count = std::atol(argv[2]);
  if (argc > 3) {
    void* points;
    size_t pitch;
    // PITCH: :[[@LINE+2]]:5: warning: `points` takes 490.0 MiB of the card to hold 11.4 MiB, 42.8 times as much [rounding-waste]
    // PITCH: help: allocate it without a pitch
    cudaMallocPitch(&points, &pitch, bytes, count);
    return 0;
  }
  std::vector<void*> tiles(count);
  // BLOCKS: :[[@LINE+2]]:{{[0-9]+}}: warning: {{.*}} takes 200.0 MiB of the card to hold 100.0 MiB, 2.0 times as much
  // BLOCKS: help: allocate one buffer and hand out offsets into it, which saves 100.0 MiB
  for (void*& tile : tiles) cudaMalloc(&tile, bytes);
}
