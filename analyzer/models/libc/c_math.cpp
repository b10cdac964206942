// <math.h>: the host's own function where all is known, and a formula where one exists.

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "analyzer/models/support.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
T from_value(Value value) {
  return std::bit_cast<T>(static_cast<Bits<T>>(value.bits()));
}

template <class T>
Value from_number(T number) {
  return Value::known(std::bit_cast<Bits<T>>(number));
}

std::vector<Value> arguments_of(Call& call, unsigned count) {
  std::vector<Value> arguments;
  arguments.reserve(count);
  for (unsigned index = 0; index < count; ++index) arguments.push_back(call.arg(index));
  return arguments;
}

/// Gives an unknown result, and says so, unless the first `count` arguments are known.
bool gave_unknown(Call& call, unsigned count) {
  for (unsigned index = 0; index < count; ++index) {
    if (call.arg(index).is_known()) continue;
    call.give(Value::unknown(call.cause_of(call.arg(index))));
    return true;
  }
  return false;
}

template <class Result, class... Parameters>
void evaluate(Call& call, Result (*function)(Parameters...)) {
  if (gave_unknown(call, sizeof...(Parameters))) return;
  [&]<std::size_t... index>(std::index_sequence<index...>) {
    call.give(from_number(function(from_value<Parameters>(call.arg(index))...)));
  }(std::index_sequence_for<Parameters...>{});
}

template <class Wide, class Narrow>
void evaluate_either(Call& call, Wide wide, Narrow narrow) {
  if (call.arg_real_bytes(0) == 4) return evaluate(call, narrow);
  evaluate(call, wide);
}

template <double (*wide)(double), float (*narrow)(float)>
void unary(Call& call) {
  evaluate_either(call, wide, narrow);
}

template <double (*wide)(double, double), float (*narrow)(float, float)>
void binary(Call& call) {
  evaluate_either(call, wide, narrow);
}

template <long (*wide)(double), long (*narrow)(float)>
void to_long(Call& call) {
  evaluate_either(call, wide, narrow);
}

void scale(Call& call) {
  evaluate_either<double (*)(double, int), float (*)(float, int)>(call, ldexp, ldexpf);
}

void multiply_add(Call& call) {
  evaluate_either<double (*)(double, double, double), float (*)(float, float, float)>(call, fma,
                                                                                      fmaf);
}

void exponent(Call& call) { evaluate_either<int (*)(double), int (*)(float)>(call, ilogb, ilogbf); }

template <RealOp op, unsigned count = 1>
void formula(Call& call) {
  call.give(call.compute(op, arguments_of(call, count), call.result_bytes()));
}

template <class T, class Part, T (*function)(T, Part*)>
void split(Call& call) {
  if (gave_unknown(call, 1)) {
    return overwrite(call, call.arg(1), sizeof(Part), call.cause_of(call.arg(0)));
  }
  Part part{};
  call.give(from_number(function(from_value<T>(call.arg(0)), &part)));
  call.store(call.arg(1), from_number(part), sizeof(Part));
}

template <class T>
void sine_and_cosine(Call& call) {
  const Value angle = call.arg(0);
  if (!angle.is_known()) {
    overwrite(call, call.arg(1), sizeof(T), call.cause_of(angle));
    return overwrite(call, call.arg(2), sizeof(T), call.cause_of(angle));
  }
  call.store(call.arg(1), from_number(std::sin(from_value<T>(angle))), sizeof(T));
  call.store(call.arg(2), from_number(std::cos(from_value<T>(angle))), sizeof(T));
}

