// g++ evaluates these functions in constant expressions, and Clang does not. adapt.cpp puts them in
// place of the library's there. They work in `long double`, so a `double` result is right to its
// last digit or the one beside it, and a whole number is exact.
#pragma clang system_header

namespace __vramfit_folded {
namespace exact {
typedef long double _Real;
constexpr _Real __pi = 3.14159265358979323846264338327950288L;
constexpr _Real __ln2 = 0.693147180559945309417232121458176568L;

constexpr _Real fabs(_Real __x) { return __x < 0 ? -__x : __x; }
constexpr _Real trunc(_Real __x) { return fabs(__x) < 9e18L ? (long long)__x : __x; }
constexpr _Real floor(_Real __x) { return trunc(__x) - (trunc(__x) > __x); }
constexpr _Real ceil(_Real __x) { return -floor(-__x); }
constexpr _Real round(_Real __x) { return trunc(__x + (__x < 0 ? -.5L : .5L)); }
constexpr _Real power(_Real __x, unsigned long __n) {
  return __n ? power(__x * __x, __n / 2) * (__n % 2 ? __x : 1) : 1;
}
// 1 + x/n + x^2/(n(n+1)) + ..., and the sum of x^k/(2k+1), from the k that `odd` stands for.
constexpr _Real rising(_Real __x, int __n) {
  return __n > 40 ? 1 : 1 + __x / __n * rising(__x, __n + 1);
}
constexpr _Real odds(_Real __x, int __odd) {
  return __odd > 99 ? 0 : 1.L / __odd + __x * odds(__x, __odd + 2);
}
constexpr _Real waves(_Real __x, int __n) {
  return __n > 60 ? 1 : 1 - __x / (__n * (__n + 1)) * waves(__x, __n + 2);
}
constexpr _Real exp2(_Real __x) {
  return __x < 0 ? 1 / exp2(-__x)
                 : power(2, (unsigned long)__x) * rising((__x - trunc(__x)) * __ln2, 1);
}
constexpr _Real exp(_Real __x) { return exp2(__x / __ln2); }
constexpr _Real artanh(_Real __x) { return __x * odds(__x * __x, 1); }
constexpr _Real log2(_Real __x) {
  return __x >= 0x10000 ? 16 + log2(__x / 0x10000)
         : __x >= 2     ? 1 + log2(__x / 2)
         : __x < 1      ? -log2(1 / __x)
                        : 2 * artanh((__x - 1) / (__x + 1)) / __ln2;
}
constexpr _Real log(_Real __x) { return log2(__x) * __ln2; }
constexpr _Real log10(_Real __x) { return log2(__x) / log2(10); }
constexpr _Real pow(_Real __x, _Real __y) {
  return __y < 0             ? 1 / pow(__x, -__y)
         : __y == trunc(__y) ? power(__x, (unsigned long)__y)
         : __x == 0          ? 0
                             : exp2(__y * log2(__x));
}
constexpr _Real refined(_Real __x, _Real __root) { return (__root + __x / __root) / 2; }
constexpr _Real sqrt(_Real __x) { return __x == 0 ? 0 : refined(__x, pow(__x, .5L)); }
constexpr _Real cbrt(_Real __x) { return __x < 0 ? -cbrt(-__x) : pow(__x, 1.L / 3); }
constexpr _Real turned(_Real __x) { return __x - 2 * __pi * round(__x / (2 * __pi)); }
constexpr _Real sin(_Real __x) { return turned(__x) * waves(turned(__x) * turned(__x), 2); }
constexpr _Real cos(_Real __x) { return waves(turned(__x) * turned(__x), 1); }
constexpr _Real tan(_Real __x) { return sin(__x) / cos(__x); }
constexpr _Real atan(_Real __x) {
  return fabs(__x) > .25L ? 2 * atan(__x / (1 + sqrt(1 + __x * __x))) : __x * odds(-__x * __x, 1);
}
constexpr _Real asin(_Real __x) { return 2 * atan(__x / (1 + sqrt(1 - __x * __x))); }
constexpr _Real acos(_Real __x) { return __pi / 2 - asin(__x); }
}  // namespace exact

// The type that <cmath> gives an argument.
float promoted(float);
long double promoted(long double);
template <class _Tp> double promoted(_Tp);

#define __VRAMFIT_FOLDED(name)                                                                \
  template <class... _Tp, class _Result = decltype(__vramfit_folded::sum(promoted(_Tp())...))>     \
  constexpr _Result name(_Tp... __x) {                                                             \
    return __builtin_is_constant_evaluated() ? (_Result)exact::name(__x...)                      \
                                             : (_Result)__builtin_##name(__x...);                \
  }                                                                                           \
  template <class... _Tp> constexpr float name##f(_Tp... __x) { return name((float)__x...); }
template <class _A1> _A1 sum(_A1);
template <class _A1, class _A2> decltype(_A1() + _A2()) sum(_A1, _A2);
__VRAMFIT_FOLDED(sqrt) __VRAMFIT_FOLDED(cbrt) __VRAMFIT_FOLDED(pow) __VRAMFIT_FOLDED(exp)
__VRAMFIT_FOLDED(exp2) __VRAMFIT_FOLDED(log) __VRAMFIT_FOLDED(log2) __VRAMFIT_FOLDED(log10)
__VRAMFIT_FOLDED(sin) __VRAMFIT_FOLDED(cos) __VRAMFIT_FOLDED(tan) __VRAMFIT_FOLDED(atan)
__VRAMFIT_FOLDED(asin) __VRAMFIT_FOLDED(acos) __VRAMFIT_FOLDED(ceil) __VRAMFIT_FOLDED(floor)
__VRAMFIT_FOLDED(round) __VRAMFIT_FOLDED(trunc) __VRAMFIT_FOLDED(fabs)
template <class _Tp> constexpr auto abs(_Tp __x) -> decltype(+__x) { return __x < 0 ? -__x : __x; }
constexpr __SIZE_TYPE__ strlen(const char *__text) { return __builtin_strlen(__text); }
}  // namespace __vramfit_folded
