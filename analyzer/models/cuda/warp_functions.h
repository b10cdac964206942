#pragma once

#include "analyzer/exec/kernels/device_code.h"

namespace vramfit::models {

/// A shuffle, a vote or a reduction across a warp. Empty for any other function.
std::optional<DeviceBuiltin> find_warp_function(std::string_view symbol);

}  // namespace vramfit::models
