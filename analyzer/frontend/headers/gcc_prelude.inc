// GCC's builtins that Clang lacks or names otherwise, and what adapt.cpp writes into a file.
// Macros from the command line come before it, so it uses reserved names.
#pragma clang system_header

#define __builtin_ia32_sbb_u32 __builtin_ia32_subborrow_u32
#define __builtin_ia32_sbb_u64 __builtin_ia32_subborrow_u64
#define __builtin_ia32_bsrsi(value) (31 - __builtin_clz(value))
#define __builtin_ia32_bsrdi(value) (63 - __builtin_clzll(value))
#define __builtin_ia32_rolqi __builtin_rotateleft8
#define __builtin_ia32_rolhi __builtin_rotateleft16
#define __builtin_ia32_rorqi __builtin_rotateright8
#define __builtin_ia32_rorhi __builtin_rotateright16
#define __builtin_assoc_barrier(value) (value)
#define __builtin_speculation_safe_value(value, ...) (value)
#define __builtin_clear_padding(address) ((void)(address))
#define __builtin_bswap128(value)                                                   \
  ({                                                                                \
    const unsigned __int128 __v = (value);                                          \
    (unsigned __int128)__builtin_bswap64(__v) << 64 | __builtin_bswap64(__v >> 64); \
  })
#define __builtin_iround(value) ((int)__builtin_round(value))
#define __builtin_ifloor(value) ((int)__builtin_floor(value))
#define __builtin_iceil(value) ((int)__builtin_ceil(value))
#define __builtin_lfloor(value) ((long)__builtin_floor(value))
#define __builtin_lceil(value) ((long)__builtin_ceil(value))
#define __builtin_isnanf __builtin_isnan
#define __builtin_isinff __builtin_isinf
#define __builtin_finite __builtin_isfinite
#define __builtin_finitef __builtin_isfinite
#define __builtin_exit __vramfit_exit
#define __float80 long double

#if defined(__cplusplus) && __cplusplus >= 201103L
template <class _Vector, class _Mask>
_Vector __builtin_shuffle(_Vector __a, _Vector __b, _Mask __m) {
  const unsigned __n = sizeof __a / sizeof __a[0];
  _Vector __r = __a;
  for (unsigned __i = 0; __i < __n; ++__i)
    __r[__i] = __m[__i] % (2 * __n) < __n ? __a[__m[__i] % __n] : __b[__m[__i] % __n];
  return __r;
}
template <class _Vector, class _Mask>
_Vector __builtin_shuffle(_Vector __a, _Mask __m) {
  return __builtin_shuffle(__a, __a, __m);
}

// Stands for `this` in a constant expression, where only its type can matter.
template <class _Tp>
struct __vramfit_any {
  static _Tp __object;
};
#define __VRAMFIT_THIS (&__vramfit_any<__remove_pointer(decltype(this))>::__object)

// GCC counts in bytes from a `void*`. `_Held` is the pointer, or a reference to it.
template <class _Held>
struct __vramfit_bytes {
  typedef __remove_cvref(_Held) _Pointer;
  _Held __held;
  __VRAMFIT_ANYWHERE _Pointer operator+(long __count) const {
    return (_Pointer)((char*)__held + __count);
  }
  __VRAMFIT_ANYWHERE _Pointer operator-(long __count) const { return *this + -__count; }
  template <class _Other>
  __VRAMFIT_ANYWHERE long operator-(__vramfit_bytes<_Other> __other) const {
    return (char*)__held - (char*)__other.__held;
  }
  __VRAMFIT_ANYWHERE friend _Pointer operator+(long __count, __vramfit_bytes __self) {
    return __self + __count;
  }
  __VRAMFIT_ANYWHERE _Held operator+=(long __count) const { return __held = *this + __count; }
  __VRAMFIT_ANYWHERE _Held operator-=(long __count) const { return __held = *this - __count; }
  __VRAMFIT_ANYWHERE _Held operator++() const { return *this += 1; }
  __VRAMFIT_ANYWHERE _Held operator--() const { return *this -= 1; }
  __VRAMFIT_ANYWHERE _Pointer operator++(int) const { return (_Pointer)((char*)++*this - 1); }
  __VRAMFIT_ANYWHERE _Pointer operator--(int) const { return (_Pointer)((char*)--*this + 1); }
};
template <class _Held>
__VRAMFIT_ANYWHERE __vramfit_bytes<_Held> __vramfit_in_bytes(_Held&& __held) {
  return {__held};
}
#endif
