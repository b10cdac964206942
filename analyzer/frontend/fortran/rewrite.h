#pragma once

#include <functional>
#include <map>

#include "analyzer/frontend/fortran/hlfir.h"
#include "analyzer/frontend/fortran/unit.h"

namespace vramfit::fortran {

struct RewriteOptions {
  /// From a path as Flang saw it, to the one that the user would type.
  std::function<std::string(StringRef)> user_path;
  /// Of an allocatable without an attribute.
  Memory default_memory = Memory::Host;
  /// The managed and pinned components, as `type%component`. Flang's types do not say.
  std::map<std::string, Memory> components;
};

/// Flang cannot lower CUDA Fortran's operations for the host alone, so this puts ordinary ones and
/// calls in their place, and takes the device code out.
Unit rewrite(StringRef hlfir, const RewriteOptions& options);

}  // namespace vramfit::fortran
