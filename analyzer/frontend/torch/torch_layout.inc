// How a new tensor is laid out, and how a view of one is made.
#pragma once

namespace c10::stand_in {

using Handle = at::TensorBase;

/// Extents, strides, or an order of dimensions. `rank` need not be known, and then nothing is.
struct Dims {
  Dims() = default;
  Dims(IntArrayRef values) : rank(values.size()) {
    if (is_known(rank) && rank > most_dims) rank = __vramfit_tensor_secret(most_dims + 1, 64);
    for (long i = 0; i < (has_rank() ? rank : most_dims); ++i)
      at[i] = has_rank() ? values.data()[i] : any_count();
  }
  static Dims unknown(long rank = __vramfit_tensor_secret(0, most_dims)) {
    Dims dims;
    dims.rank = rank;
    for (long i = 0; i < (is_known(rank) ? rank : most_dims); ++i) dims.at[i] = any_count();
    return dims;
  }

  bool has_rank() const { return is_known(rank); }
  int64_t& operator[](long index) { return at[index]; }
  int64_t operator[](long index) const { return at[index]; }
  operator IntArrayRef() const { return {at, size_t(rank)}; }
  void insert(long index, int64_t value) {
    require(rank < most_dims);
    for (long i = rank++; i > index; --i) at[i] = at[i - 1];
    at[index] = value;
  }
  void add(int64_t value) { insert(rank, value); }
  void erase(long index) {
    for (--rank; index < rank; ++index) at[index] = at[index + 1];
    at[rank] = 0;
  }
  long product(long first, long end) const {
    long result = 1;
    for (; first < end; ++first) result = times(result, at[first]);
    return result;
  }
  long product() const { return has_rank() ? product(0, rank) : any_count(); }

