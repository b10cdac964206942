#pragma once

#include <span>

#include "analyzer/program/device_pass.h"

namespace clang {
class Decl;
}
namespace llvm {
class Module;
}

namespace vramfit {

/// From the syntax tree of the host pass, and its annotated module.
DevicePass choose_device_pass(std::span<clang::Decl* const> user_declarations,
                              const llvm::Module& host);

}  // namespace vramfit
