// The buffer has 1000 floats.
// RUN: not %check %s --args "0 1001" | %expect %s --check-prefix STRIDE
// RUN: not %check %s --args "1 1000" | %expect %s --check-prefix BARE
// RUN: not %check %s --args "2 32" | %expect %s --check-prefix PLANE
// RUN: not %check %s --args "3 1000" | %expect %s --check-prefix WIDE
// RUN: %check %s --args "0 1000" | %expect %s --check-prefix FITS
// RUN: %check %s --args "2 31" | %expect %s --check-prefix FITS
// RUN: %check %s --args "3 250" | %expect %s --check-prefix FITS

// A guard on data, or one of several arms, may keep the threads inside.
// RUN: %check %s --args "4 1000" | %expect %s --check-prefix FITS
// RUN: %check %s --args "5 1000" | %expect %s --check-prefix FITS
// FITS: overruns: fits h100
#include <cstdlib>

struct Image {
  int side;
  float* pixels;
};

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void stride(float* data, int n) {
  for (int i = thread(); i < n; i += gridDim.x * blockDim.x) data[i] = 0;
}
__global__ void bare(float* data) { data[thread()] = 0; }
__global__ void plane(Image image) {
  const int x = thread(), y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < image.side && y < image.side) image.pixels[y * image.side + x] = 0;
}
__global__ void wide(float4* data, int n) {
  if (thread() < n) data[thread()] = float4{};
}
__global__ void by_data(float* data) {
  if (thread() < data[0]) data[thread()] = 0;
}
__global__ void by_arms(float* data, int n) {
  const int i = thread();
  if (i >= n || i == 0) return;
  if (i == n - 1 || i % 2 == 0) {
    data[i] = data[i - 1];
  } else {
    data[i] = data[i + 1] + data[min(i + 8, n - 1)];
  }
}

int main(int, char** argv) {
  const int shape = std::atoi(argv[1]), n = std::atoi(argv[2]);
  float* data;
  cudaMalloc(&data, 1000 * sizeof(float));
  // STRIDE: :[[@LINE+1]]:{{.*}} error: `data` has {{.*}}(4000 bytes), and the kernel needs {{.*}}(4004 bytes) [size-mismatch]
  if (shape == 0) stride<<<1, 32>>>(data, n);
  // BARE: :[[@LINE+1]]:{{.*}} error: {{.*}} needs {{.*}}(4096 bytes)
  if (shape == 1) bare<<<4, 256>>>(data);
  // PLANE: :[[@LINE+1]]:{{.*}} error: {{.*}} needs {{.*}}(4096 bytes)
  if (shape == 2) plane<<<dim3(4, 4), dim3(16, 16)>>>({n, data});
  // WIDE: :[[@LINE+1]]:{{.*}} error: {{.*}} needs {{.*}}(16000 bytes)
  if (shape == 3) wide<<<4, 256>>>(reinterpret_cast<float4*>(data), n);
  if (shape == 4) by_data<<<8, 256>>>(data);
  if (shape == 5) by_arms<<<8, 256>>>(data, n);
  cudaFree(data);
}