  long rank = 0;
  int64_t at[most_dims] = {};
};

inline long typical(long value) {
  return is_known(value) ? value : __vramfit_tensor_typical(value);
}
inline long larger(long a, long b) { return a > b ? a : b; }
inline long smaller(long a, long b) { return a < b ? a : b; }
inline bool is_plain(const Handle& x) { return is_known(x->has_strides) && !x->has_strides; }

/// The dimensions from the fastest to the slowest.
inline Dims order_of(MemoryFormat format, long rank) {
  Dims order;
  const bool has_channels_last = format >= MemoryFormat::ChannelsLast;
  if (has_channels_last) order.add(1);
  for (long i = rank; i-- > 0;) {
    if (!has_channels_last || i != 1) order.add(i);
  }
  return order;
}

inline bool lies_in_order(const Handle& x, const Dims& order) {
  const int64_t* strides = x.strides().data();
  bool holds = true;
  long step = 1;
  for (long i = 0; i < order.rank; ++i) {
    const long size = x->sizes[order[i]];
    holds &= (size == 1) | (strides[order[i]] == step);
    step = times(step, size);
  }
  return holds | (step == 0);
}

inline bool is_contiguous(const Handle& x, MemoryFormat format = MemoryFormat::Contiguous) {
  if (format <= MemoryFormat::Preserve && !x->has_strides) return x->is_regular;
  if (!x.has_shape()) return __vramfit_tensor_secret(0, 1);
  if (format >= MemoryFormat::ChannelsLast && x.dim() != long(format) + 2) return false;
  return x->is_regular && lies_in_order(x, order_of(format, x.dim()));
}

inline MemoryFormat suggested_format(const Handle& x) {
  if (is_plain(x) || !x.has_shape() || x.dim() < 4 || x.dim() > 5) return MemoryFormat::Contiguous;
  const auto format = MemoryFormat(x.dim() - 2);
  const Dims order = order_of(format, x.dim());
  const int64_t* strides = x.strides().data();
  const long channel_step = typical(strides[1]);
  long least = 0;
  for (long i = 0; i < order.rank; ++i) {
    const long stride = typical(strides[order[i]]);
    const long size = typical(x->sizes[order[i]]);
    if (channel_step == 0 || size == 0 || stride < least ||
        (order[i] == 0 && least == channel_step))
      return MemoryFormat::Contiguous;
    least = stride * size;
  }
  return format;
}

/// The order in which the operands lie in memory, once they are broadcast to `sizes`. The first
/// that tells two dimensions apart decides.
inline Dims order_like(const Dims& sizes, std::initializer_list<const Handle*> operands) {
  Dims order = order_of(MemoryFormat::Contiguous, sizes.rank);
  Dims steps[3];
  long count = 0;
  for (const Handle* x : operands) {
    if (x == nullptr) continue;
    const int64_t* strides = x->strides().data();
    for (long i = 0, shift = sizes.rank - x->dim(); i < x->dim(); ++i) {
      const bool is_broadcast = typical((*x)->sizes[i]) == 1 && typical(sizes[i + shift]) != 1;
      steps[count][i + shift] = is_broadcast ? 0 : typical(strides[i]);
    }
    ++count;
  }
  const auto compare = [&](long a, long b) {
    for (long k = 0; k < count; ++k) {
      if (steps[k][a] == 0 || steps[k][b] == 0) continue;
      if (steps[k][a] != steps[k][b]) return steps[k][a] > steps[k][b] ? 1 : -1;
      if (typical(sizes[a]) > typical(sizes[b])) return 1;
    }
    return 0;
  };
  for (long i = 1; i < order.rank; ++i) {
    for (long moving = i, other = i - 1; other >= 0; --other) {
      const int result = compare(order[other], order[moving]);
      if (result < 0) break;
      if (result > 0) std::swap(order[other], order[std::exchange(moving, other)]);
    }
  }
  return order;
}

inline void set_sizes(const Handle& x, const Dims& sizes) {
  x->rank = sizes.rank;
  __builtin_memcpy(x->sizes, sizes.at, sizeof sizes.at);
  x->has_strides = false;
}

inline void set_strides(const Handle& x, const Dims& strides) {
  __builtin_memcpy(x->strides, strides.at, sizeof strides.at);
  x->has_strides = true;
}

inline void set_order(const Handle& x, const Dims& order) {
  Dims strides;
  bool is_usual = true;
  for (long i = 0, step = 1; i < order.rank; ++i) {
    strides[order[i]] = step;
    step = times(step, x->sizes[order[i]]);
    is_usual &= order[i] == order.rank - 1 - i;
  }
  if (!is_usual) set_strides(x, strides);
}

inline Handle without_data(const Dims& sizes, const TensorOptions& options) {
  Handle x(new TensorImpl);
  set_sizes(x, sizes);
  x->type = long(options.dtype().type);
  x->is_on_gpu = options.device().is_cuda();
  if (x->is_on_gpu)
    x->gpu = options.device().has_index() ? options.device().index() : __vramfit_tensor_set_gpu(-1);
  x->storage = new StorageImpl;
  x->requires_grad = options.requires_grad();
  if (options.memory_format() >= MemoryFormat::ChannelsLast && sizes.has_rank())
    set_order(x, order_of(options.memory_format(), sizes.rank));
  return x;
}

/// Replaces the storage's data, which stays until the new is there.
inline void reserve(const Handle& x, long bytes, bool is_pinned = false, Purpose purpose = Result) {
  StorageImpl fresh{nullptr, bytes,
                    x->is_on_gpu ? StorageImpl::Gpu
                    : is_pinned  ? StorageImpl::Pinned
                                 : StorageImpl::Host};
  if (x->is_on_gpu) {
    fresh.data = allocate(bytes, x->gpu, purpose, x->sizes);
  } else {
    fresh.data = is_pinned ? __vramfit_tensor_pin(bytes) : std::malloc(bytes);
  }
  StorageImpl& storage = x.store();
  storage.release();
  fresh.count = storage.count;
  storage = fresh;
}

inline Handle make(const Dims& sizes, const TensorOptions& options, Purpose purpose = Result) {
  for (long i = 0; sizes.has_rank() && i < sizes.rank; ++i) require(sizes[i] >= 0);
  Handle x = without_data(sizes, options);
  reserve(x, times(sizes.product(), x.element_size()), options.pinned_memory(), purpose);
  return x;
}

inline Dims sizes_of(const Handle& x) {
  Dims sizes;
  sizes.rank = x.dim();
  __builtin_memcpy(sizes.at, x->sizes, sizeof sizes.at);
  return sizes;
}

/// With the layout of `x`, unless the options name one.
inline Handle make_like(const Handle& x, const TensorOptions& changes = {},
                        Purpose purpose = Result) {
  const TensorOptions options = x.options().merge_in(changes);
  Handle result = make(sizes_of(x), options, purpose);
  if (options.memory_format() != MemoryFormat::Preserve) return result;
  result->is_regular = x->is_regular;
  if (is_plain(x)) return result;
  if (x.has_shape()) {
    set_order(result, order_like(sizes_of(x), {&x}));
  } else {
    result->is_regular = __vramfit_tensor_secret(0, 1);
  }
  return result;
}

/// Memory that an operator needs while it runs.
inline Handle scratch(const Handle& x, long bytes) {
  return x.is_cuda() ? make(IntArrayRef(bytes), x.options().dtype(kByte), Scratch) : Handle();
}

/// The same, where PyTorch's choice of kernel decides how much of `most` it takes.
inline Handle scratch_up_to(const Handle& x, long most) {
  return __vramfit_tensor_secret(0, 1) ? scratch(x, most) : Handle();
}

inline void* data_of(const Handle* x) {
  return x != nullptr && x->defined() ? x->store().data : nullptr;
}

/// An operator writes `result`, and reads the others.
inline const Handle& compute(const Handle& result, const Handle* a = nullptr,
                             const Handle* b = nullptr, const Handle* c = nullptr) {
  for (const Handle* each : {a, b, c}) {
    // What PyTorch's own operators keep for a backward pass has no model.
    if (each != nullptr && each->requires_grad() && state.records_gradients)
      __vramfit_tensor_unmodelled("autograd");
  }
  if (result.is_cuda() || (a != nullptr && a->is_cuda()))
    __vramfit_tensor_work(data_of(&result), data_of(a), data_of(b), data_of(c));
  if (!result.is_cuda()) __vramfit_tensor_host_work(data_of(&result));
  return result;
}

/// Shares the storage of `x`, and has its layout.
inline Handle alias(const Handle& x) {
  Handle view(new TensorImpl(*x.unsafeGetTensorImpl()));
  view->callers = {};
  view->count = {};
  view->node = nullptr;
  view->storage = &x.store();
  view->storage->count.retain();
  return view;
}

inline Handle view_of(const Handle& x, const Dims& sizes, const Dims& strides, long offset = 0) {
  Handle view = alias(x);
  set_sizes(view, sizes);
  set_strides(view, strides);
  view->offset += offset;
  return view;
}

/// A view of which only the number of dimensions is known, and perhaps not that.
inline Handle some_view(const Handle& x, long rank) {
  Handle view = alias(x);
  set_sizes(view, Dims::unknown(rank));
  view->is_regular = __vramfit_tensor_secret(0, 1);
  return view;
}

/// Whether an operator along this dimension can be followed.
inline bool has_dim(const Handle& x, long place) { return x.has_shape() && is_known(place); }

}  // namespace c10::stand_in
