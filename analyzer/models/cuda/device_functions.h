#pragma once

#include "analyzer/exec/kernels/device_code.h"

namespace vramfit::models {

/// Finds the models of the functions that device code calls and does not define.
ModelLookup device_models(Question question);
DeviceBuiltin find_device_builtin(std::string_view symbol);

}  // namespace vramfit::models
