#pragma once

#include <cstdint>

#include "analyzer/models/support.h"

// A context's handle points to what the models know of it. The first that is active on a GPU is
// part of the device's profile; each further one is an allocation.
namespace vramfit::models {

/// What a context keeps until it ends.
enum class GpuState : std::uint8_t { Limits, Reservations, Launches, Blas };
/// 256 bytes of the context that the thread uses on that GPU.
Value gpu_variable(Call& call, GpuState state, unsigned gpu);

Value primary_context_of(Call& call, unsigned gpu);
Value new_context(Call& call, unsigned gpu);
/// Whether the program may have made one.
bool has_own_contexts(Call& call);
Expr is_active(Call& call, Value context);
void use_primary_context(Call& call, const Expr& gpu);
/// Releases all that it owns.
void end_context(Call& call, Value context);

/// The innermost one that the thread has pushed, or null.
Value current_context(Call& call);
/// `primary_context` where it has pushed none.
Expr current_context_id(Call& call);
void push_context(Call& call, Value context);
void pop_context(Call& call);

}  // namespace vramfit::models
