// <math.h>: the host's own function where all is known, and a formula where one exists.

#include <array>
#include <cmath>
#include <cstring>
#include <tuple>
#include <utility>

#include "analyzer/models/support.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

/// Gives an unknown result, and says so, unless the first `count` arguments are known.
bool gave_unknown(Call& call, unsigned count) {
  for (unsigned index = 0; index < count; ++index) {
    if (call.arg(index).is_known()) continue;
    call.give(Value::unknown(call.cause_of(call.arg(index))));
    return true;
  }
  return false;
}

template <RealOp op, unsigned count>
void formula(Call& call) {
  call.give(call.compute(op, std::array{call.arg(0), call.arg(count - 1)}, call.result_bytes()));
}

template <class T, class Part, T (*function)(T, Part*)>
void split(Call& call) {
  if (gave_unknown(call, 1)) {
    return overwrite(call, call.arg(1), sizeof(Part), call.cause_of(call.arg(0)));
  }
  Part part{};
  call.give(from_number(function(to_number<T>(call.arg(0)), &part)));
  call.store(call.arg(1), from_number(part), sizeof(Part));
}

template <class T>
void sine_and_cosine(Call& call) {
  const Value angle = call.arg(0);
  if (!angle.is_known()) {
    overwrite(call, call.arg(1), sizeof(T), call.cause_of(angle));
    return overwrite(call, call.arg(2), sizeof(T), call.cause_of(angle));
  }
  call.store(call.arg(1), from_number(std::sin(to_number<T>(angle))), sizeof(T));
  call.store(call.arg(2), from_number(std::cos(to_number<T>(angle))), sizeof(T));
}

constexpr unsigned long_double_bytes = 10;

/// A `long double` is more than one value's bits, so it passes through memory, in two words.
template <class T>
std::optional<T> known_number(Call& call, Value value) {
  if constexpr (!std::is_same_v<T, long double>) {
    return value.is_known() ? std::optional(to_number<T>(value)) : std::nullopt;
  }
  const Value scratch = call.thread_variable("long double");
  call.store(scratch, value, long_double_bytes);
  const std::array parts{call.load(scratch, 8), call.load(at(call, scratch, 8), 2)};
  call.fill(scratch, Value::known(0), long_double_bytes);
  if (std::numeric_limits<long double>::digits != 64 || !parts[0].is_known() ||
      !parts[1].is_known())
    return std::nullopt;
  const std::array words{parts[0].bits(), parts[1].bits()};
  long double number = 0;
  std::memcpy(&number, words.data(), long_double_bytes);
  return number;
}

void give_long_double(Call& call, long double number) {
  std::array<std::uint64_t, 2> words{};
  std::memcpy(words.data(), &number, long_double_bytes);
  const Value scratch = call.thread_variable("long double");
  call.store(scratch, Value::known(words[0]), 8);
  call.store(at(call, scratch, 8), Value::known(words[1]), 2);
  call.give(call.load(scratch, long_double_bytes));
  call.fill(scratch, Value::known(0), long_double_bytes);
}

template <class Result, class... Parameters>
void evaluate(Call& call, Result (*function)(Parameters...)) {
  [&]<std::size_t... index>(std::index_sequence<index...>) {
    const std::tuple numbers{known_number<Parameters>(call, call.arg(index))...};
    const std::array is_known{std::get<index>(numbers).has_value()...};
    if (const auto unknown = std::ranges::find(is_known, false); unknown != is_known.end())
      return call.give(Value::unknown(call.cause_of(call.arg(unknown - is_known.begin()))));
    const Result result = function(*std::get<index>(numbers)...);
    if constexpr (std::is_same_v<Result, long double>) {
      give_long_double(call, result);
    } else {
      call.give(from_number(result));
    }
  }(std::index_sequence_for<Parameters...>{});
}

template <auto wide, auto narrow>
void on_host(Call& call) {
  if (call.arg_real_bytes(0) == 4) return evaluate(call, narrow);
  evaluate(call, wide);
}

