#pragma once

#include <filesystem>
#include <optional>

namespace vramfit {

/// The folder that holds `cuda_runtime.h`: under `given`, or else wherever the environment and the
/// usual layouts put it. Throws `InputError`, which says how to get the headers.
std::filesystem::path find_cuda_headers(const std::optional<std::filesystem::path>& given);

}  // namespace vramfit
