#pragma once

#include "analyzer/exec/interpreter/calls.h"

namespace vramfit {

/// The function of the user's that `name` is the symbol, the name or the signature of.
/// Throws `InputError` where there is none, or more than one.
Value find_entry(Image& image, const std::string& name);
/// Names for `find_entry`: the user's externally visible functions that may take GPU memory.
std::vector<std::string> allocating_functions(Image& image);

/// Arguments for `entry` that stand for those of any caller. Integers become inputs.
std::vector<Value> entry_arguments(Machine& machine, State& state, Function& entry);
/// Gives up the initial values of the variables that an earlier call could have changed.
void forget_library_state(Machine& machine, State& state);

}  // namespace vramfit
