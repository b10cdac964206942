#pragma once

#include <string_view>

namespace vramfit {

/// Whether an input's origin, or a cause, is a file that `--read-inputs` could supply: not standard
/// input, nor one that the program itself writes.
bool is_readable_file(std::string_view origin);

}  // namespace vramfit
