// Streams, guards, handles, the raw allocator and the helpers for kernels.
#pragma once

#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <torch.inc>
#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#else
using cublasHandle_t = struct cublasContext*;
#endif

#define C10_CUDA_CHECK(call) ::c10::stand_in::require((call) == 0)
#define AT_CUDA_CHECK C10_CUDA_CHECK
#define AT_CUDA_DRIVER_CHECK C10_CUDA_CHECK
#define THCudaCheck C10_CUDA_CHECK
#define TORCH_CUDABLAS_CHECK C10_CUDA_CHECK
#define TORCH_CUDASPARSE_CHECK C10_CUDA_CHECK
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())

namespace c10 {

class DataPtr {
 public:
  DataPtr() = default;
  explicit DataPtr(void* data) : data_(data) {}
  DataPtr(DataPtr&& other) : data_(std::exchange(other.data_, nullptr)) {}
  DataPtr& operator=(DataPtr other) { return std::swap(data_, other.data_), *this; }
  ~DataPtr() { __vramfit_tensor_release(data_); }
  void* get() const { return data_; }
  void* mutable_get() const { return data_; }
  void clear() { *this = {}; }

 private:
  void* data_ = nullptr;
};

struct Allocator {
  void* raw_allocate(size_t bytes) const {
    return stand_in::allocate(bytes, -1, stand_in::Result, stand_in::Dims().at);
  }
  void raw_deallocate(void* data) const { __vramfit_tensor_release(data); }
  DataPtr allocate(size_t bytes) const { return DataPtr(raw_allocate(bytes)); }
};

namespace cuda {

namespace CUDACachingAllocator {
using CUDAAllocator = Allocator;
inline Allocator* get() {
  static Allocator allocator;
  return &allocator;
}
inline void* raw_alloc(size_t bytes) { return get()->raw_allocate(bytes); }
inline void raw_delete(void* data) { get()->raw_deallocate(data); }
inline void emptyCache() { __vramfit_tensor_empty_cache(); }
}  // namespace CUDACachingAllocator

inline DeviceIndex current_device() { return __vramfit_tensor_set_gpu(-1); }
inline void set_device(DeviceIndex index) { __vramfit_tensor_set_gpu(index); }
inline cudaError_t MaybeSetDevice(DeviceIndex index) { return set_device(index), cudaSuccess; }
inline DeviceIndex device_count() {
  int count;
  return cudaGetDeviceCount(&count), count;
}
inline void device_synchronize() { cudaDeviceSynchronize(); }

struct CUDAStream {
  cudaStream_t stream() const { return handle; }
  operator cudaStream_t() const { return handle; }
  DeviceIndex device_index() const { return current_device(); }
  Device device() const { return {kCUDA, device_index()}; }
  long id() const { return number; }
  void synchronize() const { cudaStreamSynchronize(handle); }

  cudaStream_t handle = nullptr;
  long number = 0;
};

namespace streams {
constexpr int pooled = 32;
inline cudaStream_t handles[1 + pooled];
inline long taken = 0;
}  // namespace streams
inline CUDAStream getDefaultCUDAStream(DeviceIndex = -1) { return {}; }
inline CUDAStream getCurrentCUDAStream(DeviceIndex = -1) {
  return {stand_in::state.stream == 0 ? nullptr : streams::handles[stand_in::state.stream],
          stand_in::state.stream};
}
inline void setCurrentCUDAStream(CUDAStream stream) { stand_in::state.stream = stream.number; }
inline CUDAStream getStreamFromPool(bool = false, DeviceIndex = -1) {
  // The first call makes them all, at each of four priorities.
  static cudaStream_t others[3 * streams::pooled];
  if (streams::taken == 0) {
    for (int i = 1; i <= streams::pooled; ++i) cudaStreamCreate(&streams::handles[i]);
    for (cudaStream_t& each : others) cudaStreamCreate(&each);
  }
  const long number = 1 + streams::taken++ % streams::pooled;
  return {streams::handles[number], number};
}

using CUDAGuard = DeviceGuard;
using OptionalCUDAGuard = DeviceGuard;
class CUDAStreamGuard {
 public:
  explicit CUDAStreamGuard(CUDAStream stream) { setCurrentCUDAStream(stream); }
  ~CUDAStreamGuard() { setCurrentCUDAStream(earlier_); }