template <class Result, class... Parameters>
Shortcut shortcut_to(Result (*function)(Parameters...)) {
  static_assert(sizeof...(Parameters) <= 2);
  return {[function](std::uint64_t first, std::uint64_t second) {
    const std::array arguments{Value::known(first), Value::known(second)};
    return [&]<std::size_t... index>(std::index_sequence<index...>) {
      return from_number(function(to_number<Parameters>(arguments[index])...)).bits();
    }(std::index_sequence_for<Parameters...>{});
  }};
}

template <auto wide, auto narrow>
constexpr Row host_row(std::string_view names, unsigned arity) {
  return {names, arity, on_host<wide, narrow>, Trait::None, [](Call& call) {
            return call.arg_real_bytes(0) == 4 ? shortcut_to(narrow) : shortcut_to(wide);
          }};
}

template <RealOp op, class Real>
Real apply(Real first, Real second) {
  return static_cast<Real>(evaluate_real(op, first, second));
}

template <RealOp op, unsigned count = 1>
constexpr Row formula_row(std::string_view names) {
  return {names, count, formula<op, count>, Trait::None, [](Call& call) {
            return call.result_bytes() == 4 ? shortcut_to(apply<op, float>)
                                            : shortcut_to(apply<op, double>);
          }};
}

template <auto function>
void on_long_double(Call& call) {
  evaluate(call, function);
}

void absolute(Call& call) {
  const Expr number = call.integer(0);
  call.give_integer(max(number, 0 - number));
}

Shortcut absolute_shortcut(Call& call) {
  return {
      [sign = std::uint64_t{1} << (8 * call.arg_bytes(0) - 1)](std::uint64_t bits, std::uint64_t) {
        return (bits & sign) != 0 ? 2 * sign - bits : bits;
      }};
}

