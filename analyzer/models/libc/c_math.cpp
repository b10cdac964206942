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

template <RealOp op, unsigned count = 1>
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

template <auto function>
void on_long_double(Call& call) {
  evaluate(call, function);
}

void absolute(Call& call) {
  const Expr number = call.integer(0);
  call.give_integer(max(number, 0 - number));
}

constexpr Row rows[] = {
    {"floor|floorf", 1, formula<RealOp::Floor>},
    {"ceil|ceilf", 1, formula<RealOp::Ceil>},
    {"round|roundf", 1, formula<RealOp::Round>},
    {"sqrt|sqrtf", 1, formula<RealOp::Sqrt>},
    {"log|logf", 1, formula<RealOp::Log>},
    {"log2|log2f", 1, formula<RealOp::Log2>},
    {"pow|powf", 2, formula<RealOp::Pow, 2>},
    {"sin|sinf", 1, on_host<sin, sinf>},
    {"cos|cosf", 1, on_host<cos, cosf>},
    {"tan|tanf", 1, on_host<tan, tanf>},
    {"asin|asinf", 1, on_host<asin, asinf>},
    {"acos|acosf", 1, on_host<acos, acosf>},
    {"atan|atanf", 1, on_host<atan, atanf>},
    {"sinh|sinhf", 1, on_host<sinh, sinhf>},
    {"cosh|coshf", 1, on_host<cosh, coshf>},
    {"tanh|tanhf", 1, on_host<tanh, tanhf>},
    {"asinh|asinhf", 1, on_host<asinh, asinhf>},
    {"acosh|acoshf", 1, on_host<acosh, acoshf>},
    {"atanh|atanhf", 1, on_host<atanh, atanhf>},
    {"exp|expf", 1, on_host<exp, expf>},
    {"exp2|exp2f", 1, on_host<exp2, exp2f>},
    {"exp10|exp10f", 1, on_host<exp10, exp10f>},
    {"expm1|expm1f", 1, on_host<expm1, expm1f>},
    {"log10|log10f", 1, on_host<log10, log10f>},
    {"log1p|log1pf", 1, on_host<log1p, log1pf>},
    {"logb|logbf", 1, on_host<logb, logbf>},
    {"cbrt|cbrtf", 1, on_host<cbrt, cbrtf>},
    {"erf|erff", 1, on_host<erf, erff>},
    {"erfc|erfcf", 1, on_host<erfc, erfcf>},
    {"tgamma|tgammaf", 1, on_host<tgamma, tgammaf>},
    {"lgamma|lgammaf", 1, on_host<lgamma, lgammaf>},
    {"fabs|fabsf", 1, on_host<fabs, fabsf>},
    {"trunc|truncf", 1, on_host<trunc, truncf>},
    {"rint|rintf|nearbyint|nearbyintf", 1, on_host<rint, rintf>},
    {"atan2|atan2f", 2, on_host<atan2, atan2f>},
    {"fmod|fmodf", 2, on_host<fmod, fmodf>},
    {"remainder|remainderf", 2, on_host<remainder, remainderf>},
    {"hypot|hypotf", 2, on_host<hypot, hypotf>},
    {"fmin|fminf", 2, on_host<fmin, fminf>},
    {"fmax|fmaxf", 2, on_host<fmax, fmaxf>},
    {"fdim|fdimf", 2, on_host<fdim, fdimf>},
    {"copysign|copysignf", 2, on_host<copysign, copysignf>},
    {"nextafter|nextafterf", 2, on_host<nextafter, nextafterf>},
    {"lround|lroundf|llround|llroundf", 1, on_host<lround, lroundf>},
    {"lrint|lrintf|llrint|llrintf", 1, on_host<lrint, lrintf>},
    {"ldexp|ldexpf|scalbn|scalbnf", 2, on_host<ldexp, ldexpf>},
    {"fma|fmaf", 3, on_host<fma, fmaf>},
    {"ilogb|ilogbf", 1, on_host<ilogb, ilogbf>},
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
    {"abs|labs|llabs|imaxabs", 1, absolute},
    // The compiler calls these for complex arithmetic, and CUDA adds the others to the host.
    {"__mul?c3|__div?c3|rsqrt|rsqrtf|rcbrt|rcbrtf|sinpi|sinpif|cospi|cospif|erfinv|erfinvf|erfcinv|"
     "erfcinvf|erfcx|erfcxf|normcdf|normcdff|normcdfinv|normcdfinvf",
     0, no_effect},
};

}  // namespace

Table math_models() { return rows; }

}  // namespace vramfit::models
