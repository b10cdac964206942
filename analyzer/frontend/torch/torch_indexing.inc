// Operators that pick, place, join and pad elements.
#pragma once

namespace at::indexing {

constexpr std::nullopt_t None = std::nullopt;
struct EllipsisIndexType {};
constexpr EllipsisIndexType Ellipsis;

struct Slice {
  Slice(optional<int64_t> start = {}, optional<int64_t> stop = {}, optional<int64_t> step = {})
      : start(start.value_or(0)), stop(stop.value_or(INT64_MAX)), step(step.value_or(1)) {}
  int64_t start, stop, step;
};

struct TensorIndex {
  enum Kind { NewAxis, Rest, Integer, Range, Indices };
  TensorIndex(std::nullopt_t) : kind(NewAxis) {}
  TensorIndex(EllipsisIndexType) : kind(Rest) {}
  TensorIndex(const char*) : kind(Rest) {}
  template <class T, std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, int> = 0>
  TensorIndex(T index) : kind(Integer), range(index) {}
  TensorIndex(Slice range) : kind(Range), range(range) {}
  TensorIndex(const TensorBase& indices) : kind(Indices), indices(indices) {}

  Kind kind;
  Slice range;
  TensorBase indices;
};

}  // namespace at::indexing

namespace c10::stand_in {

using at::indexing::TensorIndex;

inline Handle nonzero(const Handle& x) {
  const Handle source = contiguous(x);
  const Handle tiles = scratch_up_to(x, tile_state_bytes(x.numel()));
  const Handle result =
      make(IntArrayRef{__vramfit_tensor_element(0, x.numel()), x.dim()}, x.options().dtype(kLong));
  if (x.has_shape() && x.dim() > 1) set_order(result, IntArrayRef{0, 1});
  return compute(result, &source, &tiles);
}

inline bool is_mask(const Handle& x) {
  return x.scalar_type() == kBool || x.scalar_type() == kByte;
}

/// A view with the plain indices applied, and what the tensors among the indices pick from it.
class Selection {
 public:
  Selection(const Handle& x, ArrayRef<TensorIndex> indices, bool finds_places = true)
      : view_(alias(x)) {
    long named = 0;
    for (const TensorIndex& index : indices) {
      if (index.kind > TensorIndex::Rest)
        named += index.indices.defined() && is_mask(index.indices) ? index.indices.dim() : 1;
    }
    __vramfit_tensor_prefer(x.dim() >= named);
    is_followed_ = x.has_shape() && is_known(named);
    for (const TensorIndex& index : indices) {
      if (index.kind == TensorIndex::Indices) ++tensors_;
      if (!is_followed_) continue;
      if (index.kind == TensorIndex::NewAxis) view_ = unsqueeze(view_, dim_++);
      if (index.kind == TensorIndex::Rest) dim_ += x.dim() - named;
      if (index.kind == TensorIndex::Integer) view_ = select(view_, dim_, index.range.start);
      if (index.kind == TensorIndex::Range)
        view_ = slice(view_, dim_++, index.range.start, index.range.stop, index.range.step);
      if (index.kind == TensorIndex::Indices) add(index.indices, finds_places);
    }
    if (!is_followed_) view_ = some_view(x, __vramfit_tensor_secret(0, most_dims));
  }

  Handle get() const {
    if (tensors_ == 0) return view_;
    Dims sizes = is_followed_ && picked_.has_rank() ? Dims() : Dims::unknown();
    for (long i = 0; sizes.has_rank() && i < view_.dim(); ++i) {
      if (!is_picked_[i]) sizes.add(view_->sizes[i]);
    }
    // The new dimensions replace those that they pick from, or come first if these lie apart.
    for (long i = 0; sizes.has_rank() && i < picked_.rank; ++i)
      sizes.insert((is_apart_ ? 0 : first_) + i, picked_[i]);
    const Handle result = make(sizes, view_.options());
    if (!is_plain(view_) || is_apart_) result->is_regular = __vramfit_tensor_secret(0, 1);
    for (const Handle& each : held_) compute(result, &each);
    return compute(result, &view_);
  }

