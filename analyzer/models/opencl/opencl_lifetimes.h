#pragma once

#include "analyzer/models/opencl/opencl_objects.h"

// Contexts and queues take memory on their GPUs. A context keeps it until it has been released, and
// so has every queue, buffer, program, kernel, sampler and event that was made from it.
namespace vramfit::models::opencl {

/// With one reference, and no devices yet.
Record new_context(Call& call);
/// Takes what `context` needs on one of its GPUs.
void open_context(Call& call, const Record& context, unsigned gpu);
/// Has one reference, and holds one of `context`.
Record new_in_context(Call& call, Value context, Integer items = 0);
void open_queue(Call& call, const Record& queue);

enum class Reservation : std::uint8_t { Stacks, Printf };
/// Raises what `context` sets aside for one purpose, if it could be less than `most`. `bytes` then
/// gives the new amount. Without it, that is anything up to `most`.
void reserve_in_context(Call& call, Value context, unsigned gpu, Reservation purpose, Integer most,
                        const std::function<Expr()>& bytes);

void retain_object(Call& call, Value handle);
void release_context(Call& call, Value handle);
void release_queue(Call& call, Value handle);
/// Of a program or a sampler.
void release_in_context(Call& call, Value handle);
void release_kernel(Call& call, Value handle);

}  // namespace vramfit::models::opencl
