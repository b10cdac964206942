// The part of <windows.h> that portable programs use: types, clocks, sleep and the processors.
// Any other name does not compile, which marks the result.
#pragma once
#pragma clang system_header

#include <stdlib.h>
#include <string.h>

#define _WINDOWS_
#define WINAPI
#define APIENTRY
#define CALLBACK
#define VOID void
#define MAX_PATH 260
#define INFINITE 0xFFFFFFFFu
#ifndef TRUE
#define TRUE 1
#define FALSE 0
#endif
#define ZeroMemory(to, bytes) memset(to, 0, bytes)

typedef char CHAR, *LPSTR;
typedef const char *LPCSTR;
typedef unsigned char BYTE, UCHAR;
typedef short SHORT;
typedef unsigned short WORD, USHORT;
typedef int BOOL, INT, INT32, LONG;
typedef unsigned DWORD, UINT, UINT32, ULONG;
typedef long long INT64, LONGLONG;
typedef unsigned long long DWORD64, UINT64, ULONGLONG;
typedef __PTRDIFF_TYPE__ LONG_PTR, SSIZE_T;
typedef __SIZE_TYPE__ DWORD_PTR, SIZE_T, ULONG_PTR;
typedef void *HANDLE, *LPVOID, *PVOID;

#define __VRAMFIT_HALVES(High) { DWORD LowPart; High HighPart; }
typedef union _LARGE_INTEGER {
  struct __VRAMFIT_HALVES(LONG);
  struct __VRAMFIT_HALVES(LONG) u;
  LONGLONG QuadPart;
} LARGE_INTEGER, *PLARGE_INTEGER;
typedef union _ULARGE_INTEGER {
  struct __VRAMFIT_HALVES(DWORD);
  struct __VRAMFIT_HALVES(DWORD) u;
  ULONGLONG QuadPart;
} ULARGE_INTEGER;
typedef struct _FILETIME {
  DWORD dwLowDateTime, dwHighDateTime;
} FILETIME, *LPFILETIME;
typedef struct _SYSTEMTIME {
  WORD wYear, wMonth, wDayOfWeek, wDay, wHour, wMinute, wSecond, wMilliseconds;
} SYSTEMTIME;
typedef struct _SYSTEM_INFO {
  DWORD dwPageSize, dwNumberOfProcessors, dwAllocationGranularity;
} SYSTEM_INFO;

#ifdef __cplusplus
extern "C" {
#endif
LONGLONG __vramfit_clock(void) __VRAMFIT_AS(clock);
int __vramfit_processors(void) __VRAMFIT_AS(get_nprocs);
int __vramfit_sleep(unsigned) __VRAMFIT_AS(usleep);

static __inline__ BOOL QueryPerformanceCounter(LARGE_INTEGER *count) {
  return count->QuadPart = __vramfit_clock(), TRUE;
}
static __inline__ BOOL QueryPerformanceFrequency(LARGE_INTEGER *frequency) {
  return frequency->QuadPart = __vramfit_clock() | 1, TRUE;
}
static __inline__ DWORD GetTickCount(void) { return (DWORD)__vramfit_clock(); }
static __inline__ ULONGLONG GetTickCount64(void) { return __vramfit_clock(); }
static __inline__ DWORD timeGetTime(void) { return GetTickCount(); }
static __inline__ UINT timeBeginPeriod(UINT period) { return 0; }
static __inline__ UINT timeEndPeriod(UINT period) { return 0; }
static __inline__ void GetSystemTimeAsFileTime(FILETIME *time) {
  time->dwLowDateTime = GetTickCount();
  time->dwHighDateTime = GetTickCount();
}
static __inline__ void GetSystemTime(SYSTEMTIME *time) {
  for (WORD *part = &time->wYear; part <= &time->wMilliseconds; ++part) *part = GetTickCount();
}
static __inline__ BOOL SystemTimeToFileTime(const SYSTEMTIME *from, FILETIME *to) {
  return GetSystemTimeAsFileTime(to), TRUE;
}
#define GetSystemTimePreciseAsFileTime GetSystemTimeAsFileTime
#define GetLocalTime GetSystemTime
static __inline__ void Sleep(DWORD milliseconds) { __vramfit_sleep(milliseconds); }
static __inline__ DWORD GetCurrentProcessId(void) { return _getpid(); }
static __inline__ void GetSystemInfo(SYSTEM_INFO *system) {
  system->dwPageSize = 4096;
  system->dwNumberOfProcessors = __vramfit_processors();
  system->dwAllocationGranularity = 65536;
}
#ifdef __cplusplus
}
#endif

// As macros, these would break libstdc++. CUDA's prelude has its own.
#if !defined(NOMINMAX) && !defined(min) && !defined(max)
#ifndef __cplusplus
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#elif !defined(__CUDA__)
template <class A, class B> __typeof__(A() + B()) min(A a, B b) { return a < b ? a : b; }
template <class A, class B> __typeof__(A() + B()) max(A a, B b) { return a > b ? a : b; }
#endif
#endif
