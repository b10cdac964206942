#pragma once

#include <string_view>

#include "report/report.h"

namespace vramfit {

std::string_view to_string(Space space);
std::string_view to_string(Overhead::Kind kind);
std::string_view to_string(SuppressedFinding::By by);

}  // namespace vramfit
