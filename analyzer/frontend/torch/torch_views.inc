// Operators that give another layout to the same storage.
#pragma once

namespace c10::stand_in {

/// `sizes`, with the extent that is given as -1.
inline Dims completed(const Handle& x, Dims sizes) {
  if (!sizes.has_rank()) return sizes;
  long missing = -1;
  long rest = 1;
  for (long i = 0; i < sizes.rank; ++i) {
    if (is_known(sizes[i]) && sizes[i] == -1) {
      missing = i;
    } else {
      rest = times(rest, sizes[i]);
    }
  }
  if (missing >= 0) {
    require(rest > 0);
    sizes[missing] = __vramfit_tensor_quotient(x.numel(), rest);
  }
  require_if_known(sizes.product() == x.numel());
  return sizes;
}

/// Whether the elements of `x` can be had in `sizes` without moving. Each run of dimensions that
/// lie next to each other in memory must be split on its own.
inline bool find_strides(const Handle& x, const Dims& sizes, Dims& strides) {
  const int64_t* steps = x.strides().data();
  long next = sizes.rank - 1;
  long base = steps[x.dim() - 1];
  long have = 1;
  long taken = 1;
  long step = base;
  for (long i = x.dim(); i-- > 0;) {
    have *= typical(x->sizes[i]);
    if (i > 0 && (typical(x->sizes[i - 1]) == 1 || typical(steps[i - 1]) == have * typical(base)))
      continue;
    for (; next >= 0 && (taken < have || typical(sizes[next]) == 1); --next) {
      strides[next] = step;
      step = times(step, sizes[next]);
      taken *= typical(sizes[next]);
    }
    if (taken != have) return false;
    if (i > 0) step = base = steps[i - 1], have = taken = 1;
  }
  return next < 0;
}

inline Handle reshape(const Handle& x, const Dims& wanted, bool may_copy = true) {
  const Dims sizes = completed(x, wanted);
  Dims strides;
  if (!is_plain(x) && x.has_shape() && sizes.has_rank() && x.dim() > 0 && typical(x.numel()) != 0 &&
      find_strides(x, sizes, strides))
    return view_of(x, sizes, strides);
  const bool copies = may_copy && !is_contiguous(x);
  if (!may_copy && x.has_shape() && is_known(x.numel()) && x->is_regular) require(is_contiguous(x));
  Handle view = alias(copies ? copy_of(x, MemoryFormat::Contiguous) : x);
  view->is_regular = is_contiguous(view);
  set_sizes(view, sizes);
  return view;
}

inline Handle permute(const Handle& x, const Dims& order) {
  __vramfit_tensor_want(x->rank, order.rank);
  require(x.dim() == order.rank);
  if (!x.has_shape() || !is_known(order.product())) return some_view(x, x.dim());
  const int64_t* steps = x.strides().data();
  Dims sizes, strides;
  for (long i = 0; i < order.rank; ++i) {
    sizes.add(x->sizes[x.place(order[i])]);
    strides.add(steps[x.place(order[i])]);
  }
  return view_of(x, sizes, strides);
}

inline Handle transpose(const Handle& x, long a, long b) {
  a = x.place(a), b = x.place(b);
  if (!has_dim(x, a) || !is_known(b)) return some_view(x, x.dim());
  Dims sizes = sizes_of(x), strides = x.strides();
  std::swap(sizes[a], sizes[b]);
  std::swap(strides[a], strides[b]);
  return view_of(x, sizes, strides);
}

inline Handle narrow(const Handle& x, long dim, long start, long count, long step = 1) {
  if (!has_dim(x, dim)) return some_view(x, x.dim());
  Dims sizes = sizes_of(x), strides = x.strides();
  sizes[dim] = count;
  const long offset = start * strides[dim];
  strides[dim] = times(strides[dim], step);
  Handle view = view_of(x, sizes, strides, offset);
  if (dim == 0 && is_known(step) && step == 1) view->has_strides = x->has_strides;
  return view;
}

inline Handle slice(const Handle& x, long dim, long start, long end, long step) {
  dim = x.place(dim);
  const long size = x.size(dim);
  start = start < 0 ? larger(start + size, 0) : smaller(start, size);
  end = end < 0 ? end + size : smaller(end, size);
  return narrow(x, dim, start, (larger(end - start, 0) + step - 1) / step, step);
}

/// Without a dimension of size one, which leaves a contiguous tensor so.
inline Handle without_dim(const Handle& x, long dim) {
  if (!has_dim(x, dim)) return some_view(x, x.dim() - 1);
  Dims sizes = sizes_of(x), strides = x.strides();
  sizes.erase(dim);
  strides.erase(dim);
  Handle view = view_of(x, sizes, strides);
  view->has_strides = x->has_strides;
  return view;
}

inline Handle select(const Handle& x, long dim, long index) {
  dim = x.place(dim);
  const long size = x.size(dim);
  require_if_known((index >= -size) & (index < size));
  return without_dim(narrow(x, dim, index < 0 ? index + size : index, 1), dim);
}

inline Handle unsqueeze(const Handle& x, long dim) {
  dim = x.place(dim, 1);
  if (!has_dim(x, dim)) return some_view(x, x.dim() + 1);
  Dims sizes = sizes_of(x), strides = x.strides();
  strides.insert(dim, dim < sizes.rank ? times(sizes[dim], strides[dim]) : 1);
  sizes.insert(dim, 1);
  Handle view = view_of(x, sizes, strides);
  view->has_strides = x->has_strides;
  return view;
}

inline Handle squeeze(const Handle& x, long dim) {
  dim = x.place(dim);
  if (x.dim() == 0) return alias(x);
  const bool goes = x.size(dim) == 1;
  __vramfit_tensor_prefer(goes);
  return goes ? without_dim(x, dim) : alias(x);
}

inline Handle expand(const Handle& x, Dims sizes) {
  if (!sizes.has_rank()) return some_view(x, sizes.rank);
  require(x.dim() <= sizes.rank);
  Dims strides = x.has_shape() ? Dims() : Dims::unknown(sizes.rank);
  for (long i = 0, shift = sizes.rank - x.dim(); i < sizes.rank; ++i) {
    const bool stays = is_known(sizes[i]) && sizes[i] == -1;
    if (!x.has_shape() && stays) sizes[i] = any_count();
    if (!x.has_shape() || i < shift) continue;
    const long own = x->sizes[i - shift];
    if (stays) sizes[i] = own;
    require_if_known((own == 1) | (own == sizes[i]));
    strides[i] = own == sizes[i] ? x.strides().data()[i - shift] : 0;
  }
  return view_of(x, sizes, strides);
}

inline Handle flatten(const Handle& x, long first, long last) {
  first = x.place(first), last = x.place(last);
  if (x.dim() == 0 || (!x.has_shape() && is_known(first) && first == 0 && !is_known(last)))
    return reshape(x, IntArrayRef(x.numel()));
  if (!has_dim(x, first) || !is_known(last))
    return reshape(x, Dims::unknown(x.dim() - last + first));
  Dims sizes = sizes_of(x);
  sizes[first] = sizes.product(first, last + 1);
  for (long i = first; i < last; ++i) sizes.erase(first + 1);
  return first == last ? x : reshape(x, sizes);
}

inline Handle reinterpret(const Handle& x, ScalarType type) {
  Handle view = alias(x);
  view->type = long(type);
  if (x.element_size() == view.element_size()) return view;
  if (!x.has_shape()) return some_view(view, x.dim());
  const auto scale = [&](int64_t& count) {
    count = times(count, x.element_size()) / view.element_size();
  };
  scale(view->sizes[x.dim() - 1]);
  scale(view->offset);
  for (long i = 0; x->has_strides && i + 1 < x.dim(); ++i) scale(view->strides[i]);
  return view;
}

template <class Tensor>
struct Views {
  Tensor view(IntArrayRef sizes) const { return stand_in::reshape(self(), sizes, false); }
  Tensor view(std::initializer_list<int64_t> sizes) const { return view(IntArrayRef(sizes)); }
  Tensor view(ScalarType type) const { return reinterpret(self(), type); }
  Tensor view_as(const Handle& other) const { return view(other.sizes()); }
  Tensor reshape(IntArrayRef sizes) const { return stand_in::reshape(self(), sizes); }
  Tensor reshape_as(const Handle& other) const { return reshape(other.sizes()); }
  Tensor flatten(int64_t first = 0, int64_t last = -1) const {
    return stand_in::flatten(self(), first, last);
  }
  Tensor unflatten(int64_t dim, IntArrayRef parts) const {
    dim = self().place(dim);
    if (!has_dim(self(), dim) || !is_known(parts.size()))
      return some_view(self(), self().dim() + parts.size() - 1);
    Dims sizes = sizes_of(self());
    sizes.erase(dim);
    for (const int64_t part : parts) sizes.insert(dim++, part);
    return view(sizes);
  }
  Tensor permute(IntArrayRef order) const { return stand_in::permute(self(), order); }
  Tensor transpose(int64_t a, int64_t b) const { return stand_in::transpose(self(), a, b); }
  Tensor t() const { return __vramfit_tensor_want(self()->rank, 2), transpose(0, -1); }
  Tensor mT() const { return transpose(-2, -1); }
  Tensor narrow(int64_t dim, int64_t start, int64_t count) const {
    if (start < 0) start += self().size(dim);
    require_if_known(start + count <= self().size(dim));
    return stand_in::narrow(self(), self().place(dim), start, count);
  }
  Tensor slice(int64_t dim = 0, optional<int64_t> start = {}, optional<int64_t> end = {},
               int64_t step = 1) const {
    return stand_in::slice(self(), dim, start.value_or(0), end.value_or(INT64_MAX), step);
  }
  Tensor select(int64_t dim, int64_t index) const { return stand_in::select(self(), dim, index); }
  Tensor unsqueeze(int64_t dim) const { return stand_in::unsqueeze(self(), dim); }
  Tensor squeeze(int64_t dim) const { return stand_in::squeeze(self(), dim); }
  Tensor squeeze() const {
    if (!self().has_shape()) return some_view(self(), __vramfit_tensor_secret(0, most_dims));
    Handle view = stand_in::alias(self());
    // A further dimension of size one changes no size.
    for (long i = self().dim(); i-- > 0;) {
      if (typical(view->sizes[i]) == 1) view = without_dim(view, i);
    }
    return view;
  }
  Tensor expand(IntArrayRef sizes, bool = false) const { return stand_in::expand(self(), sizes); }
  Tensor expand_as(const Handle& other) const { return expand(other.sizes()); }
  Tensor broadcast_to(IntArrayRef sizes) const { return expand(sizes); }
  Tensor as_strided(IntArrayRef sizes, IntArrayRef strides, optional<int64_t> offset = {}) const {
    return view_of(self(), sizes, strides, offset ? *offset - self()->offset : 0);
  }
  Tensor alias() const { return stand_in::alias(self()); }
  Tensor detach() const { return alias().requires_grad_(false); }
  Tensor data() const { return detach(); }
  template <class T>
  T* data() const {
    return self().template data_ptr<T>();
  }

