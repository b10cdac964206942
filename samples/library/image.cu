// A size that overflows for large images, on purpose.
#include <cuda_runtime.h>

float* make_image(int width, int height) {
  float* pixels = nullptr;
  cudaMalloc(&pixels, width * height * sizeof(float));
  return pixels;
}
