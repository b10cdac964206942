#include "analyzer/models/libraries/cusparse_counts.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace vramfit::models::cusparse {
namespace {

/// Larger matrices would take more time, or room, than the rest of an analysis.
constexpr Integer max_dense_bytes = Integer{3} << 30;
constexpr Integer max_indices = Integer{1} << 25;
constexpr Integer max_products = Integer{1} << 28;
constexpr Integer bytes_at_once = 1 << 16;

// A negative zero is none, and a NaN or a denormal is one.
template <class Bits>
Integer nonzeros_in(std::span<const std::uint8_t> bytes) {
  std::uint64_t count = 0;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Bits)) {
    Bits bits = 0;
    std::memcpy(&bits, &bytes[at], sizeof bits);
    count += bits << 1U != 0 ? 1 : 0;
  }
  return count;
}

using Indices = std::vector<std::uint32_t>;

/// Counted from zero. Empty unless all are known and below `limit`.
std::optional<Indices> read_indices(Call& call, const Pattern& pattern, Value array, Integer count,
                                    Integer limit) {
  const auto width = static_cast<std::size_t>(pattern.matrix.index_bytes);
  std::vector<std::uint8_t> bytes(count * width);
  if (count != 0 && !call.load_known(array, bytes)) return std::nullopt;
  Indices indices;
  for (std::size_t at = 0; at < bytes.size(); at += width) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[at], width);
    if (bits < pattern.base || bits - pattern.base >= limit) return std::nullopt;
    indices.push_back(bits - pattern.base);
  }
  return indices;
}

struct Rows {
  Indices offsets;
  Indices columns;
  std::size_t width = 0;

  [[nodiscard]] std::size_t height() const { return offsets.size() - 1; }
  [[nodiscard]] std::span<const std::uint32_t> row(std::size_t index) const {
    return std::span(columns).first(offsets[index + 1]).subspan(offsets[index]);
  }
};

std::optional<Rows> read_rows(Call& call, const Pattern& pattern) {
  const Matrix& matrix = pattern.matrix;
  const auto is_small = [](const Expr& count) {
    return count.constant() && Range{0, max_indices}.contains(count.number());
  };
  if (matrix.format != Format::Csr ||
      !std::ranges::all_of(std::array{matrix.rows, matrix.columns, matrix.nonzeros}, is_small))
    return std::nullopt;
  const Integer nonzeros = matrix.nonzeros.number();
  auto offsets =
      read_indices(call, pattern, pattern.offsets, matrix.rows.number() + 1, nonzeros + 1);
  auto columns = read_indices(call, pattern, pattern.columns, nonzeros, matrix.columns.number());
  if (!offsets || !columns || !std::ranges::is_sorted(*offsets) || offsets->front() != 0 ||
      offsets->back() != nonzeros)
    return std::nullopt;
  return Rows{*std::move(offsets), *std::move(columns),
              static_cast<std::size_t>(matrix.columns.number())};
}

}  // namespace

std::optional<Integer> count_nonzeros(Call& call, const DenseData& data) {
  const Integer width = value_bytes(data.type);
  if (!is_real(data.type) || data.length <= 0 || data.stride < data.length ||
      saturating_product(data.lines, data.stride * width) > max_dense_bytes)
    return std::nullopt;
  const bool is_packed = data.stride == data.length;
  const Integer line_bytes = (is_packed ? data.lines : 1) * data.length * width;
  std::vector<std::uint8_t> bytes;
  Integer count = 0;
  for (Integer line = 0; line < (is_packed ? 1 : data.lines); ++line) {
    for (Integer done = 0; done < line_bytes; done += bytes_at_once) {
      bytes.resize(std::min(bytes_at_once, line_bytes - done));
      if (!call.load_known(at(call, data.values, line * data.stride * width + done), bytes))
        return std::nullopt;
      count += width == 4 ? nonzeros_in<std::uint32_t>(bytes) : nonzeros_in<std::uint64_t>(bytes);
    }
  }
  return count;
}

std::optional<ProductCounts> count_product(Call& call, const Pattern& left, const Pattern& right) {
  const std::optional<Rows> first = read_rows(call, left);
  const std::optional<Rows> second = read_rows(call, right);
  if (!first || !second || first->width != second->height()) return std::nullopt;
  ProductCounts counts;
  for (const std::uint32_t column : first->columns) counts.products += second->row(column).size();
  if (counts.products > max_products) return std::nullopt;
  std::vector<std::size_t> latest_row(second->width, SIZE_MAX);
  for (std::size_t row = 0; row < first->height(); ++row) {
    for (const std::uint32_t middle : first->row(row)) {
      for (const std::uint32_t column : second->row(middle))
        counts.nonzeros += std::exchange(latest_row[column], row) != row ? 1 : 0;
    }
  }
  return counts;
}

}  // namespace vramfit::models::cusparse
