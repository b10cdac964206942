// RUN: %check %s --device h100 | %expect %s
#include <cuda_runtime.h>

#include <cstdlib>

#define CHECK_CUDA(call) \
  if ((call) != cudaSuccess) abort()

// 46341^2 is the first square above 2^31.
void product(float** image, int width, int height) {
  // CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: the size for `{{.*}}image` overflows with `width` = 46341 and `height` = 46341 [latent-overflow]
  CHECK_CUDA(cudaMalloc(image, width * height * sizeof(float)));
}

// One cause is one finding, on the arithmetic. 1291^3 is the first cube above 2^31.
void three_factors(char** a, char** b, int x, int y, int z) {
  // CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: the size for `{{.*}}a` overflows with `x` = 1291, `y` = 1291 and `z` = 1291
  const int cells = x * y * z;
  cudaMalloc(a, cells);
  cudaMalloc(b, cells);
}

void shift(char** state, int qubits) {
  // CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: the size for `{{.*}}state` overflows with `qubits` = 31
  cudaMalloc(state, 1 << qubits);
}

// 2^28 doubles take 2^31 bytes.
void narrowed(double** values, size_t count) {
  // CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: the size for `{{.*}}values` is narrowed with `count` = 268435456
  const int bytes = count * sizeof(double);
  cudaMalloc(values, bytes);
}

void widened(float** image, int width, int height) {
  cudaMalloc(image, size_t(width) * height * sizeof(float));
}

void refused(float** image, int width, int height) {
  if (width > 16384 || height > 16384) return;
  cudaMalloc(image, width * height * sizeof(float));
}

// 2^31 of these take 512 GiB, which the card would not hold anyway.
struct Particle {
  double state[32];
};
void too_large(Particle** particles, int rows, int columns) {
  cudaMalloc(particles, rows * columns * sizeof(Particle));
}
