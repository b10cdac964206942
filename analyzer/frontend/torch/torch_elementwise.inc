// Operators that work on each element, with broadcasting and type promotion.
#pragma once

namespace c10::stand_in {

/// A tensor or a number.
struct Operand {
  Operand() = default;
  Operand(nullopt_t) {}
  Operand(const Handle& x) : tensor(&x), type(x.scalar_type()) {}
  Operand(const Scalar& number) : type(number.type() == kDouble ? kFloat : number.type()) {}
  template <class T, std::enable_if_t<is_number<T>, int> = 0>
  Operand(T number) : Operand(Scalar(number)) {}
  template <class T>
  Operand(const optional<T>& maybe) : Operand(maybe ? Operand(*maybe) : Operand()) {}

  /// A lower tier decides the type only by its category.
  int tier() const {
    return tensor == nullptr ? 0 : tensor->has_shape() && tensor->dim() == 0 ? 1 : 2;
  }

  const Handle* tensor = nullptr;
  ScalarType type = kBool;
  long padding = 0;  ///< So that the ABI passes it in memory.
};

inline ScalarType common_type(const Operand& a, const Operand& b) {
  if (a.tier() == b.tier()) return promoteTypes(a.type, b.type);
  const ScalarType high = a.tier() > b.tier() ? a.type : b.type;
  const ScalarType low = a.tier() > b.tier() ? b.type : a.type;
  if (isComplexType(low) && isFloatingType(high)) return toComplexType(high);
  return category_of(low) > category_of(high) ? low : high;
}

inline ScalarType as_floating(ScalarType type) {
  return isIntegralType(type, true) ? kFloat : type;
}

inline Dims broadcast(Dims a, Dims b) {
  if (!a.has_rank() || !b.has_rank()) {
    __vramfit_tensor_prefer(a.rank == b.rank);
    return Dims::unknown(larger(a.rank, b.rank));
  }
  if (a.rank < b.rank) std::swap(a, b);
  for (long i = 0, shift = a.rank - b.rank; i < b.rank; ++i) {
    int64_t& size = a[i + shift];
    require_if_known((size == b[i]) | (size == 1) | (b[i] == 1));
    size = __vramfit_tensor_broadcast(size, b[i]);
  }
  return a;
}

inline Handle combine(ScalarType type, const Handle& a, const Handle* b = nullptr,
                      const Handle* c = nullptr) {
  Dims sizes = sizes_of(a);
  bool are_plain = is_plain(a);
  const Handle* home = &a;
  for (const Handle* other : {b, c}) {
    if (other == nullptr) continue;
    sizes = broadcast(sizes, sizes_of(*other));
    are_plain &= is_plain(*other);
    if (is_known(a.is_cuda()) && !a.is_cuda()) home = other;
  }
  const Handle result = make(sizes, home->options().dtype(type));
  result->is_regular = a->is_regular;
  if (!are_plain && sizes.has_rank()) set_order(result, order_like(sizes, {&a, b, c}));
  return compute(result, &a, b, c);
}

// Each operator, and the type of its result.
#define VRAMFIT_UNARY_OPERATORS(each)                                                             \
  each(abs, real) each(neg, own) each(floor, own) each(ceil, own) each(round, own)                \
      each(trunc, own) each(frac, own) each(sign, own) each(square, own) each(relu, own)          \
          each(bitwise_not, own) each(silu, own) each(gelu, own) each(nan_to_num, own)            \
              each(sqrt, floating) each(rsqrt, floating) each(exp, floating) each(exp2, floating) \
                  each(expm1, floating) each(log, floating) each(log2, floating)                  \
                      each(log10, floating) each(log1p, floating) each(sin, floating)             \
                          each(cos, floating) each(tan, floating) each(asin, floating)            \
                              each(acos, floating) each(atan, floating) each(sinh, floating)      \
                                  each(cosh, floating) each(tanh, floating)                       \
                                      each(sigmoid, floating) each(erf, floating)                 \
                                          each(reciprocal, floating) each(isnan, flag)            \
                                              each(logical_not, flag)
#define VRAMFIT_BINARY_OPERATORS(each)                                                             \
  each(add, own) each(sub, own) each(mul, own) each(pow, own) each(fmod, own) each(remainder, own) \
      each(floor_divide, own) each(maximum, own) each(minimum, own) each(clamp_min, own)           \
          each(clamp_max, own) each(bitwise_and, own) each(bitwise_or, own) each(bitwise_xor, own) \
              each(div, floating) each(true_divide, floating) each(atan2, floating) each(eq, flag) \
                  each(ne, flag) each(lt, flag) each(le, flag) each(gt, flag) each(ge, flag)       \
                      each(logical_and, flag) each(logical_or, flag) each(logical_xor, flag)

template <class Tensor>
struct Elementwise {
#define VRAMFIT_UNARY(name, type)                                             \
  Tensor name() const { return combine(type(self().scalar_type()), self()); } \
  Tensor& name##_() const { return write(); }
  VRAMFIT_UNARY_OPERATORS(VRAMFIT_UNARY)
#define VRAMFIT_BINARY(name, type)                                          \
  Tensor name(const Operand& other, const Scalar& = 1) const {              \
    return combine(type(common_type(self(), other)), self(), other.tensor); \
  }                                                                         \
  Tensor& name##_(const Operand& other, const Scalar& = 1) const { return write(other); }
  VRAMFIT_BINARY_OPERATORS(VRAMFIT_BINARY)

