#pragma once

#include "analyzer/exec/memory/state.h"
#include "analyzer/exec/trial.h"

namespace llvm {
class GlobalVariable;
}

namespace vramfit {

class Machine;

/// Arguments that stand for those of any caller. `index` tells apart the calls of a trial.
/// `subject`, if there is one yet, is passed where `call` says.
std::vector<Value> entry_arguments(Machine& machine, State& state, const TrialCall& call,
                                   unsigned index, std::optional<Value> subject);
/// Gives up the initial values of the variables that an earlier call could have changed.
void forget_library_state(Machine& machine, State& state, std::span<const TrialCall> calls);
/// As a place, the start of a variable of the user's.
HeldAt holder_of(const llvm::GlobalVariable& variable);

/// Where the handles of tensors lie that the caller lets go of after the call: in what it passed by
/// value and, if it is Python, by reference.
std::vector<Value> dropped_tensors(Machine& machine, State& state, const llvm::Function& function,
                                   std::span<const Value> arguments);

}  // namespace vramfit
