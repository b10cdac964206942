// Checks of arguments, guards and the other helpers around operators.
#pragma once

namespace c10 {

class OptionalDeviceGuard {
 public:
  OptionalDeviceGuard() = default;
  OptionalDeviceGuard(optional<Device> device) {
    if (device) set_device(*device);
  }
  OptionalDeviceGuard(Device device) { set_device(device); }
  OptionalDeviceGuard(DeviceIndex index) { set_index(index); }
  OptionalDeviceGuard(const OptionalDeviceGuard&) = delete;
  ~OptionalDeviceGuard() { __vramfit_tensor_set_gpu(earlier_); }
  void set_index(DeviceIndex index) { __vramfit_tensor_set_gpu(index); }
  void set_device(Device device) { set_index(device.index()); }
  void reset_device(Device device) { set_device(device); }

 private:
  int earlier_ = __vramfit_tensor_set_gpu(-1);
};
using DeviceGuard = OptionalDeviceGuard;

template <class T>
class irange {
 public:
  struct iterator {
    T operator*() const { return value; }
    void operator++() { ++value; }
    bool operator!=(iterator end) const { return value < end.value; }
    T value;
  };
  template <class Start>
  irange(Start start, T end) : start_(start), end_(end) {}
  irange(T end) : irange(0, end) {}
  iterator begin() const { return {start_}; }
  iterator end() const { return {end_}; }

 private:
  T start_, end_;
};

template <class List>
int64_t multiply_integers(const List& factors) {
  return std::accumulate(factors.begin(), factors.end(), int64_t{1}, stand_in::times);
}
inline int64_t maybe_wrap_dim(int64_t dim, int64_t rank) { return dim < 0 ? dim + rank : dim; }

template <class T>
using intrusive_ptr = std::shared_ptr<T>;
template <class T, class... Arguments>
intrusive_ptr<T> make_intrusive(Arguments&&... arguments) {
  return std::make_shared<T>(std::forward<Arguments>(arguments)...);
}

}  // namespace c10

namespace at {

inline optional<Device> device_of(const Tensor& x) {
  return x.defined() ? optional(x.device()) : nullopt;
}
inline optional<Device> device_of(const optional<Tensor>& x) { return x ? device_of(*x) : nullopt; }

using CheckedFrom = const char*;
struct TensorArg {
  TensorArg(const Tensor& tensor, const char*, int) : tensor(tensor) {}
  const Tensor* operator->() const { return &tensor; }
  const Tensor& operator*() const { return tensor; }
  const Tensor& tensor;
};
inline void checkDim(CheckedFrom, const TensorArg& x, int64_t rank) {
  stand_in::require(x->dim() == rank);
}
inline void checkSize(CheckedFrom, const TensorArg& x, IntArrayRef sizes) {
  stand_in::require(x->sizes() == sizes);
}
inline void checkSize(CheckedFrom, const TensorArg& x, int64_t dim, int64_t size) {
  stand_in::require(x->size(dim) == size);
}
inline void checkScalarType(CheckedFrom, const TensorArg& x, ScalarType type) {
  stand_in::require(x->scalar_type() == type);
}
#define VRAMFIT_CHECK_EACH(name, condition)                          \
  inline void checkAll##name(CheckedFrom, ArrayRef<TensorArg> all) { \
    const TensorArg& first = all.front();                            \
    for (const TensorArg& x : all) stand_in::require(condition);     \
  }                                                                  \
  template <class... All>                                            \
  void check##name(CheckedFrom from, const All&... all) {            \
    checkAll##name(from, {all...});                                  \
  }
VRAMFIT_CHECK_EACH(SameGPU, x->is_cuda() && x->device() == first->device())
VRAMFIT_CHECK_EACH(SameType, x->type() == first->type())
VRAMFIT_CHECK_EACH(SameSize, x->sizes() == first->sizes())
VRAMFIT_CHECK_EACH(Contiguous, x->is_contiguous())
VRAMFIT_CHECK_EACH(Defined, x->defined())

struct Context {
  void alertNotDeterministic(const char*) const {}
  void lazyInitCUDA() const {}
  /// Its kernels take other workspaces, which have no model.
  bool deterministicAlgorithms() const { return false; }
};
inline Context& globalContext() {
  static Context context;
  return context;
}
inline void manual_seed(uint64_t) {}

namespace internal {
constexpr int64_t GRAIN_SIZE = 32768;
}
inline int get_num_threads() { return __vramfit_tensor_secret(1, 1024); }
inline int get_thread_num() { return 0; }
template <class Body>
void parallel_for(int64_t begin, int64_t end, int64_t, const Body& body) {
  if (begin < end) body(begin, end);
}

template <class T>
C10_HOST_DEVICE T ceil_div(T a, T b) {
  return (a + b - 1) / b;
}
template <class T>
C10_HOST_DEVICE T round_up(T a, T b) {
  return ceil_div(a, b) * b;
}
template <class T>
C10_HOST_DEVICE bool _isnan(T value) {
  return value != value;
}

namespace cuda {
inline bool is_available() { return true; }
}  // namespace cuda

}  // namespace at

namespace torch::cuda {
using at::cuda::is_available;
inline void synchronize(int64_t = -1) {}
}  // namespace torch::cuda
