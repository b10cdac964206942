#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <stdexcept>
#include <utility>

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// Owns an array on the GPU.
template <class T>
class DeviceBuffer {
 public:
  explicit DeviceBuffer(std::size_t count) { check(cudaMalloc(&data_, count * sizeof(T))); }
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;
  ~DeviceBuffer() { cudaFree(data_); }

  T* get() const { return data_; }
  void swap(DeviceBuffer& other) { std::swap(data_, other.data_); }

 private:
  T* data_ = nullptr;
};
