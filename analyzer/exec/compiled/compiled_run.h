#pragma once

// A long loop on known values is compiled to machine code. That code is made from the executor's
// own `Code`, and never from the user's module: it reaches memory only through checked tables,
// calls nothing but the executor, and counts its work. It runs whole iterations. One that meets
// anything else, such as an unknown value, a `malloc` or the loop's exit, is undone and left to the
// interpreter, so all that passes between the two is memory and the loop's own variables.
//
//   for (long i = 0; i < n; ++i) keys[i] = rand() % 100;
//
// is interpreted for its first 50,000 or so iterations and for its last test, and compiled between.

#include "analyzer/exec/interpreter/activation.h"

namespace vramfit {

/// Some iterations in a row that compiled code has run.
struct CompiledStretch {
  std::uint64_t iterations = 0;
  bool has_paid = false;   ///< It was quicker than the interpreter would have been.
  bool may_go_on = false;  ///< And nothing is known to be in the way of another.
};

/// Takes `path`, which is at `header`, round the loop for about `steps`.
CompiledStretch run_compiled(Machine& machine, const Activation& activation, BlockIndex header,
                             Path& path, std::uint64_t steps);

}  // namespace vramfit
