#pragma once

#include <cstdint>

#include "analyzer/models/support.h"

// What the models of OpenCL have in common. There is one platform, with the target's GPUs.
namespace vramfit::models::opencl {

enum class Error : std::int8_t {
  None = 0,
  DeviceNotFound = -1,
  InvalidBufferSize = -61,
};

inline constexpr Integer buffer_type = 0x10F0;
inline constexpr Integer use_host_pointer = 1 << 3;

/// The words of a `Record`. Each kind of object uses those that it needs.
enum class Field : std::uint8_t {
  IsMemory,  ///< `memory_tag` in a buffer or an image.
  Context,
  Device,
  Program,
  Name,
  Source,  ///< Of a program, with what building it gave: see opencl_programs.h.
  Build,
  Count,  ///< Of a context's devices, or of a kernel's arguments.
  References,
  Type,
  Flags,
  Bytes,
  Padding,  ///< The most that the layout of an image adds.
  Parent,   ///< The buffer that owns the memory of a sub-buffer or of an image.
  Origin,   ///< Within the parent.
  HostPointer,
  PinnedBlock,
  Site,      ///< Of the creation, where the GPU is only decided by the first command.
  Callback,  ///< With its data, the latest that runs at the release.
  CallbackData,
  Format,
  ElementBytes,
  Width,
  Height,
  Depth,
  Layers,
  List,  ///< Starts a context's devices, a kernel's arguments, or a buffer's memory on each GPU.
};

inline constexpr std::uint64_t memory_tag = 0x6D65'6D5F'6C63;

/// What a handle points to. It lies in the program's memory, so that it forks and merges.
class Record {
 public:
  Record(Call& call, Value handle) : call_(call), handle_(handle) {}
  /// All zero, with room for `items` words of the list.
  static Record create(Call& call, Integer items = 0);

  [[nodiscard]] Value handle() const { return handle_; }
  [[nodiscard]] Value address(Field field) const;
  [[nodiscard]] Value item(const Expr& index) const;
  [[nodiscard]] Value get(Field field) const { return call_.load(address(field), 8); }
  [[nodiscard]] Expr number(Field field) const { return load_size(call_, address(field)); }
  [[nodiscard]] Record record(Field field) const { return {call_, get(field)}; }
  void set(Field field, Value value) const { call_.store(address(field), value, 8); }
  void set(Field field, const Expr& value) const { call_.store_integer(address(field), value, 8); }

 private:
  Call& call_;
  Value handle_;
};

Value platform(Call& call);
Value device_handle(Call& call, unsigned gpu);
Expr gpu_of_device(Call& call, Value device);
/// Ends a call that gives an object, and whose last argument is where its error code goes.
void give_object(Call& call, Value object, Error error = Error::None);
/// Ends a command. Stores an event through `wanted`, unless that is null, and succeeds.
void give_event(Call& call, Value wanted);

/// Not zero once the program has asked how large a buffer may be.
Value asked_largest_buffer(Call& call);

/// The start of a buffer or an image, as a command sees it.
struct Place {
  Value allocation;  ///< In the memory of the queue's GPU.
  Value contents;    ///< Where its bytes are kept: there, or in host memory that it mirrors.
};
/// Brings `memory` to the queue's GPU, if it is not there yet.
Place place_of(Call& call, Value memory, Value queue);
/// The same for a handle that is not known, which may be any that waits for its GPU.
void place_any(Call& call, Value queue);

}  // namespace vramfit::models::opencl
