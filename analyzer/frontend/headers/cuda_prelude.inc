// Makes Clang's CUDA look like nvcc's.
#pragma clang system_header

// Without the list, CUB picks its policy at run time, so one compilation serves every GPU. The
// program's own files do see the list, so it must not be part of a namespace's name.
#undef __CUDA_ARCH_LIST__
#define CUB_DISABLE_NAMESPACE_MAGIC
#define CUB_IGNORE_NAMESPACE_MAGIC_ERROR
#define THRUST_DISABLE_ABI_NAMESPACE
#define THRUST_IGNORE_ABI_NAMESPACE_ERROR

// Clang's wrapper expects neither of nvcc's macros: with the second, cuda_runtime.h would define
// the device's `new` before the device has a `malloc`. The rest it would take from cuda.h.
#pragma push_macro("__NVCC__")
#pragma push_macro("__CUDACC_EXTENDED_LAMBDA__")
#pragma push_macro("CUDA_VERSION")
#undef __NVCC__
#undef __CUDACC_EXTENDED_LAMBDA__
#undef CUDA_VERSION
#define CUDA_VERSION __VRAMFIT_CUDA_VERSION
#define cuuint32_t __UINT32_TYPE__
#define cuuint64_t __UINT64_TYPE__
#include <__clang_cuda_runtime_wrapper.h>
#undef cuuint32_t
#undef cuuint64_t
#pragma pop_macro("CUDA_VERSION")
#pragma pop_macro("__CUDACC_EXTENDED_LAMBDA__")
#pragma pop_macro("__NVCC__")

// nvcc_rules.cpp says what these attributes do.
#undef __host__
#undef __device__
#undef __shared__
#define __host__ __attribute__((host, vramfit_as_nvcc))
#define __device__ __attribute__((device, vramfit_as_nvcc))
#define __shared__ __attribute__((shared, vramfit_shared))

// Both sides have it, with or without NDEBUG.
extern "C" __host__ __device__ void __assert_fail(const char *, const char *, unsigned,
                                                  const char *) throw() __attribute__((noreturn));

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

// Clang knows __managed__ only in HIP.
#undef __managed__
#define __managed__ __attribute__((device, annotate("vramfit.managed")))

// Nor does it know this limit. device_link.cpp hands it to LLVM.
#undef __maxnreg__
#define __maxnreg__(count) __attribute__((annotate("vramfit.maxnreg", (unsigned)(count))))

// nvcc_rules.cpp gives an extended lambda one of these member types.
#define __VRAMFIT_LAMBDA_TRAIT(name)                                                    \
  template <class _Tp, class = void> struct name { static const bool __value = false; }; \
  template <class _Tp> struct name<_Tp, typename _Tp::name> { static const bool __value = true; };
__VRAMFIT_LAMBDA_TRAIT(__vramfit_device_lambda)
__VRAMFIT_LAMBDA_TRAIT(__vramfit_host_device_lambda)
#define __nv_is_extended_device_lambda_closure_type(...) \
  (::__vramfit_device_lambda<__VA_ARGS__>::__value)
#define __nv_is_extended_host_device_lambda_closure_type(...) \
  (::__vramfit_host_device_lambda<__VA_ARGS__>::__value)
// Clang knows the return type of every lambda, on the host too.
#define __nv_is_extended_device_lambda_with_preserved_return_type \
  __nv_is_extended_device_lambda_closure_type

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
static inline __device__ float __tanhf(float x) { return tanhf(x); }
static inline __device__ int __signbit(double x) { return __builtin_signbit(x); }
#define __VRAMFIT_PAIRS(mode)                                                           \
  static inline __device__ float2 __fadd2_##mode(float2 a, float2 b) {                  \
    return make_float2(__fadd_##mode(a.x, b.x), __fadd_##mode(a.y, b.y));               \
  }                                                                                     \
  static inline __device__ float2 __fmul2_##mode(float2 a, float2 b) {                  \
    return make_float2(__fmul_##mode(a.x, b.x), __fmul_##mode(a.y, b.y));               \
  }                                                                                     \
  static inline __device__ float2 __ffma2_##mode(float2 a, float2 b, float2 c) {        \
    return make_float2(__fmaf_##mode(a.x, b.x, c.x), __fmaf_##mode(a.y, b.y, c.y));     \
  }
__VRAMFIT_PAIRS(rn)
__VRAMFIT_PAIRS(rz)
__VRAMFIT_PAIRS(rd)
__VRAMFIT_PAIRS(ru)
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
