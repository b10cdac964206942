// Copies and fills. The contents of CUDA arrays are not tracked.

#include "analyzer/models/cuda/cuda_copies.h"

#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

/// Copies of more rows than this leave unknown bytes.
constexpr Integer most_rows = 256;

bool is_captured(Call& call) {
  return call.symbol().find("Async") != std::string_view::npos && may_be_capturing(call);
}

/// Whether a write happens now, and to memory whose contents are tracked.
bool is_exact(Call& call) { return !is_captured(call) && has_exact_memory(call); }

void write_unknown(Call& call, const Written& written) {
  if (is_captured(call)) defer_write(call, written.start, written.bytes);
  overwrite(call, written.start, written.bytes, gpu_result(call));
  touch_gpu(call);
}

void transfer(Call& call, Value to, Value from, const Expr& bytes) {
  call.check_extent(to, bytes);
  call.check_extent(from, bytes);
  if (!is_exact(call)) return write_unknown(call, {to, bytes});
  if (!to.is_null() && !from.is_null()) call.copy(to, from, bytes);
  touch_gpu(call);
}

void copy(Call& call) { transfer(call, call.arg(0), call.arg(1), call.size(2)); }

void copy_peer(Call& call) { transfer(call, call.arg(0), call.arg(2), call.size(4)); }

void copy_to_symbol(Call& call) {
  transfer(call, call.advance(call.arg(0), call.size(3)), call.arg(1), call.size(2));
}

void copy_from_symbol(Call& call) {
  transfer(call, call.arg(0), call.advance(call.arg(1), call.size(3)), call.size(2));
}

void check_rows(Call& call, Value start, const Expr& pitch, const Expr& width, const Expr& rows) {
  if (width.range().low > 0 && rows.range().low > 0)
    call.check_extent(start, written_rows(start, pitch, width, rows).bytes);
}

void copy_2d(Call& call) {
  const Expr to_pitch = call.size(1);
  const Expr from_pitch = call.size(3);
  const Expr width = call.size(4);
  if (to_pitch == width && from_pitch == width) {
    return transfer(call, call.arg(0), call.arg(2), width * call.size(5));
  }
  check_rows(call, call.arg(0), to_pitch, width, call.size(5));
  check_rows(call, call.arg(2), from_pitch, width, call.size(5));
  const auto rows = call.size(5).constant();
  if (!rows || *rows > most_rows || !is_exact(call)) {
    return write_unknown(call, written_rows(call.arg(0), to_pitch, width, call.size(5)));
  }
  for (Integer row = 0; row < *rows; ++row) {
    call.copy(call.advance(call.arg(0), row * to_pitch),
              call.advance(call.arg(2), row * from_pitch), width);
  }
  touch_gpu(call);
}

template <unsigned count_argument>
void copy_from_array(Call& call) {
  write_unknown(call, {call.arg(0), call.size(count_argument)});
}

void copy_2d_from_array(Call& call) {
  write_unknown(call, written_rows(call.arg(0), call.size(1), call.size(5), call.size(6)));
}

/// `position` points to a `cudaPos` and the `cudaPitchedPtr` after it.
Written written_box(Call& call, Value position, Value extent) {
  const Expr slices = load_size(call, position, 16) + load_size(call, extent, 16) - 1;
  const Expr rows = slices * load_size(call, position, 48) + load_size(call, position, 8) +
                    load_size(call, extent, 8);
  return {load_pointer(call, position, 24), max(rows, 0) * load_size(call, position, 32)};
}

void copy_3d(Call& call) { write_unknown(call, written_by_3d_copy(call, call.arg(0))); }

void copy_3d_peer(Call& call) {
  write_unknown(call, written_box(call, at(call, call.arg(0), 80), at(call, call.arg(0), 144)));
}

/// `target` points to a memory type, which a host and a device address follow.
void driver_write(Call& call, Value target, const Expr& bytes) {
  const Expr type = load_int(call, target);
  when(call, equal(type, 1), [&] { write_unknown(call, {load_pointer(call, target, 8), bytes}); });
  when(call, either(equal(type, 2), equal(type, 4)),
       [&] { write_unknown(call, {load_pointer(call, target, 16), bytes}); });
  touch_gpu(call);
}

void driver_copy_2d(Call& call) {
  const auto field = [&](Integer offset) { return load_size(call, call.arg(0), offset); };
  const Expr rows_before_last = max(field(64) + field(120) - 1, 0);
  driver_write(call, at(call, call.arg(0), 72),
               rows_before_last * field(104) + field(56) + field(112));
}

void driver_copy_3d(Call& call) {
  const auto field = [&](Integer offset) { return load_size(call, call.arg(0), offset); };
  const Expr rows_before_last =
      max((field(104) + field(192) - 1) * field(168) + field(96) + field(184) - 1, 0);
  driver_write(call, at(call, call.arg(0), 120),
               rows_before_last * field(160) + field(88) + field(176));
}

