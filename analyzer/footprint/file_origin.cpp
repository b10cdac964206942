#include "analyzer/footprint/file_origin.h"

namespace vramfit {

bool is_readable_file(std::string_view origin) {
  return origin.starts_with("the ") &&
         (origin.ends_with(" of a file") ||
          (origin.ends_with('`') && origin.find(" of `") != std::string_view::npos &&
           !origin.starts_with("the result of")));
}

}  // namespace vramfit
