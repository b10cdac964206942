// Matrix products, with the copies that cuBLAS needs.
#pragma once

namespace c10::stand_in {

/// cuBLAS takes matrices whose rows or columns are dense.
inline Handle for_blas(const Handle& x) {
  if (!x->has_strides) return contiguous(x);
  const long rows = typical(x.size(-2)), columns = typical(x.size(-1));
  const long row_step = typical(x.stride(-2)), column_step = typical(x.stride(-1));
  const bool is_taken =
      (row_step == 1 && column_step >= rows) || (column_step == 1 && row_step >= columns);
  const bool may_be_taken = rows == 1 || columns == 1;
  return x->is_regular && (is_taken || (may_be_taken && !__vramfit_tensor_secret(0, 1)))
             ? x
             : contiguous(x);
}

/// Of two matrices, or two batches of them. An undefined `result` is made.
inline Handle multiply(const Handle& a, const Handle& b, long rank, Handle result = {},
                       bool is_in_place = false) {
  for (const Handle* each : {&a, &b}) {
    __vramfit_tensor_want((*each)->rank, rank);
    require(each->dim() == rank);
  }
  require(a.size(-1) == b.size(-2) && (rank == 2 || a.size(0) == b.size(0)));
  const Dims sizes = with_size(a, -1, b.size(-1));
  if (result.defined() && !is_in_place) resize(result, sizes);
  if (!result.defined()) result = make(sizes, a.options());
  if (!a.is_cuda()) return compute(result, &a, &b);
  const Handle left = for_blas(a), right = for_blas(b), dense = for_blas(result);
  __vramfit_tensor_blas();
  return compute(result, &left, &right, &dense);
}

inline Handle matmul(const Handle& a, const Handle& b) {
  __vramfit_tensor_prefer((a.dim() >= 2) & (b.dim() >= 2));
  if (!a.has_shape() || !b.has_shape()) return compute(make(Dims::unknown(), a.options()), &a, &b);
  if (b.dim() == 1) return without_dim(matmul(a, unsqueeze(b, 1)), a.dim() - 1);
  if (a.dim() == 1) return without_dim(matmul(unsqueeze(a, 0), b), b.dim() - 2);
  if (a.dim() == 2 && b.dim() == 2) return multiply(a, b, 2);
  Dims left = sizes_of(a), right = sizes_of(b);
  const long rows = a.size(-2), depth = a.size(-1), columns = b.size(-1);
  left.rank -= 2, right.rank -= 2;
  Dims sizes = broadcast(left, right);
  const long batch = sizes.product();
  left = right = sizes;
  left.add(rows), left.add(depth), right.add(b.size(-2)), right.add(columns), sizes.add(rows),
      sizes.add(columns);
  if (b.dim() == 2 && is_plain(a) && a->is_regular)
    return reshape(multiply(reshape(a, IntArrayRef{times(batch, rows), depth}), b, 2), sizes);
  return reshape(multiply(reshape(expand(a, left), IntArrayRef{batch, rows, depth}),
                          reshape(expand(b, right), IntArrayRef{batch, b.size(-2), columns}), 3),
                 sizes);
}

template <class Tensor>
struct Products {
  Tensor mm(const Handle& other) const { return multiply(self(), other, 2); }
  Tensor bmm(const Handle& other) const { return multiply(self(), other, 3); }
  Tensor matmul(const Handle& other) const { return stand_in::matmul(self(), other); }
  Tensor mv(const Handle& other) const {
    return require((self().dim() == 2) & (other.dim() == 1)), matmul(other);
  }
  Tensor dot(const Handle& other) const {
    return require((self().dim() == 1) & (other.dim() == 1)), matmul(other);
  }

#define VRAMFIT_ADDING(name, rank)                                                                \
  Tensor name(const Handle& a, const Handle& b, const Scalar& = 1, const Scalar& = 1) const {     \
    return compute(multiply(a, b, rank), &self());                                                \
  }                                                                                               \
  Tensor& name##_(const Handle& a, const Handle& b, const Scalar& = 1, const Scalar& = 1) const { \
    multiply(a, b, rank, self(), /*is_in_place=*/true);                                           \
    return const_cast<Tensor&>(static_cast<const Tensor&>(*this));                                \
  }
  VRAMFIT_ADDING(addmm, 2)
  VRAMFIT_ADDING(baddbmm, 3)

 private:
  const Handle& self() const { return static_cast<const Tensor&>(*this); }
};

}  // namespace c10::stand_in
