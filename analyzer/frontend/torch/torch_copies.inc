// Operators that copy a tensor where they must, or make another like it.
#pragma once

namespace c10::stand_in {

inline Handle copy_of(const Handle& x, const TensorOptions& changes = {}) {
  return compute(make_like(x, changes, Copy), &x);
}

inline Handle contiguous(const Handle& x, MemoryFormat format = MemoryFormat::Contiguous) {
  return is_contiguous(x, format) ? x : copy_of(x, format);
}

inline bool is_dense(const Handle& x) {
  if (!x->has_strides) return x->is_regular;
  if (!x.has_shape()) return __vramfit_tensor_secret(0, 1);
  return x->is_regular && lies_in_order(x, order_like(sizes_of(x), {&x}));
}

/// Between host and GPU only dense memory moves, so the GPU's side may need a buffer.
inline void copy_into(const Handle& to, const Handle& from) {
  Handle staged;
  if (to.is_cuda() != from.is_cuda()) {
    const Handle& on_gpu = to.is_cuda() ? to : from;
    const bool is_direct =
        is_plain(to) && is_plain(from) ? to->is_regular && from->is_regular : is_dense(on_gpu);
    if (!is_direct) staged = scratch(on_gpu, on_gpu.nbytes());
    if (to.scalar_type() != from.scalar_type() && !staged.defined())
      staged =
          scratch_up_to(on_gpu, times(to.numel(), larger(to.element_size(), from.element_size())));
  }
  compute(to, &from, &staged);
}

inline Handle convert(const Handle& x, const TensorOptions& changes, bool must_copy = false) {
  const TensorOptions options = x.options().merge_in(changes);
  const Device device = options.device();
  const bool moves = device.is_cuda() != x.is_cuda() ||
                     (x.is_cuda() && x->gpu != (device.has_index() ? device.index()
                                                                   : __vramfit_tensor_set_gpu(-1)));
  const MemoryFormat format = options.memory_format();
  if (!must_copy && !moves && options.dtype() == x.dtype() &&
      (format == MemoryFormat::Preserve || format == suggested_format(x)))
    return x;
  Handle result = make_like(x, changes, Copy);
  copy_into(result, x);
  return result;
}

inline void resize(const Handle& x, const Dims& sizes) {
  if (x.has_shape() && sizes.has_rank() && !is_plain(x) && x.sizes().equals(sizes)) return;
  set_sizes(x, sizes);
  x->is_regular = true;
  const long bytes = times(x->offset + sizes.product(), x.element_size());
  if (bytes > x.store().bytes) reserve(x, bytes);
}

template <class Tensor>
struct Copies {
  bool is_contiguous(MemoryFormat format = MemoryFormat::Contiguous) const {
    return stand_in::is_contiguous(self(), format);
  }
  bool is_non_overlapping_and_dense() const { return is_dense(self()); }
  MemoryFormat suggest_memory_format(bool = false) const { return suggested_format(self()); }
  Tensor contiguous(MemoryFormat format = MemoryFormat::Contiguous) const {
    return stand_in::contiguous(self(), format);
  }
  Tensor clone(MemoryFormat format = MemoryFormat::Preserve) const {
    return copy_of(self(), format);
  }
  Tensor to(const TensorOptions& options = {}, bool = false, bool copy = false,
            MemoryFormat format = MemoryFormat::Preserve) const {
    return convert(self(), options.merge_in(format), copy);
  }
  Tensor to(Device device, ScalarType type, bool = false, bool copy = false) const {
    return convert(self(), TensorOptions(device).dtype(type), copy);
  }
  Tensor to(const Handle& other, bool = false, bool copy = false) const {
    return convert(self(), other.options(), copy);
  }
  Tensor toType(const TensorOptions& options) const { return to(options); }
  Tensor type_as(const Handle& other) const { return to(other); }
  Tensor cpu() const { return to(kCPU); }
  Tensor cuda() const { return to(kCUDA); }
  Tensor pin_memory() const {
    return self().is_pinned() ? self() : copy_of(self(), TensorOptions().pinned_memory(true));
  }
  Tensor& copy_(const Handle& from, bool = false) const { return copy_into(self(), from), same(); }
  Tensor& resize_(IntArrayRef sizes, optional<MemoryFormat> format = {}) const {
    resize(self(), sizes);
    if (format >= MemoryFormat::ChannelsLast && self().has_shape())
      set_order(self(), order_of(*format, self().dim()));
    return same();
  }
  Tensor& resize_as_(const Handle& other) const { return resize_(other.sizes()); }

  Tensor new_empty(IntArrayRef sizes, const TensorOptions& options = {}) const {
    return make(sizes, self().options().merge_in(options));
  }
  Tensor new_zeros(IntArrayRef sizes, const TensorOptions& options = {}) const {
    return compute(new_empty(sizes, options));
  }
  Tensor new_ones(IntArrayRef sizes, const TensorOptions& options = {}) const {
    return new_zeros(sizes, options);
  }
  Tensor new_full(IntArrayRef sizes, const Scalar&, const TensorOptions& options = {}) const {
    return new_zeros(sizes, options);
  }

 private:
  const Handle& self() const { return static_cast<const Tensor&>(*this); }
  Tensor& same() const { return const_cast<Tensor&>(static_cast<const Tensor&>(*this)); }
};

}  // namespace c10::stand_in
