#include "analyzer/support/installation.h"

#include <cstdlib>

namespace vramfit {
namespace {

std::vector<FilePath> folders_in(std::initializer_list<const char*> variables) {
  std::vector<FilePath> folders;
  for (const char* name : variables) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0')
      folders.emplace_back(value);
  }
  return folders;
}

}  // namespace

const FilePath& installation_prefix() {
  static const FilePath prefix = real_path("/proc/self/exe").parent_path().parent_path();
  return prefix;
}

const std::optional<FilePath>& bundled_headers() {
  static const FilePath folder = installation_prefix() / "lib/vramfit/headers";
  static const auto found = is_file(folder / "c++/cstdlib") ? std::optional(folder) : std::nullopt;
  return found;
}

std::vector<FilePath> named_toolkits() {
  return folders_in({"CUDA_PATH", "CUDA_HOME", "CUDA_ROOT", "CUDAToolkit_ROOT"});
}

std::vector<FilePath> usual_toolkits() {
  std::vector<FilePath> roots = folders_in({"CONDA_PREFIX"});
  // The prefix may be a conda environment that is not active, or pip's `--target`.
  const FilePath& prefix = installation_prefix();
  roots.insert(roots.end(), {"/usr/local/cuda", "/opt/cuda", "/usr", prefix,
                             prefix / "lib/vramfit/cuda", prefix / "nvidia/cu13"});
  for (const char* pattern : {"lib/python3*/*-packages/nvidia/cu13/include/cuda_runtime.h",
                              "lib64/python3*/*-packages/nvidia/cu13/include/cuda_runtime.h"}) {
    for (const FilePath& header : glob(prefix, pattern))
      roots.push_back(header.parent_path().parent_path());
  }
  return roots;
}

}  // namespace vramfit
