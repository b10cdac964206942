#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/target/bytes.h"

namespace vramfit {

enum class Origin : std::uint8_t { Measured, Documented, Reported, Configured, Estimated };
std::string_view to_string(Origin origin);

/// A size that is `bytes` on a typical card of its model, and between `low` and `high` on any.
struct Figure {
  Bytes bytes;
  Bytes low;
  Bytes high;
  Origin origin = Origin::Configured;
};

/// What the card's OpenCL driver allows, where CUDA would give all of its memory.
struct OpenClLimits {
  Figure largest_buffer{};
  std::optional<Figure> address_space{};  ///< Empty where addresses have 64 bits.
};

struct DeviceProfile {
  std::string name;     ///< As `--device` takes it.
  std::string product;  ///< As the driver reports it.
  /// By the field names of `cudaDeviceProp` (`totalGlobalMem`, `major`, `maxGridSize[0]`).
  /// A property that is absent is not known.
  std::map<std::string, std::int64_t, std::less<>> properties;
  Figure memory{};   ///< Visible to CUDA.
  Figure context{};  ///< Taken by a process before its first allocation.
  OpenClLimits opencl{};
};

enum class Os : std::uint8_t { Linux, Windows, Wsl };
std::string_view to_string(Os os);

/// The machine that the program is meant to run on.
struct Target {
  DeviceProfile device;
  unsigned gpus = 1;
  Os os = Os::Linux;
  std::optional<Bytes> host_memory{};
  std::optional<Bytes> pinned_limit{};  ///< In place of what is known of the system.
  std::optional<Bytes> budget{};        ///< The team's own limit on one GPU's total.
};

/// The profiles that are built in, smallest first.
std::vector<DeviceProfile> known_devices();
/// A built-in name in any letter case, or the path of a profile. Throws `InputError`.
DeviceProfile load_device(const std::string& name_or_path);
/// `source` names the text in errors. Throws `InputError`.
DeviceProfile parse_device(std::string_view text, std::string_view source);

}  // namespace vramfit
