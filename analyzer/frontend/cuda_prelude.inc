// Makes Clang's CUDA look like nvcc's.
#pragma clang system_header

// Without the list, CUB picks its policy at run time, so one compilation serves every GPU.
#undef __CUDA_ARCH_LIST__

// With this macro, cuda_runtime.h would define the device's `new` before the device has a `malloc`.
#pragma push_macro("__CUDACC_EXTENDED_LAMBDA__")
#undef __CUDACC_EXTENDED_LAMBDA__
#include <__clang_cuda_runtime_wrapper.h>
#pragma pop_macro("__CUDACC_EXTENDED_LAMBDA__")
#ifdef __CUDACC_EXTENDED_LAMBDA__
#include <functional>
#endif

// nvcc's cuda_runtime.h brings these in.
#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include <new>
#include <utility>

#undef __CUDACC__
#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ (CUDA_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0
#define __CUDA_API_VER_MAJOR__ __CUDACC_VER_MAJOR__
#define __CUDA_API_VER_MINOR__ __CUDACC_VER_MINOR__

// Clang knows __managed__ only in HIP.
#undef __managed__
#define __managed__ __attribute__((device, annotate("vramfit.managed")))

// To Clang, an extended lambda is an ordinary one.
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

// Device functions that nvcc has and Clang lacks. Orders, scopes and cache hints take no memory.
template <class T> struct __vramfit_value { typedef T type; };
template <class T> struct __vramfit_value<const T> : __vramfit_value<T> {};
template <class T> struct __vramfit_value<volatile T> { typedef T type; };
template <class T> struct __vramfit_value<const volatile T> { typedef T type; };
#define __VRAMFIT_VALUE typename __vramfit_value<T>::type
#define __VRAMFIT_DEVICE template <class T> inline __device__
__VRAMFIT_DEVICE T __ldca(const T *from) { return *from; }
__VRAMFIT_DEVICE T __ldlu(const T *from) { return *from; }
__VRAMFIT_DEVICE void __stwb(T *to, __VRAMFIT_VALUE value) { *to = value; }
__VRAMFIT_DEVICE void __stcg(T *to, __VRAMFIT_VALUE value) { *to = value; }
__VRAMFIT_DEVICE void __stcs(T *to, __VRAMFIT_VALUE value) { *to = value; }
#define __VRAMFIT_ORDER int, int = __NV_THREAD_SCOPE_SYSTEM
#define __VRAMFIT_ATOMIC(name)                                                                   \
  __VRAMFIT_DEVICE __VRAMFIT_VALUE __nv_atomic_fetch_##name(T *at, __VRAMFIT_VALUE value,        \
                                                            __VRAMFIT_ORDER) {                   \
    return __atomic_fetch_##name(at, value, __ATOMIC_SEQ_CST);                                   \
  }                                                                                              \
  __VRAMFIT_DEVICE void __nv_atomic_##name(T *at, __VRAMFIT_VALUE value, __VRAMFIT_ORDER) {      \
    __atomic_fetch_##name(at, value, __ATOMIC_SEQ_CST);                                          \
  }
