// What a call neither releases nor hands over is a leak, whatever its size.
// RUN: %check %s | %expect %s --implicit-check-not=unused-allocation
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cufft.h>
#include <curand.h>

#include <stdexcept>
#include <vector>

void dropped() {
  float* data;
  // CHECK-DAG: :[[@LINE+1]]:3: warning: `data` leaks 1.0 GiB on each call of `dropped`
  cudaMalloc(&data, 1 << 30);
  cudaMemset(data, 0, 1 << 30);
}

int early_return(size_t count, bool is_dry) {
  int* pinned;
  // CHECK-DAG: :[[@LINE+1]]:3: warning: `pinned` may leak 4*count bytes on each call of `early_return`
  cudaMallocHost(&pinned, count * sizeof(int));
  pinned[0] = 1;
  if (is_dry) return 1;
  cudaFreeHost(pinned);
  return 0;
}

void throws(int mode) {
  char* data;
  // CHECK-DAG: :[[@LINE+1]]:3: warning: `data` may leak 64 B on each call of `throws`
  cudaMalloc(&data, 64);
  cudaMemset(data, 0, 64);
  if (mode == 3) throw std::invalid_argument("mode");
  cudaFree(data);
}

void throws_twice(int rows, int mode) {
  if (rows < 1) throw std::invalid_argument("rows");
  char* data;
  // CHECK-DAG: :[[@LINE+1]]:3: warning: `data` may leak 32 B on each call of `throws_twice`
  cudaMalloc(&data, 32);
  cudaMemset(data, 0, 32);
  if (mode == 3) throw std::invalid_argument("mode");
  cudaFree(data);
}

void handles(bool releases) {
  cublasHandle_t blas;
  cufftHandle plan;
  curandGenerator_t generator;
  cudaStream_t stream;
  // CHECK-DAG: :[[@LINE+1]]:3: warning: `blas` may leak
  cublasCreate(&blas);
  // CHECK-DAG: :[[@LINE+1]]:3: warning: `plan` may leak
  cufftPlan1d(&plan, 1024, CUFFT_C2C, 1);
  // CHECK-DAG: :[[@LINE+1]]:3: warning: `generator` may leak
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  // CHECK-DAG: :[[@LINE+1]]:3: warning: `stream` may leak
  cudaStreamCreate(&stream);
  if (!releases) return;
  cublasDestroy(blas);
  cufftDestroy(plan);
  curandDestroyGenerator(generator);
  cudaStreamDestroy(stream);
}

void textured(const cudaResourceDesc* resource, const cudaTextureDesc* sampling) {
  cudaTextureObject_t texture;
  // CHECK-DAG: :[[@LINE+1]]:3: warning: `texture` leaks on each call of `textured`
  cudaCreateTextureObject(&texture, resource, sampling, nullptr);
}

// Each of the rest hands its buffer over, so it is in use as well.
void* returned(size_t bytes) {
  void* data;
  cudaMalloc(&data, bytes);
  return data;
}

void stored(void** result, size_t bytes) { cudaMalloc(result, bytes); }

void listed(std::vector<void*>& all, size_t bytes) { all.push_back(returned(bytes)); }

void* cache;
void cached() {
  if (cache == nullptr) cudaMalloc(&cache, 4096);
}

void adopt(void* buffer);
void given_away(size_t bytes) { adopt(returned(bytes)); }
