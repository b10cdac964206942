#pragma once

// A process often reports to another through a pipe what it has found, such as the number of GPUs.
// So the first read from a pipe gets what was first written to it. All else in it is unknown.

#include "analyzer/exec/call.h"

namespace vramfit::models {

/// For `pipe`.
void make_pipe(Call& call);
/// For `write`.
void write_to_pipe(Call& call);
/// For `read`. Returns whether it has answered the call.
bool read_from_pipe(Call& call);
/// The paths of the call are those of a process that has just started.
void note_new_process(Call& call);

}  // namespace vramfit::models
