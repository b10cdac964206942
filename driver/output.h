#pragma once

#include <string_view>

#include "driver/options.h"

namespace vramfit {

/// A file is replaced whole or not at all. Throws `InputError`.
void write_output(std::string_view text, const OutputOptions& output);
bool wants_colour(const OutputOptions& output);

}  // namespace vramfit
