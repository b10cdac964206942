// MSVC's keywords, and what its C library has beyond glibc or in another form.
#pragma clang system_header

#define __int8 char
#define __int16 short
#define __int32 int
#define __int64 long long
#define __forceinline __inline__
#define __pragma(words) _Pragma(#words)
#define __assume(condition) ((void)0)
#define __debugbreak() __builtin_trap()
#define _alloca __builtin_alloca
#define _countof(array) (sizeof(array) / sizeof((array)[0]))
#define _MAX_PATH 260

#ifdef __cplusplus
#include <cerrno>
#include <stdexcept>
#include <string>
#define __VRAMFIT_NOTHROW throw()
extern "C" {
#else
#define __VRAMFIT_NOTHROW
#endif
// These have a `long` as their result. windows_text.cpp puts in the names.
__attribute__((nothrow)) int ato$(const char *) __asm__("__vramfit_atol32");
__attribute__((nothrow)) int strto$(const char *, char **, int) __asm__("__vramfit_strtol32");
__attribute__((nothrow)) unsigned strtou$(const char *, char **, int) __asm__("__vramfit_strtoul32");
static __inline__ __VRAMFIT_ANYWHERE int $round(double x) { return (int)__builtin_round(x); }
static __inline__ __VRAMFIT_ANYWHERE int $rint(double x) { return (int)__builtin_rint(x); }

// A program may `#define snprintf _snprintf` before glibc declares it, so the types are glibc's.
#define __VRAMFIT_AS(symbol) __VRAMFIT_NOTHROW __asm__(#symbol)
typedef int errno_t;
struct _IO_FILE;
int _stricmp(const char *, const char *) __VRAMFIT_AS(strcasecmp);
int _strcmpi(const char *, const char *) __VRAMFIT_AS(strcasecmp);
int stricmp(const char *, const char *) __VRAMFIT_AS(strcasecmp);
int _strnicmp(const char *, const char *, __SIZE_TYPE__) __VRAMFIT_AS(strncasecmp);
int strnicmp(const char *, const char *, __SIZE_TYPE__) __VRAMFIT_AS(strncasecmp);
char *_strdup(const char *) __VRAMFIT_AS(strdup);
long long _atoi64(const char *) __VRAMFIT_AS(atoll);
int _snprintf(char *, __SIZE_TYPE__, const char *, ...) __VRAMFIT_AS(snprintf);
int sprintf_s(char *, __SIZE_TYPE__, const char *, ...) __VRAMFIT_AS(snprintf);
int printf_s(const char *, ...) __VRAMFIT_AS(printf);
int fprintf_s(struct _IO_FILE *, const char *, ...) __VRAMFIT_AS(fprintf);
int scanf_s(const char *, ...) __VRAMFIT_NOTHROW;
int sscanf_s(const char *, const char *, ...) __VRAMFIT_NOTHROW;
int fscanf_s(struct _IO_FILE *, const char *, ...) __VRAMFIT_NOTHROW;
int _fseeki64(struct _IO_FILE *, long long, int) __VRAMFIT_AS(fseeko);
long long _ftelli64(struct _IO_FILE *) __VRAMFIT_AS(ftello);
int _fileno(struct _IO_FILE *) __VRAMFIT_AS(fileno);
int _isatty(int) __VRAMFIT_AS(isatty);
int _access(const char *, int) __VRAMFIT_AS(access);
int _chdir(const char *) __VRAMFIT_AS(chdir);
char *_getcwd(char *, __SIZE_TYPE__) __VRAMFIT_AS(getcwd);
int _getpid(void) __VRAMFIT_AS(getpid);
int _getch(void) __VRAMFIT_AS(getchar);
int _putenv(const char *) __VRAMFIT_AS(putenv);
int __vramfit_mkdir(const char *, unsigned) __VRAMFIT_AS(mkdir);
struct _IO_FILE *__vramfit_fopen(const char *, const char *) __VRAMFIT_AS(fopen);

static __inline__ int _mkdir(const char *name) { return __vramfit_mkdir(name, 0777); }
static __inline__ errno_t fopen_s(struct _IO_FILE **file, const char *name, const char *mode) {
  return (*file = __vramfit_fopen(name, mode)) ? 0 : 2;
}
static __inline__ errno_t strcpy_s(char *to, __SIZE_TYPE__ room, const char *from) {
  return __builtin_strcpy(to, from), 0;
}
static __inline__ errno_t strcat_s(char *to, __SIZE_TYPE__ room, const char *from) {
  return __builtin_strcat(to, from), 0;
}
static __inline__ errno_t memcpy_s(void *to, __SIZE_TYPE__ room, const void *from,
                                   __SIZE_TYPE__ bytes) {
  return __builtin_memcpy(to, from, bytes), 0;
}
static __inline__ void *_aligned_malloc(__SIZE_TYPE__ bytes, __SIZE_TYPE__ alignment) {
  return __builtin_malloc(bytes);
}
static __inline__ void _aligned_free(void *buffer) { __builtin_free(buffer); }
#ifdef __cplusplus
}

#if __cplusplus >= 201103L
template <__SIZE_TYPE__ room, class... Values>
int sprintf_s(char (&to)[room], const char *format, Values... values) {
  return _snprintf(to, room, format, values...);
}
#endif
template <__SIZE_TYPE__ room> errno_t strcpy_s(char (&to)[room], const char *from) {
  return strcpy_s(to, room, from);
}
template <__SIZE_TYPE__ room> errno_t strcat_s(char (&to)[room], const char *from) {
  return strcat_s(to, room, from);
}

namespace std {
using ::$rint;
using ::$round;
using ::ato$;
using ::strto$;
using ::strtou$;

inline unsigned stou$(const string &text, size_t *used = 0, int base = 10) {
  const int earlier_error = errno;
  errno = 0;
  char *end;
  const unsigned number = strtou$(text.c_str(), &end, base);
  if (end == text.c_str()) __throw_invalid_argument("stoul");
  if (errno == ERANGE) __throw_out_of_range("stoul");
  errno = earlier_error;
  if (used) *used = end - text.c_str();
  return number;
}
}  // namespace std
#endif
