#pragma once

#include <functional>
#include <map>
#include <string>

#include "analyzer/expr/range.h"

namespace vramfit {

/// Upper bounds, from the code as it is written.
struct OpenClKernel {
  Integer frame = 0;        ///< Of each work-item.
  Integer local_bytes = 0;  ///< Of its own `__local` variables.
};

/// What the text that a program gives `clBuildProgram` needs of the card.
struct OpenClProgram {
  std::string failure;  ///< Why nothing is known of it. Completes "an OpenCL program that ...".
  std::map<std::string, OpenClKernel, std::less<>> kernels;
  bool prints = false;
};

}  // namespace vramfit
