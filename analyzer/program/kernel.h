#pragma once

#include <cstdint>
#include <string>

#include "analyzer/expr/range.h"
#include "analyzer/footprint/site.h"

namespace llvm {
class Function;
}

namespace vramfit {

/// What each thread has without asking.
inline constexpr Integer default_stack_bytes = 1024;

/// What makes the driver load device code of its own.
struct ModuleFeatures {
  bool prints = false;
  bool asserts = false;
  bool uses_heap = false;

  void include(ModuleFeatures other) {
    *this = {prints || other.prints, asserts || other.asserts, uses_heap || other.uses_heap};
  }
  friend bool operator==(ModuleFeatures, ModuleFeatures) = default;
};

/// What holds for every launch of a kernel, through all the device functions that it may call.
struct Kernel {
  std::string name;
  /// In the device module. Null for a library's kernel, and for one that did not compile.
  llvm::Function* body = nullptr;
  /// Completes "depends on ...", where some of its code is not known.
  std::string missing_code;
  Location where;
  bool uses_heap = false;
  bool takes_blocks = false;  ///< It may do more with the heap than free.
  Location heap_call;
  ModuleFeatures module;  ///< Of all the kernels that are loaded with it.
  std::uint64_t shared_bytes = 0;
  /// The local arrays of its deepest chain of calls. Only nvcc knows the exact frame.
  Range frame_bytes = Range::of(0);
  Location largest_local;  ///< Where that variable is first used.

  /// Whether a launch may take memory beyond what its module takes.
  [[nodiscard]] bool takes_memory() const {
    return uses_heap || !missing_code.empty() || frame_bytes.high > default_stack_bytes;
  }
};

}  // namespace vramfit
