#pragma once

#include "analyzer/frontend/child_processes.h"
#include "analyzer/frontend/device_pass.h"
#include "analyzer/frontend/flags.h"

namespace vramfit {

struct Source {
  std::string path;
  Language language = Language::Cuda;
  DevicePass device_pass = DevicePass::None;  ///< `None` asks for the host code.
};

/// What all files of a program share.
struct Toolchain {
  Flags flags;
  std::filesystem::path cuda_headers;
  std::optional<std::filesystem::path> cache_dir;
};

/// The host or device code of one file as bitcode, or why there is none. Clang may crash: call it
/// in a child.
TaskResult translate(const Source& source, const Toolchain& toolchain);

}  // namespace vramfit
