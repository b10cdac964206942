// The class that programs see, and its accessors.
#pragma once

namespace at {

template <class T>
struct DefaultPtrTraits {
  using PtrType = T*;
};
template <class T>
struct RestrictPtrTraits {
  using PtrType = T* __restrict;
};

template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
class TensorAccessor {
 public:
  C10_HOST_DEVICE TensorAccessor(T* data, const Index* sizes, const Index* strides)
      : data_(data), sizes_(sizes), strides_(strides) {}
  C10_HOST_DEVICE Index size(Index dim) const { return sizes_[dim]; }
  C10_HOST_DEVICE Index stride(Index dim) const { return strides_[dim]; }
  C10_HOST_DEVICE T* data() const { return data_; }
  IntArrayRef sizes() const { return {sizes_, rank}; }
  C10_HOST_DEVICE decltype(auto) operator[](Index index) const {
    if constexpr (rank == 1) {
      return data_[strides_[0] * index];
    } else {
      return TensorAccessor<T, rank - 1, Traits, Index>(data_ + strides_[0] * index, sizes_ + 1,
                                                        strides_ + 1);
    }
  }

 private:
  T* data_;
  const Index* sizes_;
  const Index* strides_;
};

template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
class GenericPackedTensorAccessor {
 public:
  template <class Source>
  GenericPackedTensorAccessor(T* data, const Source* sizes, const Source* strides) : data_(data) {
    for (size_t i = 0; i < rank; ++i) sizes_[i] = sizes[i], strides_[i] = strides[i];
  }
  C10_HOST_DEVICE Index size(Index dim) const { return sizes_[dim]; }
  C10_HOST_DEVICE Index stride(Index dim) const { return strides_[dim]; }
  C10_HOST_DEVICE T* data() const { return data_; }
  C10_HOST_DEVICE decltype(auto) operator[](Index index) const {
    return TensorAccessor<T, rank, Traits, Index>(data_, sizes_, strides_)[index];
  }

 private:
  T* data_;
  Index sizes_[rank];
  Index strides_[rank];
};
template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, rank, Traits, Index>;
template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, rank, Traits, int32_t>;
template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, rank, Traits, int64_t>;

struct UnmodelledOperator;

class Tensor : public TensorBase,
               public stand_in::Copies<Tensor>,
               public stand_in::Views<Tensor>,
               public stand_in::Elementwise<Tensor>,
               public stand_in::Reductions<Tensor>,
               public stand_in::Indexing<Tensor>,
               public stand_in::Products<Tensor> {
 public:
  Tensor() = default;
  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) = default;
  Tensor(const TensorBase& other) : TensorBase(other) {}
  Tensor(TensorBase&& other) : TensorBase(static_cast<TensorBase&&>(other)) {}
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & = default;
  /// As in `x[0] = y`.
  Tensor& operator=(const stand_in::Operand& values) && { return fill_(values); }

  template <class T, size_t rank>
  TensorAccessor<T, rank> accessor() const {
    return access<TensorAccessor<T, rank>, T>(rank);
  }
  template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits,
            class Index = int64_t>
  PackedTensorAccessor<T, rank, Traits, Index> generic_packed_accessor() const {
    return access<PackedTensorAccessor<T, rank, Traits, Index>, T>(rank);
  }
  template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits,
            class Index = int64_t>
  PackedTensorAccessor<T, rank, Traits, Index> packed_accessor() const {
    return generic_packed_accessor<T, rank, Traits, Index>();
  }
  template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits>
  PackedTensorAccessor32<T, rank, Traits> packed_accessor32() const {
    stand_in::require(numel() <= INT32_MAX);
    return generic_packed_accessor<T, rank, Traits, int32_t>();
  }
  template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits>
  PackedTensorAccessor64<T, rank, Traits> packed_accessor64() const {
    return generic_packed_accessor<T, rank, Traits>();
  }

