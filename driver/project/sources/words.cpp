#include "driver/project/sources/words.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace vramfit::project {

using llvm::StringRef;

bool is_name_letter(char letter) {
  return llvm::isAlnum(letter) || letter == '_' || !llvm::isASCII(letter);
}

bool is_name(StringRef token) {
  return !token.empty() && !llvm::isDigit(token[0]) && llvm::all_of(token, is_name_letter);
}

bool has_any(Tokens tokens, std::initializer_list<StringRef> words) {
  return std::ranges::find_first_of(tokens, words) != tokens.end();
}

bool is_assignment(StringRef token) {
  return token.ends_with("=") && !has_any(token, {"==", "!=", "<=", ">="});
}

StringRef declared_name(Tokens statement) {
  StringRef name;
  for (std::size_t i = 0, depth = 0; i < statement.size(); ++i) {
    const StringRef token = statement[i];
    const bool is_attribute = i > 0 && statement[i - 1].starts_with("__");
    if (token == "(" && (depth > 0 || is_attribute)) {
      ++depth;
    } else if (depth > 0) {
      depth -= token == ")" ? 1 : 0;
    } else if (token == "operator") {
      return token;
    } else if (has_any(token, {"(", "[", "=", "{"}) && !name.empty()) {
      break;
    } else if (is_name(token)) {
      name = token;
    }
  }
  return name;
}

bool is_gpu_api_name(StringRef name) {
  for (const StringRef prefix : {"cu", "cl", "hip", "npp"}) {
    StringRef rest = name;
    if (rest.consume_front(prefix) && !rest.empty() && llvm::isUpper(rest[0])) return true;
  }
  for (const StringRef prefix :
       {"cuda", "cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "cutensor", "cl_",
        "hipblas", "hipfft", "rocblas", "nccl", "nppi", "nvjpeg", "nvrtc", "opencl"}) {
    if (name.starts_with(prefix)) return true;
  }
  return has_any(name, {"thrust", "cub", "CL", "hip", "__global__"});
}

bool is_allocator_name(StringRef name) {
  if (has_any(name, {"device_vector", "universal_vector", "device_malloc", "device_uvector",
                     "device_buffer", "clCreateBuffer", "cuMemCreate", "cudaHostRegister",
                     "empty_like", "zeros_like", "ones_like", "new_empty", "new_zeros"}))
    return true;
  return is_gpu_api_name(name) && (name.contains("Malloc") || name.contains("MemAlloc") ||
                                   name.ends_with("HostAlloc") || name.ends_with("SVMAlloc"));
}

bool names_gpu_allocation(StringRef name) {
  const auto has = [&](const char* word) { return name.contains_insensitive(word); };
  return has("alloc") && !names_release(name) &&
         llvm::any_of(std::array{"gpu", "cuda", "dev"}, has);
}

bool is_tensor_factory(StringRef name) { return has_any(name, {"empty", "zeros", "ones", "full"}); }

bool is_release_name(StringRef name) {
  return is_gpu_api_name(name) && (name.contains("Free") || name.contains("Destroy") ||
                                   name.contains("Release") || name.contains("Unregister"));
}

bool names_release(StringRef name) {
  const auto has = [&](const char* word) { return name.contains_insensitive(word); };
  return llvm::any_of(std::array{"free", "destroy", "release", "dealloc", "delete"}, has);
}

bool is_for_other_build(StringRef macro) {
  static const llvm::Regex other(
      "(^|_)(ROCM|HIP|HIPBLAS|AMD|MPS|METAL|XPU|SYCL|NPU|MLU|MUSA|WIN|WIN32|WIN64|WINDOWS|MSVC|"
      "APPLE|ANDROID|CPU)(_|$)");
  return other.match(macro);
}

bool is_gpu_switch(StringRef name) {
  static const llvm::Regex gpu(
      "(^|_)(CUDA|GPU|CUDATOOLKIT)(_(FOUND|ENABLED?|SUPPORT|COMPILER|BACKEND|AVAILABLE|ON))?_*$",
      llvm::Regex::IgnoreCase);
  static const llvm::Regex denial("(^|_)(NO|NOT|DISABLE|WITHOUT|MULTI)_", llvm::Regex::IgnoreCase);
  return gpu.match(name) && !denial.match(name);
}

}  // namespace vramfit::project
