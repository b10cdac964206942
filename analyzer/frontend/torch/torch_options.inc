// What a factory takes: a list of extents, a device and the other options.
#pragma once

namespace c10 {

using std::make_optional;
using std::nullopt;
using std::nullopt_t;
using std::optional;
using std::string_view;
using SymInt = int64_t;

template <class T>
class ArrayRef {
 public:
  using value_type = T;
  using iterator = const T*;
  using const_iterator = const T*;

  ArrayRef() = default;
  ArrayRef(const T& one) : data_(&one), size_(1) {}
  ArrayRef(const T* data, size_t size) : data_(data), size_(size) {}
  ArrayRef(const T* begin, const T* end) : data_(begin), size_(end - begin) {}
  ArrayRef(const std::initializer_list<T>& list) : data_(list.begin()), size_(list.size()) {}
  template <class Allocator>
  ArrayRef(const std::vector<T, Allocator>& list) : data_(list.data()), size_(list.size()) {}
  template <size_t count>
  ArrayRef(const std::array<T, count>& list) : data_(list.data()), size_(count) {}
  template <size_t count>
  ArrayRef(const T (&list)[count]) : data_(list), size_(count) {}

  const T* data() const { return data_; }
  size_t size() const { return __vramfit_tensor_settle(size_); }
  bool empty() const { return size_ == 0; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size(); }
  const T* cbegin() const { return begin(); }
  const T* cend() const { return end(); }
  auto rbegin() const { return std::make_reverse_iterator(end()); }
  auto rend() const { return std::make_reverse_iterator(begin()); }
  const T& front() const { return (*this)[0]; }
  const T& back() const { return (*this)[size() - 1]; }
  const T& at(size_t index) const { return (*this)[index]; }
  const T& operator[](size_t index) const {
    if constexpr (std::is_same_v<T, int64_t>) {
      __vramfit_tensor_prefer(index < size_);
      __vramfit_tensor_name(data_[index], "");
    }
    return data_[index];
  }
  ArrayRef slice(size_t first, size_t count) const { return {data_ + first, count}; }
  ArrayRef slice(size_t first) const { return slice(first, size() - first); }
  std::vector<T> vec() const { return {begin(), end()}; }

  bool equals(ArrayRef other) const {
    __vramfit_tensor_want(size_, other.size_);
    __vramfit_tensor_prefer(size_ == other.size_);
    if (size_ != other.size_) return false;
    const size_t count = __vramfit_is_known(size()) ? size() : other.size();
    if (!__vramfit_is_known(count)) return __vramfit_tensor_secret(0, 1);
    bool are_equal = true;
    for (size_t i = 0; i < count; ++i) are_equal &= data_[i] == other.data_[i];
    return are_equal;
  }
  friend bool operator==(ArrayRef a, ArrayRef b) { return a.equals(b); }
  friend bool operator!=(ArrayRef a, ArrayRef b) { return !a.equals(b); }
  friend std::ostream& operator<<(std::ostream& stream, ArrayRef) { return stream; }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};
using IntArrayRef = ArrayRef<int64_t>;
using IntList = IntArrayRef;
using SymIntArrayRef = IntArrayRef;
template <class T, unsigned = 0>
using SmallVector = std::vector<T>;
template <class T>
using List = std::vector<T>;
using DimVector = std::vector<int64_t>;

enum class DeviceType : int8_t { CPU, CUDA, HIP = 6, XPU = 12, MPS, Meta, PrivateUse1 = 20 };
constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA, kHIP = DeviceType::HIP,
                     kXPU = DeviceType::XPU, kMPS = DeviceType::MPS, kMeta = DeviceType::Meta;
using DeviceIndex = int8_t;
inline std::string DeviceTypeName(DeviceType, bool = false) { return {}; }

class Device {
 public:
  using Type = DeviceType;
  Device(DeviceType type, DeviceIndex index = -1) : type_(type), index_(index) {}
  Device(const char* name) : type_(name[1] == 'u' ? kCUDA : kCPU) {
    if (is_cuda() && name[4] == ':') index_ = std::atoi(name + 5);
  }
  Device(const std::string& name) : Device(name.c_str()) {}

  DeviceType type() const { return type_; }
  DeviceIndex index() const { return index_; }
  bool has_index() const { return index_ >= 0; }
  bool is_cuda() const { return type_ == kCUDA; }
  bool is_cpu() const { return type_ == kCPU; }
  std::string str() const { return {}; }
  friend bool operator==(Device a, Device b) { return a.type_ == b.type_ && a.index_ == b.index_; }
  friend bool operator!=(Device a, Device b) { return !(a == b); }
  friend std::ostream& operator<<(std::ostream& stream, Device) { return stream; }

 private:
  DeviceType type_;
  DeviceIndex index_ = -1;
};

enum class Layout : int8_t { Strided };
constexpr Layout kStrided = Layout::Strided;
enum class MemoryFormat : int8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };
#define LEGACY_CONTIGUOUS_MEMORY_FORMAT ::c10::MemoryFormat::Contiguous