void set_bytes(Call& call, Value to, const Expr& byte, const Expr& bytes) {
  call.check_extent(to, bytes);
  const auto known = byte.constant();
  if (!known || !is_exact(call)) return write_unknown(call, {to, bytes});
  if (!to.is_null()) call.fill(to, Value::known(static_cast<std::uint8_t>(*known)), bytes);
  touch_gpu(call);
}

void set(Call& call) { set_bytes(call, call.arg(0), call.size(1), call.size(2)); }

template <int element_bytes>
void set_wide(Call& call) {
  const Expr bytes = element_bytes * call.size(2);
  if (call.arg(1).is_null()) return set_bytes(call, call.arg(0), 0, bytes);
  call.check_extent(call.arg(0), bytes);
  write_unknown(call, {call.arg(0), bytes});
}

template <int element_bytes>
void set_2d(Call& call) {
  check_rows(call, call.arg(0), call.size(1), element_bytes * call.size(3), call.size(4));
  write_unknown(
      call, written_rows(call.arg(0), call.size(1), element_bytes * call.size(3), call.size(4)));
}

void set_3d(Call& call) {
  const Value pitched = call.arg(0);
  write_unknown(call, {load_pointer(call, pitched), load_size(call, pitched, 8) *
                                                        load_size(call, pitched, 24) *
                                                        load_size(call, call.arg(2), 16)});
}

template <int bytes>
void write_value(Call& call) {
  if (may_be_capturing(call)) defer_write(call, call.arg(1), bytes);
  write_unknown(call, {call.arg(1), bytes});
}

constexpr Row rows[] = {
    {"cudaMemcpy|cudaMemcpyAsync|cuMemcpy|cuMemcpyAsync|cuMemcpyHtoD|cuMemcpyHtoDAsync|"
     "cuMemcpyDtoH|cuMemcpyDtoHAsync|cuMemcpyDtoD|cuMemcpyDtoDAsync",
     3, copy},
    {"cudaMemcpyPeer|cudaMemcpyPeerAsync|cuMemcpyPeer|cuMemcpyPeerAsync", 5, copy_peer},
    {"cudaMemcpyToSymbol|cudaMemcpyToSymbolAsync", 4, copy_to_symbol},
    {"cudaMemcpyFromSymbol|cudaMemcpyFromSymbolAsync", 4, copy_from_symbol},
    {"cudaMemcpy2D|cudaMemcpy2DAsync", 6, copy_2d},
    {"cudaMemcpyFromArray|cudaMemcpyFromArrayAsync", 5, copy_from_array<4>},
    {"cuMemcpyAtoH|cuMemcpyAtoHAsync|cuMemcpyAtoD", 4, copy_from_array<3>},
    {"cudaMemcpy2DFromArray|cudaMemcpy2DFromArrayAsync", 7, copy_2d_from_array},
    {"cudaMemcpy3D|cudaMemcpy3DAsync", 1, copy_3d},
    {"cudaMemcpy3DPeer|cudaMemcpy3DPeerAsync", 1, copy_3d_peer},
    {"cuMemcpy2D|cuMemcpy2DAsync|cuMemcpy2DUnaligned", 1, driver_copy_2d},
    {"cuMemcpy3D|cuMemcpy3DAsync|cuMemcpy3DPeer|cuMemcpy3DPeerAsync", 1, driver_copy_3d},
    {"cudaMemcpyToArray|cudaMemcpyToArrayAsync|cudaMemcpy2DToArray|cudaMemcpy2DToArrayAsync|"
     "cudaMemcpyArrayToArray|cudaMemcpy2DArrayToArray|cuMemcpyHtoA|cuMemcpyHtoAAsync|cuMemcpyDtoA|"
     "cuMemcpyAtoA",
     0, touch_gpu},
    {"cudaMemset|cudaMemsetAsync|cuMemsetD8|cuMemsetD8Async", 3, set},
    {"cuMemsetD16|cuMemsetD16Async", 3, set_wide<2>},
    {"cuMemsetD32|cuMemsetD32Async", 3, set_wide<4>},
    {"cudaMemset2D|cudaMemset2DAsync|cuMemsetD2D8|cuMemsetD2D8Async", 5, set_2d<1>},
    {"cuMemsetD2D16|cuMemsetD2D16Async", 5, set_2d<2>},
    {"cuMemsetD2D32|cuMemsetD2D32Async", 5, set_2d<4>},
    {"cudaMemset3D|cudaMemset3DAsync", 3, set_3d},
    {"cuStreamWriteValue32", 2, write_value<4>},
    {"cuStreamWriteValue64", 2, write_value<8>},
};

}  // namespace

bool has_exact_memory(Call& call) {
  return call.load(call.variable("addresses reserved"), 4).is_null();
}

Written written_rows(Value start, const Expr& pitch, const Expr& width, const Expr& rows) {
  return {start, max(rows - 1, 0) * pitch + width};
}

Written written_by_3d_copy(Call& call, Value parameters) {
  return written_box(call, at(call, parameters, 72), at(call, parameters, 128));
}

Table cuda_copy_models() { return rows; }

}  // namespace vramfit::models
