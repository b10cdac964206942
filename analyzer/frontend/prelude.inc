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
#else
#define __VRAMFIT_ANYWHERE
#endif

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