__VRAMFIT_ATOMIC(add)
__VRAMFIT_ATOMIC(sub)
__VRAMFIT_ATOMIC(min)
__VRAMFIT_ATOMIC(max)
__VRAMFIT_ATOMIC(and)
__VRAMFIT_ATOMIC(or)
__VRAMFIT_ATOMIC(xor)
__VRAMFIT_DEVICE void __nv_atomic_load(T *at, __VRAMFIT_VALUE *seen, __VRAMFIT_ORDER) {
  __atomic_load(at, seen, __ATOMIC_SEQ_CST);
}
__VRAMFIT_DEVICE __VRAMFIT_VALUE __nv_atomic_load_n(T *at, __VRAMFIT_ORDER) {
  __VRAMFIT_VALUE seen;
  __atomic_load(at, &seen, __ATOMIC_SEQ_CST);
  return seen;
}
__VRAMFIT_DEVICE void __nv_atomic_store(T *at, __VRAMFIT_VALUE *value, __VRAMFIT_ORDER) {
  __atomic_store(at, value, __ATOMIC_SEQ_CST);
}
__VRAMFIT_DEVICE void __nv_atomic_store_n(T *at, __VRAMFIT_VALUE value, __VRAMFIT_ORDER) {
  __atomic_store(at, &value, __ATOMIC_SEQ_CST);
}
__VRAMFIT_DEVICE void __nv_atomic_exchange(T *at, __VRAMFIT_VALUE *value, __VRAMFIT_VALUE *seen,
                                           __VRAMFIT_ORDER) {
  __atomic_exchange(at, value, seen, __ATOMIC_SEQ_CST);
}
__VRAMFIT_DEVICE __VRAMFIT_VALUE __nv_atomic_exchange_n(T *at, __VRAMFIT_VALUE value,
                                                        __VRAMFIT_ORDER) {
  __VRAMFIT_VALUE seen;
  __atomic_exchange(at, &value, &seen, __ATOMIC_SEQ_CST);
  return seen;
}
__VRAMFIT_DEVICE bool __nv_atomic_compare_exchange(T *at, __VRAMFIT_VALUE *expected,
                                                   __VRAMFIT_VALUE *value, bool, int,
                                                   __VRAMFIT_ORDER) {
  return __atomic_compare_exchange(at, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}
__VRAMFIT_DEVICE bool __nv_atomic_compare_exchange_n(T *at, __VRAMFIT_VALUE *expected,
                                                     __VRAMFIT_VALUE value, bool, int,
                                                     __VRAMFIT_ORDER) {
  return __atomic_compare_exchange(at, expected, &value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}
inline __device__ void __nv_atomic_thread_fence(__VRAMFIT_ORDER) { __threadfence(); }
static inline __device__ double nan(const char *) { return __builtin_nan(""); }
static inline __device__ float nanf(const char *) { return __builtin_nanf(""); }

// nvcc offers these on the host too. As templates, they give way to a program's own.
#if __cplusplus >= 201103L
#define __VRAMFIT_HOST template <int = 0> inline __host__
#define __VRAMFIT_MIN_MAX(R, A, B)                                \
  __VRAMFIT_HOST R min(A a, B b) { return (R)a < (R)b ? a : b; } \
  __VRAMFIT_HOST R max(A a, B b) { return (R)a > (R)b ? a : b; }
#define __VRAMFIT_INTEGER_MIN_MAX(T)                     \
  __VRAMFIT_MIN_MAX(T, T, T)                             \
  __VRAMFIT_MIN_MAX(unsigned T, unsigned T, unsigned T) \
  __VRAMFIT_MIN_MAX(unsigned T, T, unsigned T)           \
  __VRAMFIT_MIN_MAX(unsigned T, unsigned T, T)
__VRAMFIT_INTEGER_MIN_MAX(int)
__VRAMFIT_INTEGER_MIN_MAX(long)
__VRAMFIT_INTEGER_MIN_MAX(long long)
__VRAMFIT_MIN_MAX(float, float, float)
__VRAMFIT_MIN_MAX(double, double, double)
__VRAMFIT_MIN_MAX(double, float, double)
__VRAMFIT_MIN_MAX(double, double, float)
__VRAMFIT_HOST unsigned umin(unsigned a, unsigned b) { return a < b ? a : b; }
__VRAMFIT_HOST unsigned umax(unsigned a, unsigned b) { return a > b ? a : b; }
__VRAMFIT_HOST long long llmin(long long a, long long b) { return a < b ? a : b; }
__VRAMFIT_HOST long long llmax(long long a, long long b) { return a > b ? a : b; }
__VRAMFIT_HOST unsigned long long ullmin(unsigned long long a, unsigned long long b) {
  return a < b ? a : b;
}
__VRAMFIT_HOST unsigned long long ullmax(unsigned long long a, unsigned long long b) {
  return a > b ? a : b;
}
#endif