 private:
  CUDAStream earlier_ = getCurrentCUDAStream();
};

}  // namespace cuda
}  // namespace c10

namespace at::cuda {

using at::__vramfit_operator;

inline cudaDeviceProp* getDeviceProperties(DeviceIndex index) {
  static cudaDeviceProp properties;
  return cudaGetDeviceProperties(&properties, index), &properties;
}
inline cudaDeviceProp* getCurrentDeviceProperties() {
  return getDeviceProperties(current_device());
}
inline int warp_size() { return C10_WARP_SIZE; }
inline Allocator* getCUDADeviceAllocator() { return CUDACachingAllocator::get(); }
inline cublasHandle_t getCurrentCUDABlasHandle() {
  static long handle[8];
  return __vramfit_tensor_blas(), reinterpret_cast<cublasHandle_t>(handle);
}

struct CUDAEvent {
  CUDAEvent(unsigned = 0) {}
  void record(const CUDAStream& = {}) {}
  void block(const CUDAStream&) {}
  void synchronize() const {}
};

template <class T>
C10_HOST_DEVICE T ATenCeilDiv(T a, T b) {
  return ceil_div(a, b);
}

namespace detail {

constexpr int CUDA_NUM_THREADS = 1024;
inline int GET_BLOCKS(int64_t count, int64_t threads = CUDA_NUM_THREADS) {
  return ceil_div(count, threads);
}
inline bool canUse32BitIndexMath(const TensorBase& x, int64_t most = INT32_MAX) {
  return x.numel() < most;
}

template <class T, class Index>
struct TensorInfo {
  C10_HOST_DEVICE bool isContiguous() const { return dims == 1 && strides[0] == 1; }
  T* data;
  Index sizes[25];
  Index strides[25];
  int dims;
};

template <class T, class Index>
TensorInfo<T, Index> getTensorInfo(const TensorBase& x) {
  TensorInfo<T, Index> info{x.data_ptr<T>(), {}, {}, int(x.dim())};
  const int64_t* strides = x.strides().data();
  for (int i = 0; i < (x.has_shape() ? x.dim() : stand_in::most_dims); ++i)
    info.sizes[i] = x->sizes[i], info.strides[i] = strides[i];
  return info;
}

template <class T, class Index, int rank>
struct IndexToOffset {
  C10_HOST_DEVICE static Index get(Index place, const TensorInfo<T, Index>& info) {
    Index offset = 0;
    for (int i = rank < 0 ? info.dims : rank; i-- > 0; place /= info.sizes[i])
      offset += place % info.sizes[i] * info.strides[i];
    return offset;
  }
};

}  // namespace detail
}  // namespace at::cuda

namespace at {
template <class T>
struct numeric_limits : std::numeric_limits<T> {
  C10_HOST_DEVICE static constexpr T lower_bound() { return std::numeric_limits<T>::lowest(); }
  C10_HOST_DEVICE static constexpr T upper_bound() { return std::numeric_limits<T>::max(); }
};
}  // namespace at

#ifdef __CUDACC__
// Only the frames of kernels matter here, so these need not be atomic.
template <class T>
__device__ T gpuAtomicAdd(T* address, std::common_type_t<T> value) {
  const T earlier = *address;
  *address = earlier + value;
  return earlier;
}
template <class T>
__device__ void gpuAtomicAddNoReturn(T* address, std::common_type_t<T> value) {
  gpuAtomicAdd(address, value);
}
template <class T>
__device__ T gpuAtomicMax(T* address, std::common_type_t<T> value) {
  return gpuAtomicAdd(address, value);
}
template <class T>
__device__ T gpuAtomicMin(T* address, std::common_type_t<T> value) {
  return gpuAtomicAdd(address, value);
}
/// A template gives way to CUDA's overloads, and to the program's own.
template <class T>
__device__ T atomicAdd(T* address, std::common_type_t<T> value) {
  return gpuAtomicAdd(address, value);
}
template <class T, std::enable_if_t<c10::stand_in::is_small<T>, int> = 0>
__device__ T __ldg(const T* address) {
  return *address;
}

namespace at::native {
template <class T, class Index>
__device__ void fastAtomicAdd(T* data, Index index, Index, T value, bool) {
  gpuAtomicAdd(data + index, value);
}
}  // namespace at::native
#endif