  template <class T>
  T item() const {
    if (is_cuda()) stand_in::compute(*this);
    if constexpr (std::is_integral_v<T>) {
      return __vramfit_tensor_element(
          std::is_signed_v<T> ? long(std::numeric_limits<T>::min()) : 0,
          long(std::min<uint64_t>(std::numeric_limits<T>::max(), INT64_MAX)));
    } else {
      return __vramfit_tensor_real();
    }
  }
  Scalar item() const {
    return is_floating_point() ? Scalar(item<double>()) : Scalar(item<int64_t>());
  }
  bool is_nonzero() const { return item<bool>(); }
  bool equal(const Tensor& other) const { return eq(other).all().item<bool>(); }
  template <class... Options>
  Tensor std(const Options&... options) const {
    return var(options...);
  }

  const Tensor& requires_grad_(bool value = true) const {
    return (*this)->requires_grad = value, *this;
  }
  const Tensor& set_requires_grad(bool value) const { return requires_grad_(value); }
  friend std::ostream& operator<<(std::ostream& stream, const Tensor& x) { return x.cpu(), stream; }

  UnmodelledOperator __vramfit_operator(const char* name) const;

 private:
  template <class Accessor, class T>
  Accessor access(long rank) const {
    __vramfit_tensor_want((*this)->rank, rank);
    stand_in::require(dim() == rank);
    return {data_ptr<T>(), sizes().data(), strides().data()};
  }
};
using TensorList = ArrayRef<Tensor>;

/// What an operator without a model gives: a tensor, several, or a number.
struct UnmodelledResult : Tensor {
  UnmodelledResult() {
    const auto type = ScalarType(__vramfit_tensor_secret(0, long(kBFloat16)));
    Tensor::operator=(
        stand_in::without_data(stand_in::Dims::unknown(), TensorOptions(kCUDA).dtype(type)));
    (*this)->is_regular = __vramfit_tensor_secret(0, 1);
    store().bytes = stand_in::any_count();
  }
  template <class... Tensors, std::enable_if_t<(std::is_same_v<Tensors, Tensor> && ...), int> = 0>
  operator std::tuple<Tensors...>() const {
    return {Tensors(UnmodelledResult())...};
  }
  /// For `std::tie`.
  template <class... Tensors, std::enable_if_t<(std::is_same_v<Tensors, Tensor&> && ...), long> = 0>
  operator std::tuple<Tensors...>() const {
    static Tensor any;
    any = UnmodelledResult();
    return {Tensors(any)...};
  }
  operator std::vector<Tensor>() const {
    return std::vector<Tensor>(__vramfit_tensor_secret(0, 1 << 20), *this);
  }
  explicit operator bool() const { return __vramfit_tensor_secret(0, 1); }
};

struct UnmodelledOperator {
  /// Any argument. A tensor among them is used.
  struct Any {
    Any() = default;
    Any(std::initializer_list<Any>) {}
    template <class T>
    Any(const T& value) {
      if constexpr (std::is_base_of_v<TensorBase, T>) {
        if (value.defined()) stand_in::compute(value);
      }
    }
  };
  UnmodelledResult operator()(Any = {}, Any = {}, Any = {}, Any = {}, Any = {}, Any = {}, Any = {},
                              Any = {}, Any = {}, Any = {}, Any = {}, Any = {}, Any = {}, Any = {},
                              Any = {}, Any = {}) const {
    __vramfit_tensor_unmodelled(name);
    return {};
  }

  const char* name;
};
inline UnmodelledOperator __vramfit_operator(const char* name) { return {name}; }
inline UnmodelledOperator Tensor::__vramfit_operator(const char* name) const {
  return stand_in::compute(*this), UnmodelledOperator{name};
}

}  // namespace at

namespace std {
template <size_t>
at::Tensor get(const at::UnmodelledResult&) {
  return at::UnmodelledResult();
}
}  // namespace std

#define VRAMFIT_HAS_OPERATORS(space) \
  namespace space {                  \
  using at::__vramfit_operator;      \
  }
VRAMFIT_HAS_OPERATORS(at::native)
VRAMFIT_HAS_OPERATORS(torch)
VRAMFIT_HAS_OPERATORS(torch::fft)
VRAMFIT_HAS_OPERATORS(torch::linalg)
VRAMFIT_HAS_OPERATORS(torch::special)
VRAMFIT_HAS_OPERATORS(torch::utils)
VRAMFIT_HAS_OPERATORS(torch::nn::functional)
