#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include <filesystem>
#include <string>

namespace vramfit {

inline constexpr llvm::StringLiteral cuda_wrapper_path =
    VRAMFIT_CLANG_HEADERS "/__clang_cuda_runtime_wrapper.h";

/// Clang's wrapper of CUDA's headers, made to bring in no more than nvcc does, and to find them in
/// `cuda_headers` whatever names the program's own headers have.
std::string cuda_wrapper_for(const std::filesystem::path& cuda_headers,
                             llvm::vfs::FileSystem& files);

}  // namespace vramfit
