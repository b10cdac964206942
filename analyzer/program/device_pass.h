#pragma once

#include <cstdint>

namespace vramfit {

/// How much of a file's device code is worth the time to compile.
enum class DevicePass : std::uint8_t {
  None,
  OwnKernels,  ///< The kernels that the user's code names.
  Whole,       ///< Those of libraries too: they may take memory, or call code that does.
};

}  // namespace vramfit
