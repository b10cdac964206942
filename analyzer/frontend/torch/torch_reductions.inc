// Reductions, scans and sorts. Their workspaces are bounds, which docs/internals/measurements.md compares
// with PyTorch.
#pragma once

namespace c10::stand_in {

inline long in_steps(long count, long step) { return (count + step - 1) / step; }

inline long power_of_two_below(long count, long most) {
  long power = 1;
  while (2 * power <= count && power < most) power *= 2;
  return power;
}

/// A long reduction is shared among thread blocks, which meet in global memory. Where the dimension
/// that is kept is the fastest, each block gets a slot for every thread's output.
inline long partial_result_bytes(long outputs, long inputs, long bytes_each, bool is_inner) {
  constexpr long least_shared = 1024;
  // No card keeps more threads than this at once, and the kernel starts no more than it needs for
  // that.
  constexpr long resident_threads = 192 * 2048;
  if (is_known(inputs) && inputs < least_shared) return 0;
  if (!is_known(inputs) || !is_known(outputs))
    return is_inner                ? times(times(inputs, outputs), bytes_each) / 4096
           : inputs < least_shared ? 0
                                   : any_count();
  long most = 0;
  for (const long width : {1, 2, 4}) {
    const long threads = is_inner ? 512 : 512 / width;
    const long across = is_inner ? inputs : in_steps(outputs, width);
    const long height =
        power_of_two_below(is_inner ? outputs : inputs, threads / power_of_two_below(across, 32));
    const long breadth = power_of_two_below(across, threads / height);
    const long each = in_steps(inputs, is_inner ? breadth * height : height);
    const long blocks = is_inner ? outputs : in_steps(across, breadth);
    if (each < 256) continue;
    const long shares =
        larger(smaller(in_steps(resident_threads / (breadth * height), blocks), in_steps(each, 16)),
               in_steps(each, 256));
    most =
        larger(most, bytes_each * outputs * shares * (is_inner ? 1 : breadth * width) + 4 * blocks);
  }
  return most;
}

struct Reduction {
  IntArrayRef dims;  ///< None for all.
  bool keeps_dims = false;
  ScalarType type = ScalarType::Undefined;
  long accumulator_bytes = 8;
  bool has_second = false;  ///< Another result, of indices.
};

inline std::pair<Handle, Handle> reduce(const Handle& x, const Reduction& how) {
  bool is_followed = x.has_shape() && is_known(how.dims.size());
  bool goes[most_dims] = {};
  for (size_t i = 0; is_known(how.dims.size()) && i < how.dims.size(); ++i) {
    const long dim = x.place(how.dims.data()[i]);
    is_followed &= is_known(dim);
    if (is_followed) goes[dim] = true;
  }
  Dims sizes;
  long inputs = 1;
  bool is_inner = true;
  if (is_followed) {
    const Dims order =
        is_plain(x) ? order_of(MemoryFormat::Contiguous, x.dim()) : order_like(sizes_of(x), {&x});
    for (long i = 0; i < x.dim(); ++i) {
      goes[i] |= how.dims.empty();
      if (goes[i]) inputs = times(inputs, x->sizes[i]);
      if (!goes[i] || how.keeps_dims) sizes.add(goes[i] ? 1 : x->sizes[i]);
    }
    for (long i = order.rank; i-- > 0;) {
      if (typical(x->sizes[order[i]]) > 1) is_inner = goes[order[i]];
    }
  } else {
    inputs = any_count();
    if (how.keeps_dims || !how.dims.empty())
      sizes = Dims::unknown(x.dim() - (how.keeps_dims ? 0 : how.dims.size()));
  }
  const Handle result = make(sizes, x.options().dtype(how.type));
  const Handle indices = how.has_second ? make(sizes, x.options().dtype(kLong)) : Handle();
  long bytes = partial_result_bytes(sizes.product(), inputs, how.accumulator_bytes, is_inner);
  // Past 32-bit offsets it works in parts, and keeps the running results in their wider type.
  if (is_known(x.numel()) && x.nbytes() > INT32_MAX)
    bytes += sizes.product() * how.accumulator_bytes;
  const Handle partial = is_known(bytes) && bytes == 0 ? Handle() : scratch_up_to(x, bytes);
  return {compute(result, &x, &partial, &indices), indices};
}

/// Integers add up as `int64_t`.
inline ScalarType sum_type(const Handle& x, optional<ScalarType> wanted) {
  return wanted.value_or(isIntegralType(x.scalar_type(), true) ? kLong : x.scalar_type());
}

inline Handle add_up(const Handle& x, IntArrayRef dims, bool keeps_dims,
                     optional<ScalarType> wanted) {
  const ScalarType type = sum_type(x, wanted);
  const bool widens_by_itself = type == kFloat && isReducedFloatingType(x.scalar_type());
  return reduce(widens_by_itself ? x : convert(x, type),
                {dims, keeps_dims, type, long(elementSize(toOpMathType(type)))})
      .first;
}

/// What CUB needs to scan or select among so many items.
inline long tile_state_bytes(long count) { return count / 32 + 4096; }

inline Handle scan(const Handle& x, long dim, optional<ScalarType> wanted, Handle result = {}) {
  x.place(dim);
  const ScalarType type = result.defined() ? result.scalar_type() : sum_type(x, wanted);
  if (result.defined()) resize(result, sizes_of(x));
  if (!result.defined()) result = make(sizes_of(x), x.options().dtype(type));
  const Handle converted = convert(x, type);
  const Handle source = contiguous(converted);
  const Handle dense = contiguous(result);
  const Handle tiles = x.dim() > 0 && x.numel() == x.size(dim)
                           ? scratch_up_to(x, tile_state_bytes(x.numel()))
                           : Handle();
  return compute(result, &source, &tiles, &dense);
}

inline std::pair<Handle, Handle> sort(const Handle& x, long dim) {
  constexpr long longest_in_place = 4096;
  const Handle values = make_like(x);
  const Handle indices = make_like(x, kLong);
  Handle work;
  if (x.dim() > 0 && x.size(dim) <= longest_in_place) {
    work = scratch_up_to(x, times(x.size(dim), sizeof(int64_t)));
  } else if (x.dim() > 0) {
    // A radix sort has a second copy of the keys and of the indices, and may first gather the rows.
    const bool is_one_row = x.dim() == 1 && is_plain(x);
    work = scratch_up_to(
        x, times(x.numel(), is_one_row ? x.element_size() + 17 : 4 * x.element_size() + 34) +
               (1 << 16));
  }
  compute(indices, &x, &work);
  return {compute(values, &x), indices};
}

inline std::pair<Handle, Handle> largest(const Handle& x, long count, long dim, bool is_sorted) {
  dim = x.place(dim);
  Dims sizes = has_dim(x, dim) ? sizes_of(x) : Dims::unknown(x.dim());
  if (has_dim(x, dim)) sizes[dim] = count;
  const Handle values = make(sizes, x.options());
  const Handle indices = make(sizes, x.options().dtype(kLong));
  const Handle source = contiguous(x);
  // Counts for each digit and each block of a row.
  compute(values, &source,
          &static_cast<const Handle&>(scratch_up_to(x, times(x.numel(), 3) + (1 << 16))));
  if (is_sorted && count > 4096) sort(values, dim);
  return {values, compute(indices, &x)};
}

template <class Tensor>
struct Reductions {
  using Pair = std::tuple<Tensor, Tensor>;
  using Type = optional<ScalarType>;

#define VRAMFIT_SUM(name)                                                                   \
  Tensor name(Type type = {}) const { return add_up(self(), {}, false, type); }             \
  Tensor name(IntArrayRef dims, bool keeps_dims = false, Type type = {}) const {            \
    return add_up(self(), dims, keeps_dims, type);                                          \
  }                                                                                         \
  Tensor name(std::initializer_list<int64_t> dims, bool keeps_dims = false, Type type = {}) \
      const {                                                                               \
    return add_up(self(), dims, keeps_dims, type);                                          \
  }
  VRAMFIT_SUM(sum)
  VRAMFIT_SUM(mean)
  VRAMFIT_SUM(prod)

#define VRAMFIT_EXTREME(name)                                                                     \
  Tensor a##name(IntArrayRef dims = {}, bool keeps_dims = false) const {                          \
    return reduce(self(), {dims, keeps_dims, self().scalar_type()}).first;                        \
  }                                                                                               \
  Tensor name() const {                                                                           \
    return reduce(contiguous(self()), {{}, false, self().scalar_type()}).first;                   \
  }                                                                                               \
  Tensor name(const Handle& other) const {                                                        \
    return combine(common_type(self(), other), self(), &other);                                   \
  }                                                                                               \
  Pair name(int64_t dim, bool keeps_dims = false) const {                                         \
    return reduce(self(), {dim, keeps_dims, self().scalar_type(), 16, true});                     \
  }                                                                                               \
  Tensor arg##name(optional<int64_t> dim = {}, bool keeps_dims = false) const {                   \
    if (dim) return reduce(self(), {*dim, keeps_dims, kLong, 16}).first;                          \
    return reduce(stand_in::reshape(self(), IntArrayRef(-1)), {{}, keeps_dims, kLong, 16}).first; \
  }
  VRAMFIT_EXTREME(max)
  VRAMFIT_EXTREME(min)

  Tensor any(IntArrayRef dims = {}, bool keeps_dims = false) const {
    return reduce(self(), {dims, keeps_dims, self().scalar_type() == kByte ? kByte : kBool}).first;
  }
  Tensor all(IntArrayRef dims = {}, bool keeps_dims = false) const { return any(dims, keeps_dims); }
  Tensor norm(const Scalar& = 2, IntArrayRef dims = {}, bool keeps_dims = false) const {
    return reduce(self(), {dims, keeps_dims, toRealValueType(self().scalar_type())}).first;
  }
  Tensor var(bool /*is_unbiased*/ = true) const { return var(IntArrayRef()); }
  Tensor var(int dim) const { return var(IntArrayRef(dim)); }
  Tensor var(IntArrayRef dims, bool = true, bool keeps_dims = false) const {
    return reduce(self(), {dims, keeps_dims, toRealValueType(self().scalar_type()), 32}).first;
  }

  Tensor cumsum(int64_t dim, Type type = {}) const { return scan(self(), dim, type); }
  Tensor cumprod(int64_t dim, Type type = {}) const { return scan(self(), dim, type); }
  Tensor softmax(int64_t dim, Type type = {}) const {
    self().place(dim);
    const bool widens_by_itself = !type || (*type == kFloat && self().scalar_type() == kHalf);
    const Handle converted = widens_by_itself ? self() : convert(self(), *type);
    const Handle result = make(sizes_of(self()), self().options().dtype(type));
    return compute(result, &static_cast<const Handle&>(contiguous(converted)));
  }
  Tensor log_softmax(int64_t dim, Type type = {}) const { return softmax(dim, type); }

  Pair sort(int64_t dim = -1, bool = false) const { return stand_in::sort(self(), dim); }
  Pair sort(optional<bool> /*is_stable*/, int64_t dim, bool) const { return sort(dim); }
  Tensor argsort(int64_t dim = -1, bool = false) const {
    return stand_in::sort(self(), dim).second;
  }
  Tensor argsort(bool /*is_stable*/, int64_t dim, bool) const { return argsort(dim); }
  Pair topk(int64_t count, int64_t dim = -1, bool = true, bool is_sorted = true) const {
    return largest(self(), count, dim, is_sorted);
  }

 private:
  const Handle& self() const { return static_cast<const Tensor&>(*this); }
};

}  // namespace c10::stand_in
