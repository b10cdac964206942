#pragma once

#include <llvm/Linker/Linker.h>

#include <map>
#include <set>

#include "analyzer/frontend/link.h"
#include "analyzer/program/device_graph.h"

namespace vramfit {

/// Joins the files' device code, and pairs each launch stub of the host with its kernel.
class DeviceLinker {
 public:
  /// `relocatable` says that the files' kernels are loaded as one module.
  DeviceLinker(Program::Parts& parts, bool relocatable)
      : parts_(parts), relocatable_(relocatable) {}

  /// Call before `host`, the file's own host code, is linked. `file` must last until `finish`.
  void add(const CompiledFile& file, llvm::Module& host);
  /// Call after the last file.
  void finish(const KernelTools& tools);

 private:
  struct Stub {
    std::string key;
    bool is_own = false;
  };
  using Stubs = std::map<std::string, Stub>;  ///< By the symbols of their kernels.

  void add_kernels(const CompiledFile& file, const Stubs& stubs);
  void add_device_code(const CompiledFile& file, const Stubs& stubs);
  void defer(const CompiledFile& file, const Stubs& stubs, const KernelTools& tools);
  void finish_device_code(const KernelTools& tools);
  void describe_kernels(DeviceGraph& graph, const KernelTools& tools);
  void share_module_costs();

  Program::Parts& parts_;
  std::unique_ptr<llvm::Module> device_;
  std::vector<std::pair<const CompiledFile*, Stubs>> deferred_;
  /// It takes time to start that grows with its module, so one serves for all the files.
  std::optional<llvm::Linker> linker_;
  bool relocatable_;
  bool has_main_ = false;
  /// By the keys of kernels.
  std::map<std::string, std::optional<DeviceBuild>, std::less<>> builds_;
  /// The functions that some file calls and does not define.
  std::set<std::string> imported_;
  /// The keys of each module's kernels.
  std::map<std::string, std::set<std::string>> modules_;
};

}  // namespace vramfit
