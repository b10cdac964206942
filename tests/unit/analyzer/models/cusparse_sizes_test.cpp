// The formulas for cuSPARSE's workspaces, against what the library answered on an H100.
#include "analyzer/models/libraries/cusparse_sizes.h"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

namespace vramfit::models::cusparse {
namespace {

/// A line of the file, up to its colon.
struct Query {
  std::string name;
  int format = 0;
  int index_bytes = 0;
  int type = 0;
  bool is_transposed = false;
  bool is_row_major = false;
  int algorithm = 0;
};

struct Shape {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t nonzeros = 0;
  std::int64_t width = 0;
};

Size predict(const Query& query, const Shape& shape) {
  Matrix matrix{static_cast<Format>(query.format),
                query.index_bytes,
                query.type,
                shape.rows,
                shape.columns,
                shape.nonzeros};
  if (query.name == "spmv") return for_spmv(matrix, query.is_transposed, query.algorithm);
  if (query.name == "spmm")
    return for_spmm(matrix, query.is_transposed, shape.width, query.is_row_major, query.algorithm);
  if (query.name == "s2d") return for_sparse_to_dense(matrix);
  if (query.name == "d2s") return for_dense_to_sparse(matrix, query.is_row_major);
  if (query.name == "spgemm") return for_spgemm_estimate(matrix);
  if (query.name == "sort") return for_sort(matrix.format, matrix.nonzeros);
  if (query.name == "csr2csc") return for_transpose(matrix.columns, matrix.nonzeros);
  if (query.name == "ilu") return for_incomplete_lu(matrix.rows);
  // A triangular matrix is square.
  matrix.nonzeros = std::min(shape.nonzeros, shape.rows * shape.rows);
  return for_triangular_solve(matrix, query.name == "spsm" ? shape.width : 1);
}

std::vector<Shape> read_shapes(const std::string& line) {
  std::istringstream words(line);
  std::vector<Shape> shapes;
  for (Shape each; words >> each.rows >> each.columns >> each.nonzeros >> each.width;)
    shapes.push_back(each);
  return shapes;
}

TEST(CusparseSizesTest, EveryAnswerLiesWithinItsBounds) {
  std::ifstream file(VRAMFIT_ROOT "/tests/data/cusparse-h100.txt");
  std::vector<Shape> shapes;
  int answers = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("shapes")) shapes = read_shapes(line.substr(line.find(' ')));
    if (line.starts_with("shapes") || line.starts_with('#')) continue;
    std::istringstream words(line);
    Query query;
    char colon = 0;
    words >> query.name >> query.format >> query.index_bytes >> query.type >> query.is_transposed >>
        query.is_row_major >> query.algorithm >> colon;
    for (const Shape& shape : shapes) {
      std::int64_t bytes = 0;
      ASSERT_TRUE(words >> bytes);
      if (bytes < 0) continue;
      const Size size = predict(query, shape);
      ASSERT_TRUE(size) << line.substr(0, line.find(':'));
      EXPECT_TRUE(size->low.range().high <= bytes && bytes <= size->high.range().low)
          << line.substr(0, line.find(':')) << "gave " << bytes << ", not "
          << to_string(size->low.range().low) << ", for " << shape.rows << " by " << shape.columns
          << " with " << shape.nonzeros << " and " << shape.width;
      ++answers;
    }
  }
  EXPECT_GT(answers, 1000);
}

TEST(CusparseSizesTest, TheSecondBufferOfAProductIsExact) {
  std::ifstream file(VRAMFIT_ROOT "/tests/data/cusparse-spgemm-h100.txt");
  int answers = 0;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::int64_t rows = 0;
    std::int64_t products = 0;
    if (!(words >> rows >> products)) continue;
    for (std::int64_t variant = 0, bytes = 0; words >> bytes; ++variant) {
      if (bytes < 0) continue;
      const Matrix matrix{Format::Csr, variant < 2 ? 4 : 8, variant % 2, rows, 0, 0};
      EXPECT_EQ(for_spgemm(matrix, products).value().high.constant(), bytes) << line;
      ++answers;
    }
  }
  EXPECT_GT(answers, 1000);
}

}  // namespace
}  // namespace vramfit::models::cusparse