constexpr Row rows[] = {
    formula_row<RealOp::Floor>("floor|floorf"),
    formula_row<RealOp::Ceil>("ceil|ceilf"),
    formula_row<RealOp::Round>("round|roundf"),
    formula_row<RealOp::Sqrt>("sqrt|sqrtf"),
    formula_row<RealOp::Log>("log|logf"),
    formula_row<RealOp::Log2>("log2|log2f"),
    formula_row<RealOp::Pow, 2>("pow|powf"),
    host_row<sin, sinf>("sin|sinf", 1),
    host_row<cos, cosf>("cos|cosf", 1),
    host_row<tan, tanf>("tan|tanf", 1),
    host_row<asin, asinf>("asin|asinf", 1),
    host_row<acos, acosf>("acos|acosf", 1),
    host_row<atan, atanf>("atan|atanf", 1),
    host_row<sinh, sinhf>("sinh|sinhf", 1),
    host_row<cosh, coshf>("cosh|coshf", 1),
    host_row<tanh, tanhf>("tanh|tanhf", 1),
    host_row<asinh, asinhf>("asinh|asinhf", 1),
    host_row<acosh, acoshf>("acosh|acoshf", 1),
    host_row<atanh, atanhf>("atanh|atanhf", 1),
    host_row<exp, expf>("exp|expf", 1),
    host_row<exp2, exp2f>("exp2|exp2f", 1),
    host_row<exp10, exp10f>("exp10|exp10f", 1),
    host_row<expm1, expm1f>("expm1|expm1f", 1),
    host_row<log10, log10f>("log10|log10f", 1),
    host_row<log1p, log1pf>("log1p|log1pf", 1),
    host_row<logb, logbf>("logb|logbf", 1),
    host_row<cbrt, cbrtf>("cbrt|cbrtf", 1),
    host_row<erf, erff>("erf|erff", 1),
    host_row<erfc, erfcf>("erfc|erfcf", 1),
    host_row<tgamma, tgammaf>("tgamma|tgammaf", 1),
    host_row<lgamma, lgammaf>("lgamma|lgammaf", 1),
    host_row<fabs, fabsf>("fabs|fabsf", 1),
    host_row<trunc, truncf>("trunc|truncf", 1),
    host_row<rint, rintf>("rint|rintf|nearbyint|nearbyintf", 1),
    host_row<atan2, atan2f>("atan2|atan2f", 2),
    host_row<fmod, fmodf>("fmod|fmodf", 2),
    host_row<remainder, remainderf>("remainder|remainderf", 2),
    host_row<hypot, hypotf>("hypot|hypotf", 2),
    host_row<fmin, fminf>("fmin|fminf", 2),
    host_row<fmax, fmaxf>("fmax|fmaxf", 2),
    host_row<fdim, fdimf>("fdim|fdimf", 2),
    host_row<copysign, copysignf>("copysign|copysignf", 2),
    host_row<nextafter, nextafterf>("nextafter|nextafterf", 2),
    host_row<lround, lroundf>("lround|lroundf|llround|llroundf", 1),
    host_row<lrint, lrintf>("lrint|lrintf|llrint|llrintf", 1),
    host_row<ldexp, ldexpf>("ldexp|ldexpf|scalbn|scalbnf", 2),
    {"fma|fmaf", 3, on_host<fma, fmaf>},
    host_row<ilogb, ilogbf>("ilogb|ilogbf", 1),
    {"frexp", 2, split<double, int, frexp>},
    {"frexpf", 2, split<float, int, frexpf>},
    {"modf", 2, split<double, double, modf>},
    {"modff", 2, split<float, float, modff>},
    {"sincos", 3, sine_and_cosine<double>},
    {"sincosf", 3, sine_and_cosine<float>},
    {"floorl", 1, on_long_double<floorl>},
    {"ceill", 1, on_long_double<ceill>},
    {"roundl", 1, on_long_double<roundl>},
    {"truncl", 1, on_long_double<truncl>},
    {"rintl|nearbyintl", 1, on_long_double<rintl>},
    {"sqrtl", 1, on_long_double<sqrtl>},
    {"cbrtl", 1, on_long_double<cbrtl>},
    {"logl", 1, on_long_double<logl>},
    {"log2l", 1, on_long_double<log2l>},
    {"log10l", 1, on_long_double<log10l>},
    {"log1pl", 1, on_long_double<log1pl>},
    {"expl", 1, on_long_double<expl>},
    {"exp2l", 1, on_long_double<exp2l>},
    {"expm1l", 1, on_long_double<expm1l>},
    {"sinl", 1, on_long_double<sinl>},
    {"cosl", 1, on_long_double<cosl>},
    {"tanl", 1, on_long_double<tanl>},
    {"asinl", 1, on_long_double<asinl>},
    {"acosl", 1, on_long_double<acosl>},
    {"atanl", 1, on_long_double<atanl>},
    {"sinhl", 1, on_long_double<sinhl>},
    {"coshl", 1, on_long_double<coshl>},
    {"tanhl", 1, on_long_double<tanhl>},
    {"fabsl", 1, on_long_double<fabsl>},
    {"tgammal", 1, on_long_double<tgammal>},
    {"lgammal", 1, on_long_double<lgammal>},
    {"lroundl|llroundl", 1, on_long_double<lroundl>},
    {"lrintl|llrintl", 1, on_long_double<lrintl>},
    {"powl", 2, on_long_double<powl>},
    {"atan2l", 2, on_long_double<atan2l>},
    {"fmodl", 2, on_long_double<fmodl>},
    {"hypotl", 2, on_long_double<hypotl>},
    {"fminl", 2, on_long_double<fminl>},
    {"fmaxl", 2, on_long_double<fmaxl>},
    {"copysignl", 2, on_long_double<copysignl>},
    {"nextafterl", 2, on_long_double<nextafterl>},
    {"ldexpl|scalbnl", 2, on_long_double<ldexpl>},
    {"abs|labs|llabs|imaxabs", 1, absolute, Trait::None, absolute_shortcut},
    // The compiler calls these for complex arithmetic, and CUDA adds the others to the host.
    {"__mul?c3|__div?c3|rsqrt|rsqrtf|rcbrt|rcbrtf|sinpi|sinpif|cospi|cospif|erfinv|erfinvf|erfcinv|"
     "erfcinvf|erfcx|erfcxf|normcdf|normcdff|normcdfinv|normcdfinvf",
     0, no_effect},
};

}  // namespace

Table math_models() { return rows; }

}  // namespace vramfit::models
