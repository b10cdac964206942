#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <span>

#include "analyzer/frontend/fortran/hlfir.h"
#include "analyzer/frontend/fortran/unit.h"

namespace vramfit::fortran {

/// Adds to `function` what the operations of its body need.
void survey_device_code(std::span<const Operation> body,
                        llvm::function_ref<Location(const Operation&)> locate,
                        DeviceFunction& function);

}  // namespace vramfit::fortran
