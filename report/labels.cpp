#include "report/labels.h"

#include <array>

namespace vramfit {

std::string_view to_string(Space space) {
  return std::array{"device", "array", "managed", "pinned", "library", "host"}.at(
      static_cast<unsigned>(space));
}

std::string_view to_string(Overhead::Kind kind) {
  return std::array{"context", "statics", "threads", "rounding"}.at(static_cast<unsigned>(kind));
}

std::string_view to_string(SuppressedFinding::By by) {
  return std::array{"comment", "baseline"}.at(static_cast<unsigned>(by));
}

}  // namespace vramfit
