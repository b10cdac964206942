#pragma once

#include <llvm/Passes/PassBuilder.h>

namespace vramfit {

/// `pipeline` is spelled as for `opt -passes`, and must be valid.
void run_llvm_passes(llvm::Module& module, llvm::StringRef pipeline,
                     llvm::TargetMachine* machine = nullptr,
                     const llvm::PipelineTuningOptions& tuning = {});

}  // namespace vramfit
