#pragma once

// Rewrites a program so that a call shows a size which it would otherwise hide. What then runs is
// no longer the program: its sizes may be compared, but it proves no fault and bounds nothing.

#include <functional>

#include "analyzer/program/program.h"

namespace vramfit {

/// In each function with a call at a wanted place, a branch of which only one arm leads to such a
/// call always takes that arm.
void steer_to(Program& program, const std::function<bool(const Location&)>& is_wanted);

/// Divides as if nothing were negative, which makes a formula a third as large.
void assume_positive_quotients(Program& program);

}  // namespace vramfit
