#include "analyzer/frontend/command/cuda_headers.h"

#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* how_to_get =
    "Only the headers are needed, not a GPU: install the CUDA toolkit, or run `micromamba create "
    "-p DIR -c conda-forge cuda-cudart-dev cuda-crt-dev_linux-64 cuda-cccl`, and pass its folder "
    "as --cuda-path or CUDA_PATH";

std::optional<fs::path> headers_under(const fs::path& root) {
  for (const char* layout : {"include", "targets/x86_64-linux/include", "."}) {
    std::error_code error;
    if (fs::is_regular_file(root / layout / "cuda_runtime.h", error)) {
      return fs::canonical(root / layout, error);
    }
  }
  return std::nullopt;
}

std::vector<fs::path> likely_roots() {
  std::vector<fs::path> roots;
  const auto add_variable = [&](const char* name) {
    const auto value = llvm::sys::Process::GetEnv(name);
    if (value && !value->empty()) roots.emplace_back(*value);
  };
  for (const char* name : {"CUDA_PATH", "CUDA_HOME", "CUDA_ROOT", "CUDAToolkit_ROOT"}) {
    add_variable(name);
  }
  if (const auto nvcc = llvm::sys::findProgramByName("nvcc")) {
    if (const auto root = toolkit_of_nvcc(*nvcc)) roots.push_back(*root);
  }
  add_variable("CONDA_PREFIX");
  roots.insert(roots.end(), {"/usr/local/cuda", "/opt/cuda", "/usr"});
  // Where vramfit is installed: a conda environment that is not active, or by `scripts/install`.
  const fs::path prefix =
      fs::path(llvm::sys::fs::getMainExecutable("", nullptr)).parent_path().parent_path();
  roots.insert(roots.end(), {prefix, prefix / "lib/vramfit/cuda"});
  return roots;
}

/// The number after the last `label` in a file, or zero.
unsigned number_after(llvm::StringRef label, const fs::path& file) {
  const auto content = llvm::MemoryBuffer::getFile(file.string(), false, false);
  if (!content) return 0;
  const llvm::StringRef bytes = (*content)->getBuffer();
  // A program's text follows its code, so the search starts at the end.
  const std::string backwards(label.rbegin(), label.rend());
  const auto found =
      std::search(bytes.rbegin(), bytes.rend(),
                  std::boyer_moore_horspool_searcher(backwards.begin(), backwards.end()));
  if (found == bytes.rend()) return 0;
  llvm::StringRef rest = bytes.drop_front(found.base() - bytes.begin()).ltrim();
  unsigned number = 0;
  rest.consumeInteger(10, number);
  return number;
}

}  // namespace

std::optional<fs::path> toolkit_of_nvcc(const fs::path& nvcc) {
  std::error_code ignored;
  fs::path root = fs::weakly_canonical(nvcc, ignored).parent_path().parent_path();
  return headers_under(root) ? std::optional(std::move(root)) : std::nullopt;
}

Version toolkit_version(const fs::path& headers) {
  const unsigned release = number_after("#define CUDART_VERSION", headers / "cuda_runtime_api.h");
  Version version{release / 1000, release % 1000 / 10, 0};
  for (const char* nvcc : {"../bin/nvcc", "../../../bin/nvcc"}) {
    if (version.patch == 0) version.patch = number_after("__CUDACC_VER_BUILD__=", headers / nvcc);
  }
  return version;
}

fs::path find_cuda_headers(const std::optional<fs::path>& given) {
  if (given) {
    if (auto headers = headers_under(*given)) return *headers;
    throw InputError(fmt::format("no CUDA headers in '{}': it has no include/cuda_runtime.h. {}",
                                 given->string(), how_to_get));
  }
  for (const fs::path& root : likely_roots()) {
    if (auto headers = headers_under(root)) return *headers;
  }
  throw InputError(fmt::format("cannot find the CUDA headers. {}", how_to_get));
}

}  // namespace vramfit