  std::vector<Tensor> split_with_sizes(IntArrayRef counts, int64_t dim = 0) const {
    std::vector<Tensor> parts;
    int64_t start = 0;
    for (const int64_t count : counts) parts.push_back(narrow(dim, start, count)), start += count;
    return parts;
  }
  std::vector<Tensor> split(int64_t count, int64_t dim = 0) const {
    std::vector<Tensor> parts;
    for (int64_t start = 0; start == 0 || start < self().size(dim); start += count)
      parts.push_back(slice(dim, start, start + count));
    return parts;
  }
  std::vector<Tensor> chunk(int64_t parts, int64_t dim = 0) const {
    return split(larger((self().size(dim) + parts - 1) / parts, 1), dim);
  }
  std::vector<Tensor> unbind(int64_t dim = 0) const {
    std::vector<Tensor> parts;
    for (int64_t i = 0; i < self().size(dim); ++i) parts.push_back(select(dim, i));
    return parts;
  }

  Tensor& transpose_(int64_t a, int64_t b) const { return become(transpose(a, b)); }
  Tensor& t_() const { return become(t()); }
  Tensor& unsqueeze_(int64_t dim) const { return become(unsqueeze(dim)); }
  Tensor& squeeze_(int64_t dim) const { return become(squeeze(dim)); }
  Tensor& squeeze_() const { return become(squeeze()); }

 private:
  const Handle& self() const { return static_cast<const Tensor&>(*this); }
  Tensor& become(const Handle& view) const {
    set_sizes(self(), sizes_of(view));
    if (view->has_strides) set_strides(self(), view.strides());
    self()->is_regular = view->is_regular;
    return const_cast<Tensor&>(static_cast<const Tensor&>(*this));
  }
};

}  // namespace c10::stand_in