  void put(const Handle* values) const {
    for (const Handle& each : held_) compute(view_, &each);
    compute(view_, values);
  }

 private:
  void add(const Handle& indices, bool finds_places) {
    const bool is_flags = is_mask(indices);
    const TensorOptions beside = view_.options().dtype(is_flags ? kBool : kLong);
    held_.push_back(convert(indices, beside));
    if (is_flags && finds_places) held_.push_back(nonzero(held_.back()));
    picked_ = broadcast(picked_,
                        !is_flags ? sizes_of(indices)
                                  : Dims(IntArrayRef(finds_places ? held_.back()->sizes[0] : 1)));
    if (first_ < 0) first_ = dim_;
    is_apart_ |= dim_ > first_ && !is_picked_[dim_ - 1];
    for (long i = 0; i < (is_flags ? indices.dim() : 1); ++i) is_picked_[dim_++] = true;
    // The kernel wants all of them in one layout.
    if (tensors_ > 1)
      held_.push_back(scratch_up_to(view_, times(picked_.product(), tensors_ == 2 ? 16 : 8)));
  }

  Handle view_;
  std::vector<Handle> held_;
  Dims picked_;
  bool is_picked_[most_dims] = {};
  long dim_ = 0;
  long first_ = -1;
  long tensors_ = 0;
  bool is_apart_ = false;
  bool is_followed_ = true;
};

inline Dims with_size(const Handle& x, long dim, long size) {
  dim = x.place(dim);
  if (!has_dim(x, dim)) return Dims::unknown(x.dim());
  Dims sizes = sizes_of(x);
  if (sizes.rank > 0) sizes[dim] = size;
  return sizes;
}

template <class Tensor>
Handle join(ArrayRef<Tensor> parts, long dim) {
  require(!parts.empty());
  // An empty vector counts as nothing, whatever the shape of the others.
  const auto counts = [](const Handle& x) {
    return typical(x.dim()) != 1 || typical(x->sizes[0]) != 0;
  };
  Handle first = parts.data()[0];
  ScalarType type = first.scalar_type();
  bool has_one_format = true;
  long size = 0;
  for (const Handle& part : parts) {
    if (!counts(first)) first = part;
    type = promoteTypes(type, part.scalar_type());
    has_one_format &= suggested_format(part) == suggested_format(first);
    if (!counts(part)) continue;
    require(part.dim() == first.dim());
    size += part.size(dim);
    for (long i = 0; first.has_shape() && is_known(dim) && i < first.dim(); ++i)
      require(i == first.place(dim) || part->sizes[i] == first->sizes[i]);
  }
  const MemoryFormat format = has_one_format ? suggested_format(first) : MemoryFormat::Contiguous;
  const Handle result = make(counts(first) ? with_size(first, dim, size) : sizes_of(first),
                             first.options().dtype(type).memory_format(format));
  for (const Handle& part : parts) compute(result, &part);
  return result;
}

template <class Tensor>
Handle pile(ArrayRef<Tensor> parts, long dim) {
  require(!parts.empty());
  const Handle& first = parts.data()[0];
  dim = first.place(dim, 1);
  for (const Handle& part : parts) require(part.sizes() == first.sizes());
  if (has_dim(first, dim) && dim < first.dim()) {
    Dims sizes = sizes_of(first);
    sizes.insert(dim, parts.size());
    return reshape(join(parts, dim), sizes);
  }
  std::vector<Handle> columns;
  for (const Handle& part : parts) columns.push_back(unsqueeze(part, dim));
  return join<Handle>(columns, dim);
}

inline Handle pad(const Handle& x, IntArrayRef amounts) {
  __vramfit_tensor_prefer(2 * x.dim() >= long(amounts.size()));
  Dims sizes = x.has_shape() && is_known(amounts.size()) ? sizes_of(x) : Dims::unknown(x.dim());
  for (size_t i = 0; sizes.has_rank() && is_known(amounts.size()) && i < amounts.size(); ++i)
    sizes[x.place(-1 - long(i / 2))] += amounts.data()[i];
  return compute(make(sizes, x.options().memory_format(suggested_format(x))), &x);
}

template <class Tensor>
struct Indexing {
  Tensor operator[](int64_t index) const { return stand_in::select(self(), 0, index); }
  Tensor operator[](const Handle&) const {
    return stand_in::select(self(), 0, __vramfit_tensor_element(0, self().size(0)));
  }
  Tensor index(ArrayRef<TensorIndex> indices) const { return Selection(self(), indices).get(); }
  Tensor& index_put_(ArrayRef<TensorIndex> indices, const Operand& values) const {
    // One number under one mask is a `masked_fill_`.
    const bool fills = values.tier() == 0 && indices.size() == 1;
    return Selection(self(), indices, !fills).put(values.tensor), same();
  }
  Tensor index_select(int64_t dim, const Handle& indices) const {
    return compute(make(with_size(self(), dim, indices.numel()), self().options()), &self(),
                   &indices);
  }
  Tensor gather(int64_t dim, const Handle& indices, bool = false) const {
    self().place(dim);
    __vramfit_tensor_prefer(self().dim() == indices.dim());
    return compute(make(sizes_of(indices), self().options()), &self(), &indices);
  }
  Tensor take(const Handle& indices) const {
    return compute(make(sizes_of(indices), self().options()), &self(), &indices);
  }
  Tensor nonzero() const { return stand_in::nonzero(self()); }
  Tensor masked_select(const Handle& mask) const {
    const Dims sizes = broadcast(sizes_of(self()), sizes_of(mask));
    const Handle places = stand_in::nonzero(expand(mask, sizes));
    return compute(make(IntArrayRef(places->sizes[0]), self().options()), &self(), &places);
  }

#define VRAMFIT_PLACING(name)                                                               \
  Tensor& name##_(int64_t dim, const Handle& indices, const Operand& values) const {        \
    return self().place(dim), compute(self(), &indices, values.tensor), same();             \
  }                                                                                         \
  Tensor name(int64_t dim, const Handle& indices, const Operand& values) const {            \
    return Tensor(copy_of(self(), MemoryFormat::Contiguous)).name##_(dim, indices, values); \
  }
  VRAMFIT_PLACING(scatter)
  VRAMFIT_PLACING(scatter_add)
  VRAMFIT_PLACING(index_add)
  VRAMFIT_PLACING(index_copy)
  VRAMFIT_PLACING(index_fill)

