#pragma once

#include <cstdint>
#include <span>

namespace clang {
class Decl;
}
namespace llvm {
class Module;
}

namespace vramfit {

/// How much of a file's device code is worth the time to compile.
enum class DevicePass : std::uint8_t {
  None,
  OwnKernels,  ///< The kernels that the user's code names.
  Whole,       ///< Those of libraries too: they may call user code that takes memory.
};

/// From the syntax tree of the host pass, and its annotated module.
DevicePass choose_device_pass(std::span<clang::Decl* const> user_declarations,
                              const llvm::Module& host);

}  // namespace vramfit
