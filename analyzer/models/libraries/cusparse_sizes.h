#pragma once

#include <cstdint>
#include <optional>

#include "analyzer/models/libraries/library_sizes.h"

/// The workspaces of cuSPARSE 12.6 on compute capability 9. Each is empty where it was not
/// measured.
namespace vramfit::models::cusparse {

/// As `cusparseFormat_t`.
enum class Format : std::uint8_t { Other, Csr, Csc, Coo };

struct Matrix {
  Format format = Format::Other;
  Integer index_bytes = 4;
  Integer type = 0;  ///< A `cudaDataType`, which is also the one that is computed in.
  Expr rows;
  Expr columns;
  Expr nonzeros;
};

using Size = std::optional<SizeBounds>;

/// Zero unless `type` is a real or complex `float` or `double`.
Integer value_bytes(Integer type);
/// Whether it is `float` or `double`.
bool is_real(Integer type);

Size for_spmv(const Matrix& matrix, bool is_transposed, Integer algorithm);
/// Times a dense matrix of `width` columns, with a factor that is not zero.
Size for_spmm(const Matrix& matrix, bool is_transposed, const Expr& width, bool is_row_major,
              Integer algorithm);
/// For `width` right-hand sides.
Size for_triangular_solve(const Matrix& matrix, const Expr& width);
Size for_sparse_to_dense(const Matrix& matrix);
Size for_dense_to_sparse(const Matrix& matrix, bool is_row_major);
/// The first buffer of a product of two sparse matrices, of which this is the left.
Size for_spgemm_estimate(const Matrix& matrix);
/// Its second buffer, where it multiplies so many pairs of nonzeros.
Size for_spgemm(const Matrix& matrix, Integer products);
Size for_sort(Format format, const Expr& nonzeros);
Size for_transpose(const Expr& columns, const Expr& nonzeros);
Size for_incomplete_lu(const Expr& rows);

}  // namespace vramfit::models::cusparse
