// CUDA arrays, and the texture and surface objects over them.

#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

constexpr Integer layered_or_cubemap = 0x01 | 0x04;
constexpr Integer sparse_or_deferred = 0x40 | 0x80;
constexpr unsigned most_levels = 32;
constexpr Integer tile_width = 64;
constexpr Integer least_tile_rows = 8;
constexpr Integer most_tile_rows = 128;
constexpr Integer most_tile_depth = 16;

struct ArrayShape {
  Expr element_bytes;
  Expr width;
  Expr height;
  Expr depth;
  Expr flags;
  Expr levels = 1;
};

/// The sum of `bytes_of(width, height, depth)` over the levels. Each halves every extent but a
/// count of layers, until all are 1.
template <class Bytes>
Expr over_levels(const ArrayShape& shape, const Bytes& bytes_of) {
  const Expr layered = has_flag(shape.flags, layered_or_cubemap);
  const Expr longest = max(max(shape.width, shape.height), select(layered, 0, shape.depth));
  Expr bytes = bytes_of(shape.width, max(shape.height, 1), max(shape.depth, 1));
  for (unsigned level = 1; level < most_levels; ++level) {
    const Integer scale = Integer{1} << level;
    const Expr exists = both(less(level, shape.levels), less(scale - 1, longest));
    if (exists == Expr(0)) break;
    const auto shrunk = [&](const Expr& extent) { return max(floor_div(extent, scale), 1); };
    const Expr depth = select(layered, max(shape.depth, 1), shrunk(shape.depth));
    bytes = bytes + select(exists, bytes_of(shrunk(shape.width), shrunk(shape.height), depth), 0);
  }
  return bytes;
}

/// The driver lays an array out in tiles, whose sides are powers of two, as measured on an H100.
Expr tiled_bytes(const ArrayShape& shape) {
  const auto in_tiles = [](const Expr& extent, Integer least, Integer most) {
    return min(round_up(extent, most), max(2 * extent, least));
  };
  const Expr is_volume =
      both(negate(has_flag(shape.flags, layered_or_cubemap)), less(1, shape.depth));
  const Expr levels =
      over_levels(shape, [&](const Expr& width, const Expr& height, const Expr& depth) {
        return round_up(width * shape.element_bytes, tile_width) *
               select(is_volume,
                      round_up(height, least_tile_rows) * in_tiles(depth, 1, most_tile_depth),
                      in_tiles(height, least_tile_rows, most_tile_rows) * depth);
      });
  // Each layer of a mipmap starts a tile.
  const Expr layers =
      select(both(less(1, shape.levels), negate(is_volume)), max(shape.depth, 1), 0);
  return levels + layers * tile_width * most_tile_rows;
}

void allocate_array(Call& call, Family family, const ArrayShape& shape, const CallShape& roles) {
  const Expr is_backed = negate(has_flag(shape.flags, sparse_or_deferred));
  const Expr elements =
      over_levels(shape, [](const Expr& width, const Expr& height, const Expr& depth) {
        return width * height * depth;
      });
  Allocation request =
      request_for(call, Space::Array, family, select(is_backed, shape.element_bytes * elements, 0));
  request.leeway = select(is_backed, max(tiled_bytes(shape) - request.bytes, 0), 0);
  touch_gpu(call);
  answer_request(call, request, roles, [&] { return call.gpu().allocate(request, roles); });
}

Expr channel_bytes(Call& call, Value descriptor) {
  Expr bits;
  for (const Integer offset : {0, 4, 8, 12}) bits = bits + load_int(call, descriptor, offset);
  // Kinds past the three plain ones are compressed or planar, and take at most as much.
  const Expr plain = less(load_int(call, descriptor, 16), 3);
  Expr bytes = ceil_div(max(bits, 0), 8);
  if (plain == Expr(1)) return bytes;
  return select(plain, bytes, min(bytes, call.unknown(approximation(call), {0, 16})));
}

void runtime_array(Call& call) {
  allocate_array(call, Family::Array,
                 {channel_bytes(call, call.arg(1)), call.size(2), call.size(3), 0, call.size(4)},
                 {0, {2, 3}});
}

template <bool mipmapped>
void runtime_array_3d(Call& call) {
  const Value extent = call.arg(2);
  allocate_array(call, mipmapped ? Family::Mipmap : Family::Array,
                 {channel_bytes(call, call.arg(1)), load_size(call, extent),
                  load_size(call, extent, 8), load_size(call, extent, 16),
                  call.size(mipmapped ? 4 : 3), mipmapped ? call.size(3) : Expr(1)},
                 {0, {2}});
}

