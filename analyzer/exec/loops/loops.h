#pragma once

// A loop runs iteration by iteration for as long as `LoopPolicy` allows, and the rest is
// summarised. A summary guesses the state at the start of iteration `k`, runs one iteration from
// it, and widens the guess until that iteration proves it. Solving the loop's test for `k` gives
// the trip count.
//
//   for (long i = 0; i < n; ++i) { bytes += 8; sum += data[i]; }
//
// has the invariant `i = k` and `bytes = 8*k`, with `sum` unknown. Its test first fails at `k = n`,
// so `bytes` is `8*n` after it.

#include "analyzer/exec/interpreter/activation.h"

namespace vramfit {

/// Runs the loop at `header` iteration by iteration while that is cheap, then summarises the
/// iterations that are left. The paths that leave it arrive in `activation`.
void run_loop(Machine& machine, Activation& activation, BlockIndex header, Path path);

/// Finds the paths that leave the loop after any number of iterations from `path`, and adds them to
/// `exits`. Returns how many iterations there are, if that is known.
std::optional<Expr> summarise_loop(Machine& machine, Activation& activation, BlockIndex header,
                                   Path path, CauseId cause, Arrivals& exits);

}  // namespace vramfit
