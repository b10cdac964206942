// Fills in the record behind a tensor of the caller's: see ../../frontend/torch/torch_handle.inc.
#include <fmt/format.h>

#include "analyzer/exec/entry/caller_objects.h"
#include "analyzer/exec/interpreter/machine.h"

namespace vramfit {
namespace {

using Facet = origins::Caller::Facet;

constexpr Integer longest_extent = Integer{1} << 40;
constexpr Range tensor_byte_range{0, Integer{1} << 62};

}  // namespace

Expr CallerObjects::facet(Place place, Facet facet, const std::string& name, Range range) {
  const auto [entry, is_new] = facets_.try_emplace(fmt::format("{} {}", place.holder.call, name));
  if (!is_new) return entry->second;
  place.origin.facet = facet;
  place.origin.tensor = place.path;
  place.origin.path = place.path = name;
  return entry->second = symbol(place, range, facet != Facet::Extent);
}

Expr CallerObjects::extent(const Place& tensor, const TensorSpec::Extent& extent) {
  if (const auto* number = std::get_if<Integer>(&extent)) return *number;
  return facet(tensor, Facet::Extent, std::get<std::string>(extent),
               {machine_.request.choices.probes_tensors ? 1 : 0, longest_extent});
}

void CallerObjects::write_tensor(Object& object, const Place& place, const Shape& shape) {
  Values& values = machine_.values;
  const auto offset_of = [&](std::string_view member) {
    return std::ranges::find(shape.members, member, &Shape::Member::name)->offset;
  };
  const auto put = [&](std::string_view member, const Expr& value, std::uint64_t index = 0) {
    object.write(offset_of(member) + 8 * index, 8, values.integer(value, 64), values);
  };
  const auto open = [&](Facet kind, std::string_view method, Integer most) {
    return facet(place, kind, fmt::format("{}.{}()", place.path, method), {0, most});
  };
  const InputChoices& choices = machine_.request.choices;
  const auto found = choices.tensors.find(place.path);
  const bool has_shape = found != choices.tensors.end();
  TensorSpec tensor = has_shape ? found->second : TensorSpec();
  const bool has_kind = has_shape && (tensor.is_given || !choices.probes_tensors);
  for (unsigned dim = 0; !has_shape && dim < most_tensor_dims; ++dim)
    tensor.extents.emplace_back(fmt::format("{}.size({})", place.path, dim));

  object.fill({0, shape.bytes}, Value::known(0), values);
  put("is_defined", tensor.exists ? 1 : 0);
  put("requires_grad", tensor.needs_gradient ? 1 : 0);
  put("rank", has_shape ? std::ssize(tensor.extents) : open(Facet::Rank, "dim", most_tensor_dims));
  put("is_on_gpu", has_shape ? Expr(tensor.is_on_host ? 0 : 1) : open(Facet::Device, "is_cuda", 1));
  const Integer last_code = std::ranges::max(tensor_types(), {}, &TensorType::code).code;
  put("type", has_kind ? tensor.type->code : open(Facet::Type, "scalar_type", last_code));
  put("is_regular", has_kind || !has_shape ? 1 : open(Facet::Layout, "is_contiguous", 1));
  Expr bytes = tensor.exists ? tensor.type->bytes : 0;
  for (std::size_t dim = 0; dim < tensor.extents.size(); ++dim) {
    const Expr size = extent(place, tensor.extents[dim]);
    put("sizes", size, dim);
    if (has_shape) bytes = bytes * size;
  }
  // The storage starts with its data and its size.
  Place data = place;
  data.path += ".data_ptr()";
  object.write(offset_of("callers"), 8, reference(data, ""), values);
  put("callers", has_shape ? within(bytes, tensor_byte_range) : 0, 1);
}

std::vector<Expr> CallerObjects::tensor_bytes() {
  std::vector<Expr> sizes;
  for (const auto& [path, tensor] : machine_.request.choices.tensors) {
    if (!tensor.exists || tensor.is_on_host) continue;
    const Place place{.origin = {.name = path.substr(0, path.find_first_of(".["))}, .path = path};
    Expr bytes = tensor.type->bytes;
    for (const TensorSpec::Extent& each : tensor.extents) bytes = bytes * extent(place, each);
    sizes.push_back(within(bytes, tensor_byte_range));
  }
  return sizes;
}

}  // namespace vramfit
