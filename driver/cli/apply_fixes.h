#pragma once

#include <span>

#include "report/result/report.h"

namespace vramfit {

/// Writes the findings' fixes into the sources, and says so on standard error. Throws `InputError`,
/// before any is written if one is stale or read-only.
void apply_fixes(std::span<const Result> results);

}  // namespace vramfit
