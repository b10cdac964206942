#pragma once

#include "analyzer/program/program.h"

namespace vramfit {

/// Empty where the instruction has no line.
Location place_of(const llvm::Instruction& instruction);

}  // namespace vramfit