/// `format` points to a `CUarray_format` and a count of channels.
Expr format_bytes(Call& call, Value format) {
  Expr channels = load_int(call, format, 4);
  switch (load_int(call, format).constant().value_or(0)) {
    case 0x01:
    case 0x08:
      return channels;
    case 0x02:
    case 0x09:
    case 0x10:
      return 2 * channels;
    case 0x03:
    case 0x0a:
    case 0x20:
      return 4 * channels;
    default:
      return call.unknown(approximation(call), {0, 16});
  }
}

void driver_array(Call& call) {
  const Value descriptor = call.arg(1);
  allocate_array(call, Family::Array,
                 {format_bytes(call, at(call, descriptor, 16)), load_size(call, descriptor),
                  load_size(call, descriptor, 8), 0, 0},
                 {0, {}});
}

template <bool mipmapped>
void driver_array_3d(Call& call) {
  const Value descriptor = call.arg(1);
  allocate_array(call, mipmapped ? Family::Mipmap : Family::Array,
                 {format_bytes(call, at(call, descriptor, 24)), load_size(call, descriptor),
                  load_size(call, descriptor, 8), load_size(call, descriptor, 16),
                  load_int(call, descriptor, 32), mipmapped ? call.size(2) : Expr(1)},
                 {0, {}});
}

void get_part(Call& call) {
  call.store(call.arg(0), call.arg(1), 8);
  succeed(call);
}

// The array or the buffer can be asked for again, so it is not lost while the texture is there.
void create_texture(Call& call) {
  const Value texture = allocate_object(call, Family::Texture, 0, 0);
  call.store(at(call, texture, 8), load_pointer(call, call.arg(1), 8), 8);
  call.store(call.arg(0), texture, 8);
  touch_gpu(call);
}

void destroy_texture(Call& call) {
  if (!call.arg(0).is_known()) call.release(call.arg(0), Family::Texture);
  succeed(call);
}

void create_channel_descriptor(Call& call) {
  for (unsigned field = 0; field < 5; ++field) {
    call.store(at(call, call.arg(0), 4 * field), call.arg(field + 1), 4);
  }
}

constexpr Row rows[] = {
    {"cudaMallocArray", 5, runtime_array, Trait::Allocates},
    {"cudaMalloc3DArray", 4, runtime_array_3d<false>, Trait::Allocates},
    {"cudaMallocMipmappedArray", 5, runtime_array_3d<true>, Trait::Allocates},
    {"cuArrayCreate", 2, driver_array, Trait::Allocates},
    {"cuArray3DCreate", 2, driver_array_3d<false>, Trait::Allocates},
    {"cuMipmappedArrayCreate", 3, driver_array_3d<true>, Trait::Allocates},
    {"cudaGetMipmappedArrayLevel|cuMipmappedArrayGetLevel|cudaArrayGetPlane|cuArrayGetPlane", 2,
     get_part},
    {"cudaCreateChannelDesc", 6, create_channel_descriptor},
    {"cudaCreateTextureObject|cudaCreateSurfaceObject|cuTexObjectCreate|cuSurfObjectCreate", 2,
     create_texture, Trait::Allocates},
    {"cudaDestroyTextureObject|cudaDestroySurfaceObject|cuTexObjectDestroy|cuSurfObjectDestroy", 1,
     destroy_texture},
    {"cudaUnbindTexture|cudaBindTextureToArray|cudaBindSurfaceToArray|cuTexRefSetArray|"
     "cuTexRefSetFormat|cuTexRefSetAddressMode|cuTexRefSetFilterMode|cuTexRefSetFlags|"
     "cuSurfRefSetArray",
     0, succeed},
    {"cudaArrayGetInfo|cudaGetChannelDesc|cuArrayGetDescriptor|cuArray3DGetDescriptor|"
     "cudaArrayGetMemoryRequirements|cuArrayGetMemoryRequirements|cudaGetTextureObject*Desc|"
     "cudaGetSurfaceObjectResourceDesc|cuTexObjectGet*Desc|cuSurfObjectGetResourceDesc|"
     "cudaBindTexture|cudaBindTexture2D|cuTensorMapEncodeTiled|cuTensorMapEncodeIm2col|"
     "cuTensorMapReplaceAddress",
     0, query},
};

}  // namespace

Table cuda_array_models() { return rows; }

}  // namespace vramfit::models
