#pragma once

#include "analyzer/frontend/clang/translation.h"
#include "analyzer/frontend/command/clang_command.h"

namespace vramfit {

/// What a translation may draw on.
struct Workshop {
  FileView& files;
  const ClangEnvironment& environment;
  const Cache* headers = nullptr;  ///< Where precompiled headers are kept. Null uses none.
  bool builds_preambles = false;
};

/// The host code of one file, for `DevicePass::None`, or its device code. Clang may crash: call it
/// in a child.
Translation translate(const Source& source, DevicePass pass, const Workshop& workshop);

}  // namespace vramfit
