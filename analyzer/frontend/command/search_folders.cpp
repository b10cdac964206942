#include "analyzer/frontend/command/search_folders.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/frontend/cache/file_view.h"

namespace vramfit {
namespace {

using llvm::StringRef;

bool has_all(const std::string& folder, std::initializer_list<const char*> names, FileView& files) {
  return llvm::all_of(names, [&](const char* name) {
    const auto status = files.status(folder + '/' + name);
    return status && status->isRegularFile();
  });
}

bool is_whole_toolkit(const std::string& folder, FileView& files) {
  return has_all(folder, {"cuda_runtime.h", "crt/host_config.h"}, files);
}

bool is_compiler_folder(const std::string& folder, FileView& files) {
  return has_all(folder, {"stdarg.h", "stddef.h", "iso646.h"}, files) ||
         has_all(folder, {"syslimits.h"}, files);
}

/// Headers of two C++ libraries cannot be mixed, so another one is not searched at all.
bool is_cxx_library_folder(const std::string& folder, FileView& files) {
  return has_all(folder, {"bits/stl_vector.h"}, files) ||
         has_all(folder, {"bits/c++config.h"}, files) ||
         has_all(folder, {"backward_warning.h"}, files) ||
         has_all(folder, {"__config", "vector"}, files);
}

/// Whether it has Thrust, CUB or libcu++, as a project's own copy of them does.
bool is_cccl_folder(const std::string& folder, FileView& files) {
  return has_all(folder, {"thrust/version.h"}, files) ||
         has_all(folder, {"cub/version.cuh"}, files) ||
         has_all(folder, {"cuda/std/version"}, files);
}

/// PyTorch's own headers take minutes, and hide its operators in a library. Ours stand in.
bool is_torch_folder(const std::string& folder, FileView& files) {
  return has_all(folder, {"ATen/ATen.h"}, files) || has_all(folder, {"torch/all.h"}, files);
}

}  // namespace

bool is_toolkit_folder(const std::string& folder, FileView& files) {
  return has_all(folder, {"cuda_runtime_api.h"}, files) ||
         has_all(folder, {"../cuda_runtime_api.h"}, files);
}

bool is_c_library_folder(const std::string& folder, FileView& files) {
  return has_all(folder, {"features.h", "stdio.h", "unistd.h"}, files) ||
         has_all(folder, {"bits/types.h", "sys/types.h"}, files);
}

bool lies_under(StringRef path, std::span<const std::string> folders) {
  return llvm::any_of(folders, [&](StringRef folder) {
    return path.starts_with(folder) &&
           (folder.ends_with('/') || path.substr(folder.size()).starts_with('/'));
  });
}

void set_system_folders_aside(Source& source, FileView& files) {
  std::vector<std::string> kept;
  const std::vector<std::string>& words = source.flags.preprocessor;
  for (size_t i = 0; i + 1 < words.size(); i += 2) {
    const std::string& folder = words[i + 1];
    if (llvm::is_contained({"-I", "-isystem", "-idirafter"}, words[i])) {
      const bool is_toolkit = is_whole_toolkit(folder, files);
      // A build names `/usr/include` for other reasons than its toolkit.
      const bool is_system = is_c_library_folder(folder, files);
      if (is_toolkit && !is_system && !source.flags.cuda_path) source.flags.cuda_path = folder;
      if (is_toolkit || is_system || is_compiler_folder(folder, files)) {
        source.last_folders.push_back(folder);
        continue;
      }
      if (is_cxx_library_folder(folder, files) || is_torch_folder(folder, files) ||
          (is_whole_toolkit(folder + "/..", files) && is_cccl_folder(folder, files))) {
        continue;
      }
    }
    llvm::append_values(kept, words[i], folder);
  }
  source.flags.preprocessor = std::move(kept);
}

}  // namespace vramfit
