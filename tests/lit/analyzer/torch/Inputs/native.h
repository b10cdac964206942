// Lets the stand-in run natively. It counts requests, and takes no memory for them.
#pragma once

#include <torch.inc>

namespace native {
inline bool takes_most = false;  ///< Of each range that the elements or PyTorch decide.
inline long requested = 0;
inline long peak = 0;
}

extern "C" {
int __vramfit_tensor_allocate(void** data, long bytes, long, long, int, long, long, long, long, long, long) noexcept {
  *data = new long(bytes);
  native::peak = std::max(native::peak, native::requested += bytes);
  return 0;
}
void __vramfit_tensor_release(void* data) noexcept {
  native::requested -= *static_cast<long*>(data);
  delete static_cast<long*>(data);
}
void* __vramfit_tensor_pin(long) noexcept { return nullptr; }
void __vramfit_tensor_unpin(void*) noexcept {}
void __vramfit_tensor_work(void*, const void*, const void*, const void*) noexcept {}
void __vramfit_tensor_host_work(void*) noexcept {}
void __vramfit_tensor_blas() noexcept {}
void __vramfit_tensor_unmodelled(const char*) noexcept { std::abort(); }
int __vramfit_tensor_set_gpu(int) noexcept { return 0; }
bool __vramfit_is_known(long) noexcept { return true; }
long __vramfit_tensor_settle(long value) noexcept { return value; }
long __vramfit_tensor_typical(long value) noexcept { return value; }
long __vramfit_tensor_product(long a, long b) noexcept { return a * b; }
long __vramfit_tensor_quotient(long a, long b) noexcept { return a / b; }
long __vramfit_tensor_broadcast(long a, long b) noexcept { return a == 1 ? b : a; }
long __vramfit_tensor_element(long low, long high) noexcept { return native::takes_most ? high : low; }
long __vramfit_tensor_secret(long low, long high) noexcept { return native::takes_most ? high : low; }
void __vramfit_tensor_prefer(bool) noexcept {}
bool __vramfit_is_unknown(const void*) noexcept { return false; }
void __vramfit_tensor_dimension(long) noexcept {}
void __vramfit_tensor_want(long, long) noexcept {}
void __vramfit_tensor_name(long, const char*) noexcept {}
}
