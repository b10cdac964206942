// Thrust, CUB and cooperative groups. The last buffer is far larger than any temporary before it.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include <cassert>
#include <cub/cub.cuh>

namespace cg = cooperative_groups;

__global__ void total(const int* in, int* out) {
  using Reduce = cub::BlockReduce<int, 32>;
  __shared__ Reduce::TempStorage scratch;
  const auto tile = cg::tiled_partition<32>(cg::this_thread_block());
  assert(in != nullptr);
  *out = Reduce(scratch).Sum(in[threadIdx.x]) + cg::reduce(tile, in[0], cg::plus<int>());
}

int main() {
  thrust::device_vector<int> values(1000, 1);
  int* data = thrust::raw_pointer_cast(values.data());
  thrust::sort(values.begin(), values.end());
  thrust::reduce(values.begin(), values.end());
  size_t bytes = 0;
  void* scratch = nullptr;
  cub::DeviceScan::InclusiveSum(scratch, bytes, data, data, 1000);
  cudaMalloc(&scratch, bytes);
  cub::DeviceScan::InclusiveSum(scratch, bytes, data, data, 1000);
  cudaFree(scratch);
  int* out;
  cudaMalloc(&out, 1 << 30);
  total<<<1, 32>>>(data, out);
  cudaFree(out);
}
