// The factories, and the operators as functions.
#pragma once

namespace at {

struct Generator {};

inline Tensor empty(IntArrayRef sizes, const TensorOptions& options = {},
                    optional<MemoryFormat> format = {}) {
  return stand_in::make(sizes, options.merge_in(format.value_or(MemoryFormat::Preserve)));
}
inline Tensor empty_like(const Tensor& x, const TensorOptions& options = {},
                         optional<MemoryFormat> format = {}) {
  return stand_in::make_like(x, options.merge_in(format.value_or(MemoryFormat::Preserve)));
}
inline Tensor empty_strided(IntArrayRef sizes, IntArrayRef strides,
                            const TensorOptions& options = {}) {
  const stand_in::Dims extents = sizes;
  long span = extents.has_rank() ? 1 : stand_in::any_count();
  for (long i = 0; extents.has_rank() && i < extents.rank; ++i)
    span += (extents[i] - 1) * strides.data()[i];
  return empty(extents.product() == 0 ? 0 : span, options).as_strided(sizes, strides);
}

#define VRAMFIT_FILLED(name)                                                    \
  inline Tensor name(IntArrayRef sizes, const TensorOptions& options = {}) {    \
    return stand_in::compute(empty(sizes, options));                            \
  }                                                                             \
  inline Tensor name##_like(const Tensor& x, const TensorOptions& options = {}, \
                            optional<MemoryFormat> format = {}) {               \
    return stand_in::compute(empty_like(x, options, format));                   \
  }
VRAMFIT_FILLED(zeros)
VRAMFIT_FILLED(ones)
VRAMFIT_FILLED(rand)
VRAMFIT_FILLED(randn)

inline Tensor full(IntArrayRef sizes, const Scalar& value, const TensorOptions& options = {}) {
  return zeros(sizes, TensorOptions(stand_in::Operand(value).type).merge_in(options));
}
inline Tensor full_like(const Tensor& x, const Scalar&, const TensorOptions& options = {},
                        optional<MemoryFormat> format = {}) {
  return zeros_like(x, options, format);
}
inline Tensor scalar_tensor(const Scalar&, const TensorOptions& options = {}) {
  return zeros({}, options);
}
inline Tensor randint(int64_t, IntArrayRef sizes, const TensorOptions& options = kLong) {
  return zeros(sizes, options);
}
inline Tensor randint(int64_t, int64_t, IntArrayRef sizes, const TensorOptions& options = kLong) {
  return zeros(sizes, options);
}
inline Tensor eye(int64_t rows, int64_t columns, const TensorOptions& options = {}) {
  return zeros({rows, columns}, options);
}
inline Tensor eye(int64_t rows, const TensorOptions& options = {}) {
  return eye(rows, rows, options);
}
inline Tensor linspace(const Scalar&, const Scalar&, int64_t count,
                       const TensorOptions& options = {}) {
  return zeros(count, options);
}
inline Tensor arange(const Scalar& start, const Scalar& end, const Scalar& step,
                     const TensorOptions& options = {}) {
  if (start.isFloatingPoint() || end.isFloatingPoint() || step.isFloatingPoint())
    return zeros(int64_t(std::ceil((end.toDouble() - start.toDouble()) / step.toDouble())),
                 options);
  const int64_t by = step.toLong();
  return full((end.toLong() - start.toLong() + by - (by > 0 ? 1 : -1)) / by, 0, options);
}
inline Tensor arange(const Scalar& start, const Scalar& end, const TensorOptions& options = {}) {
  return arange(start, end, 1, options);
}
inline Tensor arange(const Scalar& end, const TensorOptions& options = {}) {
  return arange(0, end, options);
}
inline Tensor randperm(int64_t count, const TensorOptions& options = kLong) {
  const Tensor result = empty(count, options);
  // It sorts a range by random keys.
  const TensorBase keys = stand_in::scratch_up_to(result, stand_in::times(count, 42) + (1 << 16));
  return stand_in::compute(result, &keys);
}
template <class T>
Tensor tensor(ArrayRef<T> values, const TensorOptions& options = {}) {
  return full(values.size(), T(), options);
}
template <class T>
Tensor tensor(std::initializer_list<T> values, const TensorOptions& options = {}) {
  return full(values.size(), T(), options);
}
template <class T>
Tensor tensor(const std::vector<T>& values, const TensorOptions& options = {}) {
  return full(values.size(), T(), options);
}
inline Tensor tensor(const Scalar& value, const TensorOptions& options = {}) {
  return full({}, value, options);
}

inline Tensor from_blob(void* data, IntArrayRef sizes, const TensorOptions& options = {}) {
  const Tensor x = stand_in::without_data(sizes, options);
  x.store().data = data;
  x.store().bytes = x.nbytes();
  return x;
}
inline Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                        const TensorOptions& options = {}) {
  return from_blob(data, sizes, options).as_strided(sizes, strides);
}

inline Tensor cat(TensorList parts, int64_t dim = 0) { return stand_in::join(parts, dim); }
inline Tensor concat(TensorList parts, int64_t dim = 0) { return cat(parts, dim); }
inline Tensor stack(TensorList parts, int64_t dim = 0) { return stand_in::pile(parts, dim); }
inline Tensor where(const Tensor& condition, const stand_in::Operand& a,
                    const stand_in::Operand& b) {
  const ScalarType type = stand_in::common_type(a, b);
  // Unlike the others, it converts its operands first, and makes a tensor of a number.
  const auto converted = [&](const stand_in::Operand& each) -> TensorBase {
    return each.tensor != nullptr ? stand_in::convert(*each.tensor, type)
                                  : zeros({}, condition.options().dtype(type));
  };
  const TensorBase left = converted(a), right = converted(b);
  return stand_in::combine(type, condition, &left, &right);
}
inline Tensor linear(const Tensor& x, const Tensor& weight, const optional<Tensor>& bias = {}) {
  const Tensor result = x.matmul(weight.t());
  return bias && bias->defined() ? result.add_(*bias) : result;
}

