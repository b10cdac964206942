#include "analyzer/footprint/tensors.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <ranges>

#include "analyzer/support/input_error.h"
#include "analyzer/support/lists.h"

namespace vramfit {
namespace {

constexpr auto all_tensor_types = std::to_array<TensorType>({{"float32", 6, 4},
                                                             {"float16", 5, 2},
                                                             {"bfloat16", 15, 2},
                                                             {"int64", 4, 8},
                                                             {"int32", 3, 4},
                                                             {"bool", 11, 1},
                                                             {"uint8", 0, 1},
                                                             {"float64", 7, 8},
                                                             {"int8", 1, 1},
                                                             {"int16", 2, 2},
                                                             {"complex64", 9, 8},
                                                             {"complex128", 10, 16},
                                                             {"complex32", 8, 4},
                                                             {"float8_e4m3fn", 24, 1},
                                                             {"float8_e5m2", 23, 1},
                                                             {"float8_e4m3fnuz", 26, 1},
                                                             {"float8_e5m2fnuz", 25, 1},
                                                             {"float8_e8m0fnu", 44, 1},
                                                             {"uint16", 27, 2},
                                                             {"uint32", 28, 4},
                                                             {"uint64", 29, 8}});

constexpr auto type_synonyms =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"float", "float32"},
                                                                  {"half", "float16"},
                                                                  {"double", "float64"},
                                                                  {"long", "int64"},
                                                                  {"int", "int32"},
                                                                  {"short", "int16"}});

constexpr std::uint64_t largest_extent = std::uint64_t{1} << 40;

std::string in_lower_case(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

const TensorType& type_named(std::string_view name) {
  if (name.starts_with("torch.")) name.remove_prefix(std::string_view("torch.").size());
  for (const auto& [synonym, meant] : type_synonyms) name = name == synonym ? meant : name;
  for (const TensorType& type : all_tensor_types) {
    if (type.name == name) return type;
  }
  throw InputError(fmt::format(
      "no type of tensor is named '{}'; known: {}", name,
      fmt::join(mapped(all_tensor_types, [](const TensorType& each) { return each.name; }), ", ")));
}

TensorSpec::Extent parse_extent(const std::string& word) {
  const auto is_letter = [](unsigned char each) { return std::isalnum(each) != 0 || each == '_'; };
  if (!word.empty() && std::ranges::all_of(word, is_letter)) {
    if (std::isdigit(static_cast<unsigned char>(word.front())) == 0) return word;
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error == std::errc() && *end == '\0' && number <= largest_extent) return Integer{number};
  }
  throw InputError(
      fmt::format("an extent is a name, or a whole number up to 2^40, and not '{}'", word));
}

}  // namespace

std::span<const TensorType> tensor_types() { return all_tensor_types; }

TensorSpec parse_tensor(std::string_view text) {
  std::string plain(text);
  std::erase(plain, ' ');
  TensorSpec tensor{.exists = in_lower_case(plain) != "none", .is_given = true};
  if (!tensor.exists) return tensor;
  const std::size_t open = plain.find('[');
  const std::size_t close = plain.find(']', open);
  const std::string rest =
      close != std::string::npos ? in_lower_case(plain.substr(close + 1)) : "?";
  tensor.is_on_host = rest.starts_with("@cpu");
  tensor.needs_gradient = rest.ends_with("@grad");
  if (rest != fmt::format("{}{}",
                          tensor.is_on_host           ? "@cpu"
                          : rest.starts_with("@cuda") ? "@cuda"
                                                      : "",
                          tensor.needs_gradient ? "@grad" : "")) {
    throw InputError(
        fmt::format("a tensor is written as `float16[8,batch]`, with `@cpu` for one on the host, "
                    "or as `none`, and not as '{}'",
                    text));
  }
  tensor.type = &type_named(in_lower_case(plain.substr(0, open)));
  for (const auto word :
       std::views::split(std::string_view(plain).substr(open + 1, close - open - 1), ','))
    tensor.extents.push_back(parse_extent({word.begin(), word.end()}));
  if (tensor.extents.size() > most_tensor_dims)
    throw InputError(fmt::format("a tensor has {} dimensions at most, and '{}' has more",
                                 most_tensor_dims, text));
  return tensor;
}

std::string to_string(const TensorSpec& tensor) {
  if (!tensor.exists) return "none";
  const auto extents = mapped(tensor.extents, [](const TensorSpec::Extent& extent) {
    return std::visit([](const auto& each) { return fmt::format("{}", each); }, extent);
  });
  return fmt::format("{}[{}]{}{}", tensor.type->name, fmt::join(extents, ","),
                     tensor.is_on_host ? "@cpu" : "", tensor.needs_gradient ? "@grad" : "");
}

}  // namespace vramfit