/// `std::generate_canonical` takes this logarithm. The number passes through memory, in two words.
void long_logarithm(Call& call) {
  constexpr unsigned bytes = 10;
  const Value scratch = call.thread_variable("long double");
  call.store(scratch, call.arg(0), bytes);
  const std::array parts{call.load(scratch, 8), call.load(at(call, scratch, 8), 2)};
  if (std::numeric_limits<long double>::digits == 64 && parts[0].is_known() &&
      parts[1].is_known()) {
    std::array words{parts[0].bits(), parts[1].bits()};
    long double number = 0;
    std::memcpy(&number, words.data(), bytes);
    number = std::log(number);
    std::memcpy(words.data(), &number, bytes);
    call.store(scratch, Value::known(words[0]), 8);
    call.store(at(call, scratch, 8), Value::known(words[1]), 2);
    call.give(call.load(scratch, bytes));
  } else {
    call.give(Value::unknown(call.cause_of(call.arg(0))));
  }
  call.fill(scratch, Value::known(0), bytes);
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
    {"logl", 1, long_logarithm},
    {"log2|log2f", 1, formula<RealOp::Log2>},
    {"pow|powf", 2, formula<RealOp::Pow, 2>},
    {"sin|sinf", 1, unary<sin, sinf>},
    {"cos|cosf", 1, unary<cos, cosf>},
    {"tan|tanf", 1, unary<tan, tanf>},
    {"asin|asinf", 1, unary<asin, asinf>},
    {"acos|acosf", 1, unary<acos, acosf>},
    {"atan|atanf", 1, unary<atan, atanf>},
    {"sinh|sinhf", 1, unary<sinh, sinhf>},
    {"cosh|coshf", 1, unary<cosh, coshf>},
    {"tanh|tanhf", 1, unary<tanh, tanhf>},
    {"asinh|asinhf", 1, unary<asinh, asinhf>},
    {"acosh|acoshf", 1, unary<acosh, acoshf>},
    {"atanh|atanhf", 1, unary<atanh, atanhf>},
    {"exp|expf", 1, unary<exp, expf>},
    {"exp2|exp2f", 1, unary<exp2, exp2f>},
    {"exp10|exp10f", 1, unary<exp10, exp10f>},
    {"expm1|expm1f", 1, unary<expm1, expm1f>},
    {"log10|log10f", 1, unary<log10, log10f>},
    {"log1p|log1pf", 1, unary<log1p, log1pf>},
    {"logb|logbf", 1, unary<logb, logbf>},
    {"cbrt|cbrtf", 1, unary<cbrt, cbrtf>},
    {"erf|erff", 1, unary<erf, erff>},
    {"erfc|erfcf", 1, unary<erfc, erfcf>},
    {"tgamma|tgammaf", 1, unary<tgamma, tgammaf>},
    {"lgamma|lgammaf", 1, unary<lgamma, lgammaf>},
    {"fabs|fabsf", 1, unary<fabs, fabsf>},
    {"trunc|truncf", 1, unary<trunc, truncf>},
    {"rint|rintf|nearbyint|nearbyintf", 1, unary<rint, rintf>},
    {"atan2|atan2f", 2, binary<atan2, atan2f>},
    {"fmod|fmodf", 2, binary<fmod, fmodf>},
    {"remainder|remainderf", 2, binary<remainder, remainderf>},
    {"hypot|hypotf", 2, binary<hypot, hypotf>},
    {"fmin|fminf", 2, binary<fmin, fminf>},
    {"fmax|fmaxf", 2, binary<fmax, fmaxf>},
    {"fdim|fdimf", 2, binary<fdim, fdimf>},
    {"copysign|copysignf", 2, binary<copysign, copysignf>},
    {"nextafter|nextafterf", 2, binary<nextafter, nextafterf>},
    {"lround|lroundf|llround|llroundf", 1, to_long<lround, lroundf>},
    {"lrint|lrintf|llrint|llrintf", 1, to_long<lrint, lrintf>},
    {"ldexp|ldexpf|scalbn|scalbnf", 2, scale},
    {"fma|fmaf", 3, multiply_add},
    {"ilogb|ilogbf", 1, exponent},
    {"frexp", 2, split<double, int, frexp>},
    {"frexpf", 2, split<float, int, frexpf>},
    {"modf", 2, split<double, double, modf>},
    {"modff", 2, split<float, float, modff>},
    {"sincos", 3, sine_and_cosine<double>},
    {"sincosf", 3, sine_and_cosine<float>},
    {"abs|labs|llabs|imaxabs", 1, absolute},
    // The compiler calls these for complex arithmetic, and CUDA adds the others to the host.
    {"__mul?c3|__div?c3|rsqrt|rsqrtf|rcbrt|rcbrtf|sinpi|sinpif|cospi|cospif|erfinv|erfinvf|erfcinv|"
     "erfcinvf|erfcx|erfcxf|normcdf|normcdff|normcdfinv|normcdfinvf",
     0, no_effect},
};

}  // namespace

Table math_models() { return rows; }

}  // namespace vramfit::models
