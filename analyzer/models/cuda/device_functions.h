#pragma once

#include "analyzer/exec/call.h"

namespace vramfit::models {

/// The model of a function that device code calls and does not define.
std::optional<Model> find_device_model(std::string_view symbol, std::string_view signature);

}  // namespace vramfit::models
