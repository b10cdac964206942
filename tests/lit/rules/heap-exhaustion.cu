// The default heap grants 1888 allocations of 4096 bytes, and 90670 of 64.

// Only the threads that pass a guard count, in one dimension or two.
// RUN: %check %s --args "0 1887" | %expect %s --check-prefix FITS
// RUN: not %check %s --args "0 1890" | %expect %s --check-prefix GUARD
// RUN: %check %s --args "1 43" | %expect %s --check-prefix FITS
// RUN: not %check %s --args "1 44" | %expect %s --check-prefix PLANE
// FITS: heap-exhaustion: fits h100

// One thread of each block allocates, and keeps the memory or frees it.
// RUN: %check %s --args "2 1887" | %expect %s --check-prefix FITS
// RUN: not %check %s --args "2 2000" | %expect %s --check-prefix LEADER
// RUN: %check %s --args "3 1000000" | %expect %s --check-prefix FITS

// Allocations that are freed count for the resident threads only: 270336 of them.
// RUN: %check %s --args "4 8" | %expect %s --check-prefix RESIDENT
// RUN: %check %s --args "4 32" | %expect %s --check-prefix FITS

// Allocations that are kept add up over launches, and over the iterations of a thread.
// RUN: %check %s --args "5 58" | %expect %s --check-prefix FITS
// RUN: not %check %s --args "5 100000" | %expect %s --check-prefix LAUNCHES
// RUN: %check %s --args "6 90000" | %expect %s --check-prefix FITS
// RUN: not %check %s --args "6 92000" | %expect %s --check-prefix TURNS

// Thread i of 16 asks for (i + 1) * scale bytes.
// RUN: %check %s --args "7 16384" | %expect %s --check-prefix FITS
// RUN: not %check %s --args "7 65536" | %expect %s --check-prefix RAMP

// RUN: not %check %s --args "8 20" | %expect %s --check-prefix CLAMP

// A size from GPU memory, or from what other threads count, is no finding and no fit.
// RUN: %check %s --args "9 0" | %expect %s --check-prefix OPEN
// RUN: %check %s --args "10 0" | %expect %s --check-prefix OPEN
// OPEN: note: the result depends on how much of the device heap is in use
// OPEN: cannot determine whether it fits
#include <cstdlib>

__device__ void* kept;
struct Node {
  Node* next;
  char payload[56];
};

__device__ void keep(size_t bytes) { kept = malloc(bytes); }

__global__ void guarded(int n) {
  if (blockIdx.x * blockDim.x + threadIdx.x >= n) return;
  keep(4096);
}

__global__ void plane(int2 size) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < size.x && y < size.y) kept = new float[1024];
}

template <bool frees>
__global__ void leader() {
  __shared__ char* scratch;
  if (threadIdx.x == 0) scratch = new char[4096];
  __syncthreads();
  scratch[threadIdx.x] = 1;
  __syncthreads();
  if (frees && threadIdx.x == 0) delete[] scratch;
}

__global__ void briefly() { delete new Node; }

__global__ void chain(int length) {
  Node* head = nullptr;
  for (int i = 0; i < length; ++i) head = new Node{head};
  kept = head;
}

__global__ void ramp(size_t scale) { keep((threadIdx.x + 1) * scale); }
__global__ void from_memory(const int* bytes) { keep(*bytes); }

__global__ void counted() {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  atomicAdd(&count, 16384);
  __syncthreads();
  if (threadIdx.x == 0) keep(count);
}

int main(int, char** argv) {
  const int n = std::atoi(argv[2]);
  int* bytes;
  switch (std::atoi(argv[1])) {
    case 0:
      // GUARD: :[[@LINE+4]]:{{.*}} error: `guarded` needs at least 8.0 MiB of the device heap, which has 8.0 MiB [heap-exhaustion]
      // GUARD: 1890 threads hold up to 4.0 KiB each
      // GUARD: cudaDeviceSetLimit(cudaLimitMallocHeapSize, 9ull << 20)
      // GUARD: heap-exhaustion: exceeds a limit on h100
      guarded<<<4096, 256>>>(n);
      break;
    case 1:
      // PLANE: :[[@LINE+2]]:{{.*}} error: `plane` needs
      // PLANE: 1936 threads hold
      plane<<<dim3(8, 8), dim3(16, 16)>>>({n, n});
      break;
    case 2:
      // LEADER: :[[@LINE+2]]:{{.*}} error: `leader` needs
      // LEADER: 2000 threads hold
      leader<false><<<n, 256>>>();
      break;
    case 3:
      leader<true><<<n, 256>>>();
      break;
    case 4:
      cudaDeviceSetLimit(cudaLimitMallocHeapSize, size_t(n) << 20);
      // RESIDENT: :[[@LINE+2]]:{{.*}} warning: `briefly` may need 23.7 MiB of the device heap
      // RESIDENT: cannot determine whether it fits
      briefly<<<100000, 256>>>();
      break;
    case 5:
      // LAUNCHES: :[[@LINE+2]]:{{.*}} error: `guarded` needs at least 13.2 GiB
      // LAUNCHES: earlier launches keep 13.2 GiB
      for (int step = 0; step < n; ++step) guarded<<<1, 32>>>(32);
      break;
    case 6:
      // TURNS: :[[@LINE+2]]:{{.*}} error: `chain` needs
      // TURNS: 1 thread holds up to 5.6 MiB
      chain<<<1, 1>>>(n);
      break;
    case 7:
      // RAMP: :[[@LINE+1]]:{{.*}} error: `ramp` needs
      ramp<<<1, 16>>>(n);
      break;
    case 8:
      cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16ull << 30);
      // CLAMP: :[[@LINE+2]]:{{.*}} error: `ramp` needs
      // CLAMP: no heap limit will do
      ramp<<<n, 1>>>(1ull << 30);
      break;
    case 9:
      cudaMalloc(&bytes, sizeof(int));
      from_memory<<<1, 1>>>(bytes);
      cudaFree(bytes);
      break;
    default:
      counted<<<1, 1024>>>();
  }
}
