#pragma once

// Text that nvcc takes as it is, and Clang only in another spelling. No file is changed on disk.

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>

namespace vramfit {

/// `text` with the same size and lines, where it needs a change: `k << <1, 2>> >()`.
std::optional<std::string> respelled(llvm::StringRef text);

}  // namespace vramfit
