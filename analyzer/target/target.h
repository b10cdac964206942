#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace vramfit {

struct DeviceProfile {
  std::string name;     ///< As `--device` takes it.
  std::string product;  ///< As the driver reports it.
  /// By the field names of `cudaDeviceProp` (`totalGlobalMem`, `major`, `maxGridSize[0]`).
  /// A property that is absent is not known.
  std::map<std::string, std::int64_t, std::less<>> properties;
};

/// The machine that the program is meant to run on.
struct Target {
  DeviceProfile device;
  unsigned gpus = 1;
};

}  // namespace vramfit