  Tensor div(const Operand& other, string_view /*rounding*/) const { return floor_divide(other); }
  Tensor& div_(const Operand& other, string_view /*rounding*/) const { return write(other); }
  Tensor isinf() const { return self().is_floating_point() ? abs().eq(0) : isnan(); }
  Tensor isfinite() const { return self().is_floating_point() ? isnan().mul(isinf()) : isnan(); }
  Tensor leaky_relu(const Scalar& = 0) const { return relu(); }
  Tensor& leaky_relu_(const Scalar& = 0) const { return write(); }
  Tensor elu(const Scalar& = 1, const Scalar& = 1, const Scalar& = 1) const { return relu(); }
  Tensor& elu_(const Scalar& = 1, const Scalar& = 1, const Scalar& = 1) const { return write(); }
  Tensor clamp(const Operand& low, const Operand& high = {}) const {
    return combine(promoteTypes(common_type(self(), low), common_type(self(), high)), self(),
                   low.tensor, high.tensor);
  }
  Tensor& clamp_(const Operand& low, const Operand& high = {}) const { return write(low, high); }
  Tensor addcmul(const Handle& a, const Handle& b, const Scalar& = 1) const { return clamp(a, b); }
  Tensor& addcmul_(const Handle& a, const Handle& b, const Scalar& = 1) const {
    return write(a, b);
  }
  Tensor addcdiv(const Handle& a, const Handle& b, const Scalar& = 1) const { return clamp(a, b); }
  Tensor& addcdiv_(const Handle& a, const Handle& b, const Scalar& = 1) const {
    return write(a, b);
  }
  Tensor masked_fill(const Handle& mask, const Operand&) const {
    return compute(make(broadcast(sizes_of(self()), sizes_of(mask)), self().options()), &self(),
                   &mask);
  }
  Tensor& masked_fill_(const Handle& mask, const Operand&) const { return write(mask); }
  Tensor& fill_(const Operand& value) const { return write(value); }
  Tensor& zero_() const { return write(); }
  Tensor& normal_(double = 0, double = 1) const { return write(); }
  Tensor& uniform_(double = 0, double = 1) const { return write(); }
  Tensor& random_(int64_t = 0, int64_t = 0) const { return write(); }
  Tensor& bernoulli_(const Operand& chance = {}) const { return write(chance); }

  Tensor operator-() const { return neg(); }
  Tensor operator~() const { return bitwise_not(); }
#define VRAMFIT_ASSIGNMENT(sign) \
  Tensor& operator sign## = (const Operand& other) const { return write(other); }
  VRAMFIT_OPERATORS(VRAMFIT_ASSIGNMENT)
 VRAMFIT_ASSIGNMENT(&)
 VRAMFIT_ASSIGNMENT(|) VRAMFIT_ASSIGNMENT(^)

     private : static ScalarType own(ScalarType type) {
    return type;
  }
  static ScalarType real(ScalarType type) { return toRealValueType(type); }
  static ScalarType floating(ScalarType type) { return as_floating(type); }
  static ScalarType flag(ScalarType) { return kBool; }

  const Handle& self() const { return static_cast<const Tensor&>(*this); }
  Tensor& write(const Operand& a = {}, const Operand& b = {}) const {
    compute(self(), a.tensor, b.tensor);
    return const_cast<Tensor&>(static_cast<const Tensor&>(*this));
  }
};

}  // namespace c10::stand_in
