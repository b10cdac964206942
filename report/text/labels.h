#pragma once

#include <string_view>

#include "report/result/report.h"

namespace vramfit {

/// The program's name, and its scenario's where that says more: `solver (large)`.
std::string title_of(const std::string& program, const std::string& scenario);
std::string_view to_string(Space space);
std::string_view to_string(Overhead::Kind kind);
std::string_view to_string(SuppressedFinding::By by);
std::string_view to_string(Confirmation confirmation);
std::string_view to_string(LargestFit::Limit limit);
std::string_view to_string(Verification::Method method);
/// " (3 allocations)", and nothing for one.
std::string count_text(const Buffer& buffer);
std::string overhead_text(Overhead::Kind kind, const DeviceProfile& device);
/// "exceeds a10g".
std::string verdict_text(const Result& result);

}  // namespace vramfit
