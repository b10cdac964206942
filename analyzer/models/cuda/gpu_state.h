#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "analyzer/models/support.h"

namespace vramfit::models {

/// Error codes, which are equal in the runtime and the driver API.
enum class Status : std::uint16_t { InvalidValue = 1, InvalidDevice = 101, NotReady = 600 };

/// Gives `status`, which the runtime API also keeps for `cudaGetLastError`.
void fail(Call& call, Status status);
Value last_error(Call& call);

/// The thread's choice of GPU: its ordinal, then at offset 8 its stack of driver contexts.
Value thread_gpu(Call& call);
Expr current_gpu(Call& call);
/// Empty where `gpu` could be one of several.
std::optional<unsigned> ordinal(const Call& call, const Expr& gpu);
/// Runs `action` for the GPU that `gpu` stands for: for each in its own arm, where it is not known.
void on_gpu(Call& call, const Expr& gpu, const std::function<void(unsigned)>& action);
/// Runs `action` and succeeds where the target has such a GPU, and fails elsewhere.
void if_gpu_exists(Call& call, const Expr& gpu, const std::function<void()>& action);

/// What a GPU keeps until it is reset.
enum class GpuState : std::uint8_t {
  InUse,
  Contexts,
  CurrentPool,
  Limits,
  Reservations,
  Launches,
  Blas
};
Value gpu_variable(Call& call, GpuState state, unsigned gpu);
/// Records that the GPU has a context.
void use_gpu(Call& call, const Expr& gpu);
void reset_gpu(Call& call, const Expr& gpu);
/// Records a point at which memory pools shrink.
void synchronize(Call& call);
void note_pool_use(Call& call);

/// A field of `cudaDeviceProp`; unknown, and the same each time, where the target does not say.
Expr property(Call& call, std::string_view name);

/// A new opaque handle that remembers the current GPU.
Value new_handle(Call& call);
Expr gpu_of_stream(Call& call, Value stream);
/// Memory that a library or the driver takes for itself on the current GPU.
Value allocate_for_library(Call& call, const Expr& bytes, const CallShape& shape = {});
CauseId gpu_result(Call& call);

/// Whether a stream may be recording into a graph, so that work is put off and may be repeated.
bool may_be_capturing(Call& call);
/// Notes memory that each later launch of a graph may write.
void defer_write(Call& call, Value pointer, const Expr& bytes);
/// Notes a host function that each later launch of a graph may call.
void defer_call(Call& call, Value function, Value argument);
void run_deferred(Call& call);

// Whole models.

/// Needs a context, and has no other effect.
void touch_gpu(Call& call);
/// Stores a new handle through its first argument.
void create_handle(Call& call);
/// Writes what the analysis does not know through its writable arguments.
void query(Call& call);

}  // namespace vramfit::models
