#pragma once

#include <string_view>

namespace vramfit {

/// Whether an input's origin, or a cause, is a file that `--read-inputs` could supply: not standard
/// input, nor one that the program itself writes.
inline bool is_readable_file(std::string_view origin) {
  return origin.starts_with("the ") &&
         (origin.ends_with(" of a file") ||
          (origin.ends_with('`') && origin.find(" of `") != std::string_view::npos &&
           !origin.starts_with("the result of")));
}

}  // namespace vramfit
