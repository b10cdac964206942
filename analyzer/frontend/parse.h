#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include <optional>
#include <string>

#include "analyzer/frontend/device_pass.h"
#include "analyzer/frontend/repair.h"

namespace clang {
class CompilerInvocation;
}

namespace vramfit {

struct Attempt {
  /// Only from a compilation without any error, so nothing can have gone missing unmarked.
  std::optional<std::string> bitcode;
  bool is_empty = false;  ///< The bitcode holds no function and no variable.
  std::string first_error;
  bool repaired = false;  ///< Another attempt would get further.
};

/// Runs Clang once, with `repairs` applied, and adds to them what its errors call for.
Attempt parse(const clang::CompilerInvocation& invocation,
              llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files, DevicePass pass,
              Repairs& repairs);

/// The invocation's file as a precompiled header. Empty on any error.
std::optional<std::string> precompile(const clang::CompilerInvocation& invocation,
                                      llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files);

}  // namespace vramfit
