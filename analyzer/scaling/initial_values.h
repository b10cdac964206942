#pragma once

#include <map>
#include <string>

#include "analyzer/footprint/footprint.h"

namespace vramfit {

/// By name, the values that inputs have where they are not given, as in `argc > 1 ? n : 1024`.
std::map<std::string, Integer> initial_values(const Footprint& footprint);

}  // namespace vramfit
