#pragma once

#include <llvm/IR/Module.h>

#include <memory>

#include "analyzer/frontend/fortran/unit.h"

namespace vramfit::fortran {

/// Gives the IR that Flang made of `unit.host_text` all that Clang's has for the executor: source
/// locations, names, statics, and a launch stub for each kernel.
void finish_host_code(llvm::Module& module, const Unit& unit, bool is_users);

/// Functions that need what the unit's device code needs, and compute nothing.
std::unique_ptr<llvm::Module> outline_device_code(const llvm::Module& host, const Unit& unit);

}  // namespace vramfit::fortran
