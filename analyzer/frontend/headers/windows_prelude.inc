// Functions whose result is a `long`, as they are on Windows. windows_text.cpp puts in the names.
#pragma clang system_header

#ifdef __cplusplus
#include <cerrno>
#include <stdexcept>
#include <string>
extern "C" {
#endif
__attribute__((nothrow)) int ato$(const char *) __asm__("__vramfit_atol32");
__attribute__((nothrow)) int strto$(const char *, char **, int) __asm__("__vramfit_strtol32");
__attribute__((nothrow)) unsigned strtou$(const char *, char **, int) __asm__("__vramfit_strtoul32");
static __inline__ __VRAMFIT_ANYWHERE int $round(double x) { return (int)__builtin_round(x); }
static __inline__ __VRAMFIT_ANYWHERE int $rint(double x) { return (int)__builtin_rint(x); }
#ifdef __cplusplus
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
