#pragma once

#include <array>
#include <string_view>

#include "analyzer/plan/plan.h"

// As results and traces store them.
namespace vramfit::plan {

inline constexpr auto memory_names = std::to_array<std::string_view>(
    {"device", "pooled", "array", "managed", "pinned", "library", "stack", "heap", "printf",
     "assert", "malloc", "malloc-and-printf"});
inline constexpr auto op_names = std::to_array<std::string_view>(
    {"allocate", "release", "repeat", "synchronize", "pool-threshold", "reset", "heap-launch",
     "heap-drain", "heap-limit", "late-heap-limit", "heap-pointer", "stack-limit", "shared",
     "shared-opt-in", "constant"});

inline std::string_view to_string(Memory memory) {
  return memory_names.at(static_cast<unsigned>(memory));
}

}  // namespace vramfit::plan
