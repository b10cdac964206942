#pragma once

// Printers for a debugger or a test. `@g1`, `@s1` and `@h1` are global, stack and heap objects.
// `in1`, `k1` and `u1` are inputs, iteration numbers and unknowns. Printing costs no steps.

#include <string>

#include "analyzer/exec/memory/state.h"

namespace vramfit {

std::string to_string(Value value);
std::string to_string(const Facts& facts);
/// Its size, and each span that has been set.
std::string to_string(const Object& object, Values& values);
/// A line for each object that the path has made or written.
std::string to_string(const Memory& memory, Values& values);
std::string to_string(const State& state, Values& values);

}  // namespace vramfit
