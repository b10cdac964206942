// The stand-in's way to the executor. ../../models/torch/torch.cpp has the models.
#pragma once

extern "C" {

/// From the caching allocator. Returns zero unless the card refuses. The extents only show the
/// executor which arithmetic led to `bytes`.
int __vramfit_tensor_allocate(void** data, long bytes, long gpu, long stream, int purpose, long,
                              long, long, long, long, long) noexcept;
void __vramfit_tensor_release(void* data) noexcept;
void* __vramfit_tensor_pin(long bytes) noexcept;
void __vramfit_tensor_unpin(void* data) noexcept;
void __vramfit_tensor_empty_cache() noexcept;
/// Writes the first buffer, and reads the others.
void __vramfit_tensor_work(void* result, const void*, const void*, const void*) noexcept;
void __vramfit_tensor_host_work(void* result) noexcept;
void __vramfit_tensor_blas() noexcept;
void __vramfit_tensor_unmodelled(const char* name) noexcept;
/// Returns the GPU that was current. A negative number changes nothing.
int __vramfit_tensor_set_gpu(int gpu) noexcept;

bool __vramfit_is_known(long value) noexcept;
bool __vramfit_is_unknown(const void* pointer) noexcept;
/// `value`, as a constant if the path allows only one.
long __vramfit_tensor_settle(long value) noexcept;
/// `value` where all that is not known is large.
long __vramfit_tensor_typical(long value) noexcept;
/// Of extents. PyTorch refuses one that overflows.
long __vramfit_tensor_product(long, long) noexcept;
/// Exact where the divisor is among the factors of the dividend.
long __vramfit_tensor_quotient(long, long) noexcept;
/// The extent that is not one, of two that are equal otherwise.
long __vramfit_tensor_broadcast(long, long) noexcept;
/// Any number in the range, which a tensor's elements decide, or else PyTorch.
long __vramfit_tensor_element(long low, long high) noexcept;
double __vramfit_tensor_real() noexcept;
long __vramfit_tensor_secret(long low, long high) noexcept;

/// These help to find the shapes that a function is meant for: a condition that should hold, one of
/// the values that a number should have, a number that picks a dimension, and an extent that
/// `method` returns.
void __vramfit_tensor_prefer(bool condition) noexcept;
void __vramfit_tensor_want(long number, long value) noexcept;
void __vramfit_tensor_dimension(long index) noexcept;
void __vramfit_tensor_name(long extent, const char* method) noexcept;
}
