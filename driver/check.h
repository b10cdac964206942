#pragma once

#include "driver/options.h"

namespace vramfit {

/// Writes the report, and returns whether the program passed. Throws `InputError`.
bool run_check(const CheckCommand& command);

}  // namespace vramfit
