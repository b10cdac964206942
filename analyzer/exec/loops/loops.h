#pragma once

#include "analyzer/exec/interpreter/activation.h"

namespace vramfit {

/// Runs the loop at `header` turn by turn while that is cheap, then summarises the turns that are
/// left. The paths that leave it arrive in `activation`.
void run_loop(Machine& machine, Activation& activation, BlockIndex header, Path path);

/// Finds the paths that leave the loop after any number of turns from `path`, and adds them to
/// `exits`. Returns how many turns there are, if that is known.
std::optional<Expr> summarise_loop(Machine& machine, Activation& activation, BlockIndex header,
                                   Path path, CauseId cause, Arrivals& exits);

}  // namespace vramfit
