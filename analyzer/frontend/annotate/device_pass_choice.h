#pragma once

#include <span>

#include "analyzer/program/device_pass.h"

namespace clang {
class CodeGenerator;
class Decl;
}  // namespace clang

namespace vramfit {

/// From the syntax tree of the host pass, and its annotated module.
DevicePass choose_device_pass(std::span<clang::Decl* const> user_declarations,
                              clang::CodeGenerator& host);

}  // namespace vramfit
