#pragma once

#include "analyzer/models/opencl/opencl_objects.h"

// The text of a program is compiled when it is built, for what its kernels hold themselves. Where
// the text or the options are not known, a launch may take any amount.
namespace vramfit::models::opencl {

/// From the arguments of `clCreateProgramWithSource`.
void keep_source(Call& call, const Record& program);
void build(Call& call, const Record& program, Value options);
/// Takes the stacks that a launch of `kernel` needs. Returns the most that its own `__local`
/// variables take.
Integer reserve_for_launch(Call& call, const Record& queue, const Record& kernel);

}  // namespace vramfit::models::opencl
