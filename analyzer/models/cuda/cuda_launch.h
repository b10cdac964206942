#pragma once

#include "analyzer/exec/call.h"

namespace vramfit::models {

/// What a multiprocessor holds of a kernel that needs no registers and no static shared memory.
Expr most_resident_blocks(Call& call, const Expr& threads, const Expr& shared_bytes);

/// Takes what the most demanding of the program's kernels could need.
void reserve_for_any_kernel(Call& call);

// Whole models.

/// `cudaLaunchKernel`, which `<<<...>>>` comes to.
void launch_kernel(Call& call);
void launch_configured_kernel(Call& call);
/// A launch of a kernel that could be any of the program's.
void launch_any_kernel(Call& call);
void set_kernel_attribute(Call& call);

}  // namespace vramfit::models
