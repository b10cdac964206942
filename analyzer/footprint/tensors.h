#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "analyzer/expr/expr.h"

namespace vramfit {

/// Of a tensor that a caller passes.
inline constexpr unsigned most_tensor_dims = 8;

struct TensorType {
  std::string_view name;
  Integer code = 0;  ///< PyTorch's.
  Integer bytes = 0;
};

/// The most usual first.
std::span<const TensorType> tensor_types();

/// A contiguous tensor that a caller passes, as in `float16[batch,3,250]@cpu`.
struct TensorSpec {
  using Extent = std::variant<Integer, std::string>;  ///< A number, or the name of an input.

  bool exists = true;
  const TensorType* type = tensor_types().data();
  std::vector<Extent> extents{};
  bool is_on_host = false;
  bool needs_gradient = false;
  bool is_given = false;  ///< By the user. Otherwise it is what the code seems to be meant for.
};

/// By the way to each from a parameter.
using TensorSpecs = std::map<std::string, TensorSpec, std::less<>>;

/// Throws `InputError`.
TensorSpec parse_tensor(std::string_view text);
std::string to_string(const TensorSpec& tensor);

/// What a function shows of the tensors that it is meant for, on any of its paths.
struct TensorHints {
  std::vector<Expr> preferred{};                   ///< Conditions.
  std::vector<std::pair<Expr, Integer>> wanted{};  ///< An input, and one of the values that suit.
  std::vector<std::pair<Expr, std::string>> names{};  ///< An input, and a variable that gets it.
};

}  // namespace vramfit
