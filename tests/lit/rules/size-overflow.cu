// RUN: not %check %s --args "cube 1700" | %expect %s --check-prefix CUBE
// RUN: %check %s --args "cube 1200" | %expect %s --check-prefix FITS
// RUN: %check %s --args "zero 65536" | %expect %s --check-prefix ZERO
// RUN: %check %s --args "member 1100" | %expect %s --check-prefix MEMBER
// RUN: %check %s --args "shift 5000" | %expect %s --check-prefixes SHIFT,WRAPPED
// RUN: not %check %s --args "halo 3" | %expect %s --check-prefix HALO
// RUN: not %check %s --args "float 40000" | %expect %s --check-prefix FLOAT

// 3000 MiB is past `int` and within `unsigned`.
// RUN: %check %s --args "shift 3000" | %expect %s --check-prefix FITS
// A hash wraps on purpose, and so does adding -1 to an unsigned number.
// RUN: %check %s --args "random 12345" | %expect %s --check-prefix FITS
// FITS: fits h100
#include <cstdlib>

struct Plan {
  int rows;
  int bytes;
};

static void run(Plan* plan) {
  char* tile;
  cudaMalloc(&tile, (plan->bytes + 255) / 256 * 256);
}

int main(int, char** argv) {
  const int n = std::atoi(argv[2]);
  float* grid;
  switch (argv[1][0]) {
    case 'c':
      // 1700^3 is 4913000000, which leaves 618032704 in 32 bits.
      // CUBE: :[[@LINE+3]]:{{[0-9]+}}: error: the size for `grid` overflows: it should be 18.3 GiB (19652000000 bytes) and is 2.3 GiB (2472130816 bytes) [size-overflow]
      // CUBE: 4913000000 does not fit this 32-bit integer
      // CUBE: help: compute it in 64 bits
      cudaMalloc(&grid, n * n * n * sizeof(float));
      break;
    case 'z':
      // ZERO: :[[@LINE+1]]:{{[0-9]+}}: warning: {{.*}} should be 16.0 GiB (17179869184 bytes) and is 0 bytes [size-overflow]
      cudaMalloc(&grid, unsigned(n) * unsigned(n) * sizeof(float));
      break;
    case 'm': {
      Plan first{n, 0};
      // MEMBER: :[[@LINE+1]]:{{[0-9]+}}: warning: the size for `tile` is narrowed: it should be 5.0 GiB (5324000000 bytes) and is 981.4 MiB (1029032704 bytes)
      first.bytes = sizeof(float) * n * n * n;
      Plan second = first;
      run(&second);
      break;
    }
    case 's':
      // SHIFT: :[[@LINE+1]]:{{[0-9]+}}: warning: {{.*}} should be 4.9 GiB (5242880000 bytes) and is 904.0 MiB
      cudaMalloc(&grid, unsigned(n) << 20);
      break;
    case 'h':
      // HALO: :[[@LINE+3]]:7: error: the size for `grid` is negative: -20 bytes [size-overflow]
      // HALO: error: {{.*}} [allocation-too-large]
      // HALO: error: {{.*}} [device-overcommit]
      cudaMalloc(&grid, (size_t(n) - 8) * sizeof(float));
      break;
    case 'f':
      // FLOAT: :[[@LINE+3]]:{{[0-9]+}}: error: {{.*}} should be 2.2 GiB (2400000000 bytes) and is -2147483648 bytes
      // FLOAT: error: {{.*}} [allocation-too-large]
      // FLOAT: error: {{.*}} [device-overcommit]
      cudaMalloc(&grid, static_cast<int>(1.5 * n * n));
      break;
    default: {
      unsigned state = n;
      for (int i = 0; i < 5; ++i) state = state * 1664525U + 1013904223U;
      unsigned count = 2 + state % 1000;
      --count;
      cudaMalloc(&grid, count * sizeof(float));
      cudaMalloc(&grid, (state >> 20) + 1);
    }
  }
}
// WRAPPED: cannot determine whether it fits
