// A tensor's record, its storage, and the handle that counts references to both.
#pragma once

namespace c10 {
namespace stand_in {

constexpr int most_dims = 12;

struct State {
  long stream = 0;  ///< Each has a cache of its own.
  long last_rank = -1;
  bool records_gradients = true;
};
inline State state;

inline bool is_known(long value) { return __vramfit_is_known(value); }
inline long times(long a, long b) { return __vramfit_tensor_product(a, b); }
inline long any_count() { return __vramfit_tensor_secret(0, 1L << 40); }

enum Purpose { Result, Copy, Scratch };

inline void* allocate(long bytes, long gpu, Purpose purpose, const int64_t* extents) {
  void* data;
  if (__vramfit_tensor_allocate(&data, bytes, gpu, state.stream, purpose, extents[0], extents[1],
                                extents[2], extents[3], extents[4], extents[5]) != 0)
    throw OutOfMemoryError();
  return data;
}

/// Counts references, unless it starts at zero as the caller's objects do.
struct Counted {
  void retain() {
    if (references != 0) ++references;
  }
  /// Whether that was the last.
  bool drop() { return references != 0 && --references == 0; }

  long references = 1;
};

/// What a result keeps for the backward pass.
struct Node : Counted {};
/// Not a virtual call, which could lead to any function as far as the executor can tell ahead.
inline void let_go(Node* node);

}  // namespace stand_in

struct StorageImpl {
  enum Source : long { Borrowed, Host, Pinned, Gpu };

  void release() const {
    if (source == Gpu) __vramfit_tensor_release(data);
    if (source == Pinned) __vramfit_tensor_unpin(data);
    if (source == Host) std::free(data);
  }

  void* data = nullptr;
  long bytes = 0;
  Source source = Borrowed;
  stand_in::Counted count;
};

/// For a tensor of the caller's, the executor fills in the members by their names, and the rest
/// are zero: see ../../exec/entry/caller_tensors.cpp.
struct [[clang::annotate("vramfit.tensor")]] TensorImpl {
  StorageImpl callers;  ///< Its storage, where the next is null.
  StorageImpl* storage = nullptr;
  stand_in::Node* node = nullptr;
  stand_in::Counted count;
  long is_defined = true;
  long rank = 0;
  long type = 0;
  long is_on_gpu = false;
  long gpu = 0;
  long requires_grad = false;
  long is_regular =
      true;  ///< Otherwise nothing is known of its strides, but that it is not contiguous.
  long has_strides = false;  ///< Otherwise they are those of a contiguous tensor.
  long offset = 0;
  int64_t sizes[stand_in::most_dims] = {};
  int64_t strides[stand_in::most_dims] = {};
};

class Storage {
 public:
  explicit Storage(const StorageImpl& storage) : storage_(&storage) {}
  void* data() const { return storage_->data; }
  void* mutable_data() const { return data(); }
  size_t nbytes() const { return storage_->bytes; }
  bool is_alias_of(const Storage& other) const { return storage_ == other.storage_; }

 private:
  const StorageImpl* storage_;
};

}  // namespace c10

namespace at {

class TensorBase {
 public:
  TensorBase() = default;
  explicit TensorBase(TensorImpl* adopted) : impl_(adopted) {}
  TensorBase(const TensorBase& other) : impl_(other.impl_) {
    if (impl_ != nullptr) impl_->count.retain();
  }
  TensorBase(TensorBase&& other) noexcept : impl_(other.impl_) { other.impl_ = nullptr; }
  TensorBase& operator=(TensorBase other) noexcept {
    TensorImpl* earlier = impl_;
    impl_ = other.impl_;
    other.impl_ = earlier;
    return *this;
  }
  ~TensorBase() {
    if (impl_ == nullptr || !impl_->count.drop()) return;
    drop_storage();
    if (!__vramfit_is_unknown(impl_->node) && impl_->node != nullptr) let_go(impl_->node);
    delete impl_;
  }

  TensorImpl* unsafeGetTensorImpl() const { return impl_; }
  TensorImpl* operator->() const { return impl_; }
  StorageImpl& store() const {
    return impl_->storage != nullptr ? *impl_->storage : impl_->callers;
  }
  void drop_storage() const {
    StorageImpl* storage = impl_->storage;
    if (storage == nullptr || !storage->count.drop()) return;
    storage->release();
    delete storage;
  }

  bool defined() const { return impl_ != nullptr && impl_->is_defined; }
  void reset() { *this = {}; }
  bool is_same(const TensorBase& other) const { return impl_ == other.impl_; }
  bool is_alias_of(const TensorBase& other) const { return &store() == &other.store(); }
  Storage storage() const { return Storage(store()); }
  bool has_storage() const { return defined(); }
  int64_t storage_offset() const { return impl_->offset; }

