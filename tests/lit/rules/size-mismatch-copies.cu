// RUN: not %check %s --args type | %expect %s --check-prefix TYPE
// RUN: not %check %s --args offset | %expect %s --check-prefix OFFSET
// RUN: not %check %s --args host | %expect %s --check-prefix HOST
// RUN: not %check %s --args rows | %expect %s --check-prefix ROWS

// Each of these ends on the buffer's last byte.
// RUN: %check %s --args exact | %expect %s --check-prefix FITS
// FITS: fits h100
#include <vector>

int main(int, char** argv) {
  const int n = 1000;
  std::vector<double> host(n);
  float* samples;
  cudaMalloc(&samples, n * sizeof(float));
  const char mode = argv[1][0];
  // TYPE: :[[@LINE+2]]:{{[0-9]+}}: error: `samples` has 3.9 KiB (4000 bytes), and `cudaMemcpy` needs 7.8 KiB (8000 bytes) [size-mismatch]
  // TYPE: help: it is 2 times too small
  if (mode == 't') cudaMemcpy(samples, host.data(), n * sizeof(double), cudaMemcpyHostToDevice);
  // OFFSET: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} `cudaMemset` needs 3.9 KiB (4004 bytes)
  if (mode == 'o') cudaMemset(samples + 1, 0, n * sizeof(float));
  float first[10];
  // HOST: :[[@LINE+1]]:{{[0-9]+}}: error: a buffer has 40 bytes, and `cudaMemcpy` needs 3.9 KiB
  if (mode == 'h') cudaMemcpy(first, samples, n * sizeof(float), cudaMemcpyDeviceToHost);
  // ROWS: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} `cudaMemcpy2D` needs 4.9 KiB (5008 bytes)
  if (mode == 'r') cudaMemcpy2D(samples, 512, host.data(), 400, 400, 10, cudaMemcpyHostToDevice);
  if (mode == 'e') {
    cudaMemset(samples + 1, 0, (n - 1) * sizeof(float));
    cudaMemcpy2D(samples, 512, host.data(), 416, 416, 8, cudaMemcpyHostToDevice);
    cudaMemcpy(first, samples + 2 * n, 0, cudaMemcpyDeviceToHost);
  }
}
