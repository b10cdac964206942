#pragma once

#include <memory>

#include "analyzer/frontend/cache/file_view.h"
#include "analyzer/frontend/command/source.h"
#include "analyzer/frontend/repair/repair.h"
#include "analyzer/program/device_pass.h"

namespace clang {
class ASTConsumer;
class CompilerInvocation;
class FrontendAction;
}  // namespace clang

namespace vramfit {

/// All that one run of Clang is given.
struct Compilation {
  std::shared_ptr<const clang::CompilerInvocation> invocation;
  llvm::IntrusiveRefCntPtr<RecordingFileSystem> files;
  const Source* source = nullptr;
  llvm::StringRef text;  ///< Of the main file.
  DevicePass pass = DevicePass::None;
  /// Where the start of `text` is precompiled: its `Precompiled::user_declarations`.
  std::optional<llvm::StringRef> preamble{};
};

/// Shows `consumer` what the host, or the GPU, needs of a file.
std::unique_ptr<clang::ASTConsumer> view_for(DevicePass pass,
                                             std::unique_ptr<clang::ASTConsumer> consumer,
                                             const Repairs& repairs);

/// An action that sets `DisableFree` leaves Clang's memory to the end of the process.
void run_clang(clang::FrontendAction& action, const Compilation& compilation,
               const Repairs& repairs, Transcript& transcript);

}  // namespace vramfit
