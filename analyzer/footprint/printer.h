#pragma once

#include <string>

#include "analyzer/footprint/footprint.h"

namespace vramfit {

/// For debugging: one event a line, with nested events indented.
std::string to_string(const Footprint& footprint);

}  // namespace vramfit
