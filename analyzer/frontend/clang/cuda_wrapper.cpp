#include "analyzer/frontend/clang/cuda_wrapper.h"

#include <llvm/ADT/StringExtras.h>

namespace vramfit {

using llvm::StringRef;

std::string cuda_wrapper_for(const std::filesystem::path& cuda_headers,
                             llvm::vfs::FileSystem& files) {
  const auto original = files.getBufferForFile(cuda_wrapper_path);
  if (!original) return "#error cannot read Clang's wrapper of CUDA's headers\n";
  std::string text;
  for (const StringRef line : llvm::split((*original)->getBuffer(), '\n')) {
    StringRef name = line;
    const bool is_include = name.consume_front("#include \"") && name.consume_back("\"");
    if (is_include && !name.starts_with("__clang")) {
      if (name != "cuda.h" && !name.starts_with("curand"))
        text += "#include \"" + (cuda_headers / name.str()).string() + '"';
    } else if (const auto [before, after] = line.split("void __assert_fail("); !after.empty()) {
      // The prelude declares nvcc's, which the host shares.
      text += (before + "void __clang_assert_fail(" + after).str();
    } else {
      text += line;
    }
    text += '\n';
  }
  return text;
}

}  // namespace vramfit