  int64_t dim() const { return impl_ != nullptr ? __vramfit_tensor_settle(impl_->rank) : 1; }
  int64_t ndimension() const { return dim(); }
  /// False where the number of dimensions is not known.
  bool has_shape() const { return stand_in::is_known(dim()); }
  IntArrayRef sizes() const { return {impl_->sizes, size_t(dim())}; }
  IntArrayRef sym_sizes() const { return sizes(); }
  /// `index` counted from the front, among so many further dimensions.
  int64_t place(int64_t index, int64_t further = 0) const {
    const int64_t count = dim() + further;
    __vramfit_tensor_dimension(index);
    if (!has_shape()) {
      // What comes before a dimension that is counted from the back is mostly a batch.
      __vramfit_tensor_prefer(count > (index < 0 ? -index : index));
      stand_in::require(count > (index < 0 ? -index - 1 : index) || index == 0 || index == -1);
    } else {
      stand_in::require(index >= -std::max<int64_t>(count, 1) &&
                        index < std::max<int64_t>(count, 1));
    }
    return index >= 0 ? index : count == 0 ? 0 : index + count;
  }
  int64_t size(int64_t index) const {
    index = place(index);
    stand_in::require(dim() > 0);
    const int64_t extent = pick(impl_->sizes, index);
    __vramfit_tensor_name(extent, "size");
    return extent;
  }
  int64_t sym_size(int64_t index) const { return size(index); }
  int64_t numel() const {
    if (!defined()) return 0;
    if (!has_shape()) return stand_in::times(impl_->sizes[0], __vramfit_tensor_secret(1, 1L << 40));
    int64_t count = 1;
    for (int64_t i = 0; i < dim(); ++i) count = stand_in::times(count, impl_->sizes[i]);
    __vramfit_tensor_name(count, "numel");
    return count;
  }
  IntArrayRef strides() const {
    if (impl_->has_strides) return {impl_->strides, size_t(dim())};
    int64_t step = 1;
    for (int64_t i = has_shape() ? dim() : stand_in::most_dims; i-- > 0;) {
      impl_->strides[i] = has_shape() && impl_->is_regular ? step : stand_in::any_count();
      if (has_shape()) step = stand_in::times(step, impl_->sizes[i] > 1 ? impl_->sizes[i] : 1);
    }
    return {impl_->strides, size_t(dim())};
  }
  int64_t stride(int64_t index) const { return pick(strides().data(), place(index)); }

  ScalarType scalar_type() const { return ScalarType(__vramfit_tensor_settle(impl_->type)); }
  TypeMeta dtype() const { return {scalar_type()}; }
  int64_t element_size() const { return elementSize(scalar_type()); }
  int64_t itemsize() const { return element_size(); }
  size_t nbytes() const { return stand_in::times(numel(), element_size()); }
  bool is_floating_point() const { return isFloatingType(scalar_type()); }
  bool is_complex() const { return isComplexType(scalar_type()); }
  bool is_cuda() const { return impl_ != nullptr && impl_->is_on_gpu; }
  bool is_cpu() const { return !is_cuda(); }
  bool is_pinned() const { return store().source == StorageImpl::Pinned; }
  Device device() const { return is_cuda() ? Device(kCUDA, impl_->gpu) : Device(kCPU); }
  int64_t get_device() const { return device().index(); }
  Layout layout() const { return kStrided; }
  bool is_sparse() const { return false; }
  bool is_quantized() const { return false; }
  bool is_meta() const { return false; }
  bool is_mps() const { return false; }
  bool is_xpu() const { return false; }
  bool requires_grad() const { return impl_ != nullptr && impl_->requires_grad; }
  TensorOptions options() const { return TensorOptions(scalar_type()).device(device()); }
  DeprecatedTypeProperties type() const { return {options()}; }
  std::string toString() const { return {}; }

  void* data_ptr() const {
    if (!defined()) return nullptr;
    char* data = static_cast<char*>(store().data);
    return stand_in::is_known(impl_->offset) && impl_->offset == 0
               ? data
               : data + impl_->offset * element_size();
  }
  template <class T>
  T* data_ptr() const {
    constexpr ScalarType wanted = CppTypeToScalarType<std::remove_const_t<T>>::value;
    __vramfit_tensor_want(impl_->type, long(wanted));
    stand_in::require(scalar_type() == wanted);
    return static_cast<T*>(data_ptr());
  }
  void* mutable_data_ptr() const { return data_ptr(); }
  const void* const_data_ptr() const { return data_ptr(); }
  template <class T>
  T* mutable_data_ptr() const {
    return data_ptr<T>();
  }
  template <class T>
  const T* const_data_ptr() const {
    return data_ptr<T>();
  }

 private:
  /// The index may be an input.
  int64_t pick(const int64_t* values, int64_t index) const {
    if (stand_in::is_known(index)) return values[index];
    if (!has_shape()) {
      // A loop over the dimensions of several tensors expects as many of each.
      __vramfit_tensor_prefer(std::exchange(stand_in::state.last_rank, dim()) == dim());
      return __vramfit_tensor_secret(values[0] > 0, 1L << 40);
    }
    for (int64_t i = 1; i < dim(); ++i) {
      if (i == index) return values[i];
    }
    return values[0];
  }

  TensorImpl* impl_ = nullptr;
};

}  // namespace at

/// The executor calls it for the handles that a function's caller lets go of.
extern "C" [[gnu::used]] inline void __vramfit_drop_tensor(at::TensorBase& handle) noexcept {
  handle.reset();
}