struct TypeMeta {
  template <class T>
  static TypeMeta Make() {
    return {CppTypeToScalarType<T>::value};
  }
  static TypeMeta fromScalarType(ScalarType type) { return {type}; }
  ScalarType toScalarType() const { return type; }
  size_t itemsize() const { return elementSize(type); }
  const char* name() const { return toString(type); }
  friend bool operator==(TypeMeta a, TypeMeta b) { return a.type == b.type; }
  friend bool operator==(TypeMeta a, ScalarType b) { return a.type == b; }
  friend bool operator==(ScalarType a, TypeMeta b) { return a == b.type; }
  friend bool operator!=(TypeMeta a, TypeMeta b) { return a.type != b.type; }
  friend bool operator!=(TypeMeta a, ScalarType b) { return a.type != b; }
  friend bool operator!=(ScalarType a, TypeMeta b) { return a != b.type; }
  friend std::ostream& operator<<(std::ostream& stream, TypeMeta) { return stream; }

  ScalarType type = kFloat;
};
inline ScalarType typeMetaToScalarType(TypeMeta meta) { return meta.type; }
inline TypeMeta scalarTypeToTypeMeta(ScalarType type) { return {type}; }

class TensorOptions {
 public:
  TensorOptions() = default;
  TensorOptions(nullopt_t) {}
  TensorOptions(Layout) {}
  TensorOptions(ScalarType type) : type_(type), has_type_(true) {}
  TensorOptions(TypeMeta meta) : TensorOptions(meta.type) {}
  TensorOptions(Device device) : device_(device), has_device_(true) {}
  TensorOptions(DeviceType type) : TensorOptions(Device(type)) {}
  TensorOptions(const char* device) : TensorOptions(Device(device)) {}
  TensorOptions(MemoryFormat format) : format_(format) {}

  TensorOptions dtype(ScalarType type) const { return merge_in(type); }
  TensorOptions dtype(TypeMeta meta) const { return merge_in(meta); }
  TensorOptions dtype(optional<ScalarType> type) const { return type ? merge_in(*type) : *this; }
  template <class T>
  TensorOptions dtype() const {
    return merge_in(CppTypeToScalarType<T>::value);
  }
  TensorOptions device(Device device) const { return merge_in(device); }
  TensorOptions device(DeviceType type, DeviceIndex index) const {
    return merge_in(Device(type, index));
  }
  TensorOptions device_index(DeviceIndex index) const { return device(kCUDA, index); }
  TensorOptions layout(Layout) const { return *this; }
  TensorOptions memory_format(MemoryFormat format) const { return merge_in(format); }
  TensorOptions pinned_memory(bool value) const { return with(&TensorOptions::is_pinned_, value); }
  TensorOptions requires_grad(bool value) const {
    return with(&TensorOptions::requires_grad_, value);
  }

  TypeMeta dtype() const { return {type_}; }
  Device device() const { return device_; }
  Layout layout() const { return kStrided; }
  MemoryFormat memory_format() const { return format_; }
  bool has_dtype() const { return has_type_; }
  bool pinned_memory() const { return is_pinned_; }
  bool requires_grad() const { return requires_grad_; }

  /// What `other` gives replaces what this has.
  TensorOptions merge_in(const TensorOptions& other) const {
    TensorOptions merged = *this;
    if (other.has_type_) merged.type_ = other.type_, merged.has_type_ = true;
    if (other.has_device_) merged.device_ = other.device_, merged.has_device_ = true;
    if (other.format_ != MemoryFormat::Preserve) merged.format_ = other.format_;
    merged.is_pinned_ |= other.is_pinned_;
    merged.requires_grad_ |= other.requires_grad_;
    return merged;
  }

 private:
  TensorOptions with(long TensorOptions::* flag, bool value) const {
    TensorOptions copy = *this;
    copy.*flag = value;
    return copy;
  }

  ScalarType type_ = kFloat;
  Device device_ = kCPU;
  MemoryFormat format_ = MemoryFormat::Preserve;
  bool has_type_ = false;
  bool has_device_ = false;
  // At this width the ABI passes the class in memory, where a known member stays apart from one
  // that is not.
  long is_pinned_ = false;
  long requires_grad_ = false;
};
inline TensorOptions dtype(ScalarType type) { return type; }
inline TensorOptions dtype(TypeMeta meta) { return meta; }
template <class T>
TensorOptions dtype() {
  return CppTypeToScalarType<T>::value;
}
inline TensorOptions device(Device device) { return device; }
inline TensorOptions layout(Layout) { return {}; }
inline TensorOptions requires_grad(bool value = true) {
  return TensorOptions().requires_grad(value);
}

/// What `Tensor::type` gives.
struct DeprecatedTypeProperties {
  bool is_cuda() const { return options.device().is_cuda(); }
  DeviceType device_type() const { return options.device().type(); }
  ScalarType scalarType() const { return options.dtype().type; }
  DeprecatedTypeProperties toScalarType(ScalarType type) const { return {options.dtype(type)}; }
  std::string toString() const { return {}; }
  operator TensorOptions() const { return options; }
  bool operator==(const DeprecatedTypeProperties& other) const {
    return scalarType() == other.scalarType() && is_cuda() == other.is_cuda();
  }
  bool operator!=(const DeprecatedTypeProperties& other) const { return !(*this == other); }

  TensorOptions options;
};

namespace stand_in {
inline ScalarType code_of(ScalarType type) { return type; }
inline ScalarType code_of(const DeprecatedTypeProperties& type) { return type.scalarType(); }
}  // namespace stand_in

}  // namespace c10

namespace caffe2 {
using c10::TypeMeta;
}
