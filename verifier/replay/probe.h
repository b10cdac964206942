#pragma once

#include "analyzer/device/target.h"
#include "analyzer/support/child.h"
#include "verifier/replay/gpu.h"

namespace vramfit::verifier {

struct ProbeOptions {
  std::chrono::seconds time_limit{120};  ///< For each experiment.
  std::optional<Bytes> pinned_cap;       ///< Empty leaves pinned memory alone.
};

struct Probe {
  DeviceProfile device;
  std::optional<Bytes> pinned;  ///< How much was page-locked, whether or not more was refused.
  std::vector<std::string> notes;
};

/// Throws `InputError`.
Probe probe(const ProbeOptions& options, OpenGpu open);

}  // namespace vramfit::verifier
