#pragma once

#include <optional>

#include "analyzer/models/libraries/cusparse_sizes.h"

/// What cuSPARSE counts on the GPU, for matrices whose contents are known. Each count is empty
/// where they are not.
namespace vramfit::models::cusparse {

struct DenseData {
  Value values;
  Integer type = 0;
  /// Rows or columns, whichever lie contiguous, and the elements from one to the next.
  Integer lines = 0;
  Integer length = 0;
  Integer stride = 0;
};

/// Where the nonzeros of a CSR matrix lie.
struct Pattern {
  Matrix matrix;
  Value offsets;
  Value columns;
  Integer base = 0;
};

struct ProductCounts {
  Integer products = 0;  ///< Of one nonzero of each matrix.
  Integer nonzeros = 0;  ///< A sum that cancels out counts too.
};

std::optional<Integer> count_nonzeros(Call& call, const DenseData& data);
std::optional<ProductCounts> count_product(Call& call, const Pattern& left, const Pattern& right);

}  // namespace vramfit::models::cusparse
