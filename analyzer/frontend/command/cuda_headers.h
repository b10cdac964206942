#pragma once

#include <filesystem>
#include <optional>

#include "analyzer/frontend/command/compiler.h"

namespace vramfit {

/// The folder that holds `cuda_runtime.h`: under `given`, or else wherever the environment and the
/// usual layouts put it. Throws `InputError`, which says how to get the headers.
std::filesystem::path find_cuda_headers(const std::optional<std::filesystem::path>& given);

/// The toolkit of `nvcc`, a path, where its headers are on this machine.
std::optional<std::filesystem::path> toolkit_of_nvcc(const std::filesystem::path& nvcc);

/// The release of these headers. The last number is the build of the nvcc beside them, if any.
Version toolkit_version(const std::filesystem::path& headers);

}  // namespace vramfit