  Tensor flip(IntArrayRef) const { return compute(make_like(self()), &self()); }
  Tensor tril(int64_t = 0) const {
    return compute(make_like(self(), MemoryFormat::Contiguous), &self());
  }
  Tensor triu(int64_t = 0) const { return tril(); }
  Tensor repeat(IntArrayRef counts) const {
    Dims sizes = self().has_shape() ? Dims(counts) : Dims::unknown(counts.size());
    require(self().dim() <= sizes.rank);
    for (long i = 1; self().has_shape() && sizes.has_rank() && i <= self().dim(); ++i)
      sizes[sizes.rank - i] = times(sizes[sizes.rank - i], self().size(-i));
    return compute(make(sizes, self().options()), &self());
  }
  Tensor tile(IntArrayRef counts) const {
    Dims all = counts;
    while (self().has_shape() && all.has_rank() && all.rank < self().dim()) all.insert(0, 1);
    return self().has_shape() ? repeat(all) : Tensor(make(Dims::unknown(), self().options()));
  }
  Tensor constant_pad_nd(IntArrayRef amounts, const Scalar& = 0) const {
    return pad(self(), amounts);
  }

 private:
  const Handle& self() const { return static_cast<const Tensor&>(*this); }
  Tensor& same() const { return const_cast<Tensor&>(static_cast<const Tensor&>(*this)); }
};

}  // namespace c10::stand_in