inline Tensor& mm_out(Tensor& out, const Tensor& a, const Tensor& b) {
  return stand_in::multiply(a, b, 2, out), out;
}
inline Tensor& bmm_out(Tensor& out, const Tensor& a, const Tensor& b) {
  return stand_in::multiply(a, b, 3, out), out;
}
inline Tensor& addmm_out(Tensor& out, const Tensor& bias, const Tensor& a, const Tensor& b,
                         const Scalar& = 1, const Scalar& = 1) {
  return mm_out(out, a, b).add_(bias);
}
inline Tensor& cumsum_out(Tensor& out, const Tensor& x, int64_t dim,
                          optional<ScalarType> type = {}) {
  return stand_in::scan(x, dim, type, out), out;
}

// A braced list has no type to forward, and stands first where there is one.
#define VRAMFIT_FUNCTION(name)                                                         \
  template <class... Rest, class Self = Tensor>                                        \
  auto name(const Tensor& x, const Rest&... rest)                                      \
      -> decltype(std::declval<Self>().name(rest...)) {                                \
    return x.name(rest...);                                                            \
  }                                                                                    \
  template <class... Rest, class List = IntArrayRef>                                   \
  auto name(const Tensor& x, std::initializer_list<int64_t> list, const Rest&... rest) \
      -> decltype(x.name(List(), rest...)) {                                           \
    return x.name(List(list), rest...);                                                \
  }
#define VRAMFIT_UNARY_FUNCTION(name, type)                 \
  inline Tensor name(const Tensor& x) { return x.name(); } \
  inline Tensor& name##_(Tensor& x) { return x.name##_(); }
VRAMFIT_UNARY_OPERATORS(VRAMFIT_UNARY_FUNCTION)
#define VRAMFIT_BINARY_FUNCTION(name, type)                                                       \
  VRAMFIT_FUNCTION(name)                                                                          \
  inline Tensor& name##_out(Tensor& out, const Tensor& a, const stand_in::Operand& b,             \
                            const Scalar& = 1) {                                                  \
    using namespace stand_in;                                                                     \
    resize(out, b.tensor != nullptr ? broadcast(sizes_of(a), sizes_of(*b.tensor)) : sizes_of(a)); \
    return compute(out, &a, b.tensor), out;                                                       \
  }
VRAMFIT_BINARY_OPERATORS(VRAMFIT_BINARY_FUNCTION)
#define VRAMFIT_OTHER_OPERATORS(each)                                                             \
  each(all) each(amax) each(amin) each(any) each(argmax) each(argmin) each(argsort) each(addcdiv) \
      each(addcmul) each(addmm) each(alias) each(as_strided) each(baddbmm) each(bmm) each(        \
          broadcast_to) each(chunk) each(clamp) each(clamp_) each(clone) each(constant_pad_nd)    \
          each(cumprod) each(cumsum) each(detach) each(dot) each(elu) each(elu_) each(equal)      \
              each(flatten) each(flip) each(gather) each(index_add) each(index_select)            \
                  each(isfinite) each(isinf) each(leaky_relu) each(leaky_relu_) each(log_softmax) \
                      each(masked_fill) each(masked_select) each(matmul) each(max) each(mean)     \
                          each(min) each(mm) each(mv) each(narrow) each(nonzero) each(norm)       \
                              each(numel) each(permute) each(prod) each(reshape) each(scatter)    \
                                  each(scatter_add) each(select) each(size) each(slice)           \
                                      each(softmax) each(sort) each(split) each(split_with_sizes) \
                                          each(squeeze) each(sum) each(t) each(take) each(tile)   \
                                              each(topk) each(transpose) each(tril) each(triu)    \
                                                  each(unbind) each(unsqueeze) each(var)
VRAMFIT_OTHER_OPERATORS(VRAMFIT_FUNCTION)

// A number on the left gives the same size and type as on the right.
#define VRAMFIT_INFIX(sign, name)                                                     \
  inline Tensor operator sign(const Tensor& a, const Tensor& b) { return a.name(b); } \
  inline Tensor operator sign(const Tensor& a, const Scalar& b) { return a.name(b); } \
  inline Tensor operator sign(const Scalar& a, const Tensor& b) { return b.name(a); }
VRAMFIT_INFIX(+, add)
VRAMFIT_INFIX(-, sub)
VRAMFIT_INFIX(*, mul)
VRAMFIT_INFIX(/, div)
VRAMFIT_INFIX(%, remainder)
VRAMFIT_INFIX(&, bitwise_and)
VRAMFIT_INFIX(|, bitwise_or)
VRAMFIT_INFIX(^, bitwise_xor)
VRAMFIT_INFIX(==, eq)
VRAMFIT_INFIX(!=, ne)
VRAMFIT_INFIX(<, lt)
VRAMFIT_INFIX(<=, le)
VRAMFIT_INFIX(>, gt)
VRAMFIT_INFIX(>=, ge)

}  // namespace at

namespace torch {
enum PadMode { kConstant, kReflect, kReplicate, kCircular };

namespace nn::functional {
struct PadFuncOptions {
  PadFuncOptions(std::vector<int64_t> amounts) : amounts(std::move(amounts)) {}
  PadFuncOptions& mode(PadMode) { return *this; }
  PadFuncOptions& value(double) { return *this; }
  std::vector<int64_t> amounts;
};
inline Tensor pad(const Tensor& x, const PadFuncOptions& options) {
  return stand_in::pad(x, options.amounts);
}
}  // namespace nn::functional
}  // namespace torch
