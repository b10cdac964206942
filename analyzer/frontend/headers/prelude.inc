// Read before every file, whatever its language.
#pragma clang system_header

// NVTX calls into a profiler, if the environment names one. No profiler is attached.
#define CCCL_DISABLE_NVTX
#define NVTX_DISABLE

#ifdef __cplusplus
#if __has_include(<bits/c++config.h>)
// The bodies of std::allocator and std::string are wanted; those of the streams are not.
#include <bits/c++config.h>
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE 0
#ifdef __CUDA__
#include <__clang_cuda_math_forward_declares.h>
#endif
#include <bits/allocator.h>
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
#endif
#endif

#ifdef __CUDA__
#include "cuda_prelude.inc"
#define __VRAMFIT_ANYWHERE __host__ __device__
#define __VRAMFIT_BLOCK_DIM
#define __VRAMFIT_THREAD_IDX
#else
#define __VRAMFIT_ANYWHERE
// respell.cpp puts these in place of the declarations.
#define __VRAMFIT_BLOCK_DIM extern const dim3 blockDim;
#define __VRAMFIT_THREAD_IDX extern const uint3 threadIdx;
#endif

#include "gcc_prelude.inc"

// What stands in for code that does not compile.
#ifdef __cplusplus
extern "C" {
#endif
__VRAMFIT_ANYWHERE __attribute__((nothrow)) void __vramfit_dropped(const char *, ...);
__VRAMFIT_ANYWHERE __attribute__((nothrow, noreturn)) void __vramfit_exit(int) __asm__("exit");
struct __vramfit_broken {};
extern char __vramfit_result, __vramfit_globals;
#ifdef __cplusplus
}
#endif
