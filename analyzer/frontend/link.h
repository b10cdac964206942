#pragma once

#include <span>
#include <string>
#include <string_view>

#include "analyzer/frontend/cache/child_processes.h"
#include "analyzer/frontend/kernels/device_build.h"
#include "analyzer/frontend/kernels/kernel_tools.h"
#include "analyzer/program/device_pass.h"
#include "analyzer/program/program.h"

namespace vramfit {

struct CompiledFile {
  std::string path;
  std::string bitcode;
  DevicePass device_pass = DevicePass::None;
  TaskResult device{};  ///< The bitcode of its device code, or why there is none.
  /// Empty where that is only an outline of the code, which no compiler could take.
  std::optional<DeviceBuild> build{};
  /// In place of `device`, where that waits for the first launch of one of the file's kernels.
  std::function<TaskResult()> compile_device{};
};

/// Throws `InputError` where two files define one name.
Program link(std::span<const CompiledFile> files, std::span<const std::string_view> libraries,
             std::span<const Omission> lost_files, std::vector<std::string> assumptions,
             bool relocatable, const KernelTools& tools);

}  // namespace vramfit
