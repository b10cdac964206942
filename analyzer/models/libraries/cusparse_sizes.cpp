#include "analyzer/models/libraries/cusparse_sizes.h"

#include <algorithm>
#include <span>

namespace vramfit::models::cusparse {
namespace {

// The values of `cudaDataType`.
constexpr Integer real_float = 0;
constexpr Integer real_double = 1;
constexpr Integer complex_float = 4;
constexpr Integer complex_double = 5;

/// So many bytes for each tile of nonzeros, and for each group of 1,024 tiles.
struct Tiling {
  Integer index_bytes;
  Integer type;
  Integer nonzeros_a_tile;
  Integer bytes_a_tile;
  Integer bytes_a_group;
  Integer fixed_bytes;
};

constexpr Tiling compressed_spmv[] = {
    {4, real_float, 4096, 4, 0, 7},    {4, real_double, 3584, 4, 0, 7},
    {4, complex_float, 896, 4, 0, 7},  {4, complex_double, 384, 4, 0, 7},
    {8, real_float, 3072, 8, 0, 15},   {8, real_double, 3072, 8, 0, 15},
    {8, complex_float, 512, 8, 0, 15}, {8, complex_double, 256, 8, 0, 15}};
constexpr Tiling repeatable_spmv[] = {
    {4, real_float, 1024, 20, 16, 515},    {4, real_double, 1024, 28, 24, 515},
    {4, complex_float, 1024, 28, 24, 515}, {4, complex_double, 1024, 44, 40, 515},
    {8, real_float, 1024, 32, 24, 523},    {8, real_double, 1024, 40, 32, 523},
    {8, complex_float, 1024, 40, 32, 523}, {8, complex_double, 1024, 56, 48, 523}};
constexpr Tiling coordinate_spmv[] = {
    {4, real_float, 2048, 16, 16, 508},    {4, real_double, 2048, 24, 24, 508},
    {4, complex_float, 2048, 24, 24, 508}, {4, complex_double, 1280, 40, 40, 508},
    {8, real_float, 2048, 24, 24, 508},    {8, real_double, 2048, 32, 32, 508},
    {8, complex_float, 1024, 32, 32, 508}, {8, complex_double, 1024, 48, 48, 508}};
constexpr Tiling column_major_spmm[] = {{4, real_float, 256, 4, 0, 7},
                                        {4, real_double, 256, 4, 0, 7},
                                        {8, real_float, 256, 8, 0, 15},
                                        {8, real_double, 256, 8, 0, 15}};
constexpr Tiling row_major_spmm[] = {{4, real_float, 24, 4, 0, 3},
                                     {4, real_double, 24, 4, 0, 3},
                                     {8, real_float, 24, 8, 0, 7},
                                     {8, real_double, 24, 8, 0, 7}};

/// Zero where there is nothing to work on.
SizeBounds unless_empty(const Expr& count, const SizeBounds& size) {
  return {select(less(0, count), size.low, 0), select(less(0, count), size.high, 0)};
}

Size tiled(std::span<const Tiling> tilings, const Matrix& matrix) {
  const auto tiling = std::ranges::find_if(tilings, [&](const Tiling& each) {
    return each.index_bytes == matrix.index_bytes && each.type == matrix.type;
  });
  if (tiling == tilings.end()) return std::nullopt;
  const Expr tiles = ceil_div(matrix.nonzeros, tiling->nonzeros_a_tile);
  const Expr bytes = tiling->bytes_a_tile * tiles + tiling->bytes_a_group * ceil_div(tiles, 1024);
  return unless_empty(matrix.nonzeros, SizeBounds::exactly(bytes + tiling->fixed_bytes));
}

bool is_one_of(Integer value, std::initializer_list<Integer> values) {
  return std::ranges::find(values, value) != values.end();
}

/// What a prefix sum over `count` numbers needs.
Expr scan_bytes(const Expr& count) { return 256 * ceil_div(count, 14336); }

}  // namespace

Integer value_bytes(Integer type) {
  if (type == real_float) return 4;
  if (type == complex_double) return 16;
  return type == real_double || type == complex_float ? 8 : 0;
}

bool is_real(Integer type) { return is_one_of(type, {real_float, real_double}); }

// By `cusparseSpMVAlg_t`. A matrix of columns is the transpose of one of rows.
Size for_spmv(const Matrix& matrix, bool is_transposed, Integer algorithm) {
  if (matrix.format == Format::Coo && is_one_of(algorithm, {0, 1, 4}))
    return is_transposed ? SizeBounds() : tiled(coordinate_spmv, matrix);
  if (matrix.format != Format::Csr && matrix.format != Format::Csc) return std::nullopt;
  if (!is_one_of(algorithm, {0, 2, 3})) return std::nullopt;
  const bool is_by_rows = is_transposed == (matrix.format == Format::Csc);
  return tiled(algorithm == 3 && is_by_rows ? repeatable_spmv : compressed_spmv, matrix);
}

// By `cusparseSpMMAlg_t`.
Size for_spmm(const Matrix& matrix, bool is_transposed, const Expr& width, bool is_row_major,
              Integer algorithm) {
  if (!is_real(matrix.type) || matrix.format == Format::Other) return std::nullopt;
  const bool is_coordinate = matrix.format == Format::Coo;
  if (!(is_coordinate ? is_one_of(algorithm, {0, 1, 3, 5}) : is_one_of(algorithm, {0, 4, 6})))
    return std::nullopt;
  const bool has_row_tiles = algorithm == 6 || (algorithm == 0 && is_row_major);
  const Size wide = is_coordinate
                        ? SizeBounds()
                        : tiled(has_row_tiles ? row_major_spmm : column_major_spmm, matrix);
  // A single column is a vector.
  const Size narrow = for_spmv(matrix, is_transposed, 0);
  if (!wide || !narrow) return std::nullopt;
  return SizeBounds::exactly(select(equal(width, 1), narrow->high, wide->high));
}

Size for_triangular_solve(const Matrix& matrix, const Expr& width) {
  if (!is_real(matrix.type) || (matrix.format != Format::Csr && matrix.format != Format::Coo))
    return std::nullopt;
  const Integer index = matrix.index_bytes;
  const Integer value = value_bytes(matrix.type);
  const Expr a_row = 20 + 3 * index + value + value * width + 8 * ceil_div(width, 32);
  return SizeBounds::exactly(a_row * matrix.rows + max(index * matrix.rows, 1024 - index) +
                             (index + value) * matrix.nonzeros + 226 + 4 * index);
}

Size for_sparse_to_dense(const Matrix& matrix) {
  if (matrix.format == Format::Other) return std::nullopt;
  if (matrix.format == Format::Coo) return SizeBounds();
  return SizeBounds::exactly(matrix.index_bytes * (ceil_div(matrix.nonzeros, 1024) + 2) - 1);
}

Size for_dense_to_sparse(const Matrix& matrix, bool is_row_major) {
  if (matrix.format != (is_row_major ? Format::Csr : Format::Csc)) return std::nullopt;
  const Expr& lines = is_row_major ? matrix.rows : matrix.columns;
  return SizeBounds::exactly(matrix.index_bytes * (4 * lines + 1) + scan_bytes(lines + 1) + 766);
}

Size for_spgemm_estimate(const Matrix& matrix) {
  if (matrix.format != Format::Csr || !is_real(matrix.type)) return std::nullopt;
  return SizeBounds::exactly((8 + matrix.index_bytes) * matrix.nonzeros +
                             scan_bytes(matrix.nonzeros) + 823);
}

// Fitted to the answers. The terms look like the scratch of a sort, a scan and a sum.
Size for_spgemm(const Matrix& matrix, Integer products) {
  if (matrix.format != Format::Csr || !is_real(matrix.type)) return std::nullopt;
  if (products == 0) return SizeBounds();
  const Integer index = matrix.index_bytes;
  const Expr keys = index * products;
  const Expr& rows = matrix.rows;
  const Expr groups_of_rows = 512 * (ceil_div(rows, 64) + ceil_div(rows, 73'728)) + 232;
  const Expr to_sort =
      max(2 * index * (rows + 1), keys) + select(less(500, rows), groups_of_rows, 0);
  const Expr to_scan = keys + 256 * (ceil_div(products, 12'288) - 1);
  const Expr to_sum = keys + (8 + 2 * index) * ceil_div(products, 1024) - 1023;
  return SizeBounds::exactly((3 * index + 2 * value_bytes(matrix.type)) * products +
                             max(to_sort, max(to_scan, to_sum)) + 5159);
}

Size for_sort(Format format, const Expr& nonzeros) {
  const Expr least = (format == Format::Coo ? 16 : 20) * nonzeros + floor_div(nonzeros, 128);
  return unless_empty(nonzeros, {least, least + floor_div(nonzeros, 100'000) + 1664});
}

Size for_transpose(const Expr& columns, const Expr& nonzeros) {
  return SizeBounds{0, 17 * nonzeros + 9 * columns + 4096};
}

Size for_incomplete_lu(const Expr& rows) {
  const Expr least = 12 * rows + floor_div(rows, 128);
  return SizeBounds{least, least + floor_div(rows, 100'000) + 1408};
}

}  // namespace vramfit::models::cusparse
