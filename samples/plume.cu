// Carries a plume of smoke and its tracer particles along a wind field, on the CPU or on the GPU.
// The CPU path needs 8 GB. The port needs 36 GB, for five reasons that each looked harmless.
// Usage: plume cpu|gpu MILLIONS_OF_CELLS
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#define CHECK(call)                                                                \
  do {                                                                             \
    const cudaError_t status = (call);                                             \
    if (status != cudaSuccess) {                                                   \
      std::fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorString(status)); \
      std::exit(1);                                                                \
    }                                                                              \
  } while (0)

constexpr int steps = 100;
constexpr int stream_count = 5;
constexpr std::size_t cells_a_tracer = 4;
constexpr std::size_t cells_a_wind_sample = 2;

void run_cpu(std::size_t cells) {
  const std::size_t count = cells / cells_a_tracer;
  std::vector<float> smoke(cells, 1.0F);
  std::vector<float> wind(cells / cells_a_wind_sample, 0.25F);
  std::vector<float> position(count);
  std::vector<char> kind(count);
  std::vector<char> active(count, 1);
  std::vector<short> age(count);
  for (int step = 0; step < steps; ++step) {
    for (std::size_t i = cells - 1; i > 0; --i)
      smoke[i] += wind[i / cells_a_wind_sample] * (smoke[i - 1] - smoke[i]);
    for (std::size_t i = 0; i < count; ++i) {
      position[i] += active[i] * (1 + kind[i]) * wind[i];
      ++age[i];
    }
  }
  std::printf("%f %f\n", smoke[cells - 1], position[0]);
}

struct Tracer {
  char kind;
  double position;
  char active;
  short age;
};

__device__ std::size_t first_index() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::size_t stride() { return std::size_t{gridDim.x} * blockDim.x; }

__global__ void widen(const float* from, double* to, std::size_t cells) {
  for (std::size_t i = first_index(); i < cells; i += stride()) to[i] = from[i];
}

__global__ void advect(const double* smoke, const float* wind, double* next, std::size_t begin,
                       std::size_t end) {
  for (std::size_t i = begin + first_index(); i < end; i += stride())
    next[i] = smoke[i] + wind[i / cells_a_wind_sample] * (smoke[i == 0 ? 0 : i - 1] - smoke[i]);
}

__global__ void seed(Tracer* tracers, std::size_t count) {
  for (std::size_t i = first_index(); i < count; i += stride()) {
    tracers[i].kind = 0;
    tracers[i].position = 0;
    tracers[i].active = 1;
    tracers[i].age = 0;
  }
}

__global__ void carry(Tracer* tracers, const float* wind, std::size_t count) {
  for (std::size_t i = first_index(); i < count; i += stride()) {
    tracers[i].position += tracers[i].active * (1 + tracers[i].kind) * wind[i];
    ++tracers[i].age;
  }
}

void run_gpu(std::size_t cells) {
  const std::size_t count = cells / cells_a_tracer;
  const std::vector<float> first_smoke(cells, 1.0F);
  const std::vector<float> first_wind(cells / cells_a_wind_sample, 0.25F);
  float* upload;
  double* smoke;
  CHECK(cudaMalloc(&upload, cells * sizeof(float)));
  CHECK(cudaMalloc(&smoke, cells * sizeof(double)));
  CHECK(cudaMemcpy(upload, first_smoke.data(), cells * sizeof(float), cudaMemcpyHostToDevice));
  widen<<<1024, 256>>>(upload, smoke, cells);

  double* next;
  Tracer* tracers;
  CHECK(cudaMalloc(&next, cells * sizeof(double)));
  CHECK(cudaMalloc(&tracers, count * sizeof(Tracer)));
  seed<<<1024, 256>>>(tracers, count);
  cudaStream_t streams[stream_count];
  float* wind[stream_count];
  for (int s = 0; s < stream_count; ++s) {
    CHECK(cudaStreamCreate(&streams[s]));
    CHECK(cudaMalloc(&wind[s], first_wind.size() * sizeof(float)));
    CHECK(cudaMemcpy(wind[s], first_wind.data(), first_wind.size() * sizeof(float),
                     cudaMemcpyHostToDevice));
  }
  for (int step = 0; step < steps; ++step) {
    for (int s = 0; s < stream_count; ++s) {
      advect<<<256, 256, 0, streams[s]>>>(smoke, wind[s], next, cells * s / stream_count,
                                          cells * (s + 1) / stream_count);
    }
    carry<<<1024, 256>>>(tracers, wind[0], count);
    CHECK(cudaDeviceSynchronize());
    std::swap(smoke, next);
  }
  double last = 0;
  Tracer tracer{};
  CHECK(cudaMemcpy(&last, smoke + cells - 1, sizeof last, cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpy(&tracer, tracers, sizeof tracer, cudaMemcpyDeviceToHost));
  std::printf("%f %f\n", last, tracer.position);

  for (int s = 0; s < stream_count; ++s) {
    CHECK(cudaFree(wind[s]));
    CHECK(cudaStreamDestroy(streams[s]));
  }
  CHECK(cudaFree(tracers));
  CHECK(cudaFree(next));
  CHECK(cudaFree(smoke));
  CHECK(cudaFree(upload));
}

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fprintf(stderr, "usage: plume cpu|gpu MILLIONS_OF_CELLS\n");
    return 2;
  }
  const std::size_t millions = std::strtoul(argv[2], nullptr, 10);
  if (std::strcmp(argv[1], "cpu") == 0) {
    run_cpu(millions * 1000000);
  } else {
    run_gpu(millions * 1000000);
  }
  return 0;
}
