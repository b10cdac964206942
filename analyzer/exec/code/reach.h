#pragma once

// What a function may do, by all the code and data that it names. Whatever it calls through a
// pointer that it was handed has had its address taken, and has the type of the call.

#include "analyzer/exec/code/image.h"

namespace vramfit {

Reach reach_of(Image& image, const llvm::Function& function);
Reach reach_of(Image& image, const llvm::CallBase& call);

/// For every function, in time that is linear in the program.
llvm::DenseMap<const llvm::Function*, GpuReach> gpu_reaches_of(Image& image);

}  // namespace vramfit
