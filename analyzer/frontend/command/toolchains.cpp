#include "analyzer/frontend/command/toolchains.h"

#include <fmt/core.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "analyzer/frontend/cache/file_view.h"
#include "analyzer/frontend/command/include_scanner.h"
#include "analyzer/frontend/command/search_folders.h"
#include "analyzer/frontend/command/system_headers.h"
#include "analyzer/frontend/offload/offload_command.h"
#include "analyzer/support/input_error.h"
#include "analyzer/support/installation.h"

namespace vramfit {
namespace {

namespace fs = std::filesystem;
using llvm::StringRef;
using Family = CompilerFamily;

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
  std::vector<fs::path> roots = named_toolkits();
  if (const auto nvcc = llvm::sys::findProgramByName("nvcc")) {
    if (const auto root = toolkit_of_nvcc(*nvcc)) roots.push_back(*root);
  }
  llvm::append_range(roots, usual_toolkits());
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

/// The release of these headers. The last number is the build of the nvcc beside them, if any.
Version toolkit_version(const fs::path& headers) {
  const unsigned release = number_after("#define CUDART_VERSION", headers / "cuda_runtime_api.h");
  Version version{release / 1000, release % 1000 / 10, 0};
  for (const char* nvcc : {"../bin/nvcc", "../../../bin/nvcc"}) {
    if (version.patch == 0) version.patch = number_after("__CUDACC_VER_BUILD__=", headers / nvcc);
  }
  return version;
}

/// Throws `InputError`, which says how to get the headers.
fs::path require_cuda_headers(const std::optional<fs::path>& given) {
  if (auto headers = find_cuda_headers(given)) return *headers;
  if (!given) throw InputError(fmt::format("cannot find the CUDA headers. {}", how_to_get));
  throw InputError(fmt::format("no CUDA headers in '{}': it has no include/cuda_runtime.h. {}",
                               given->string(), how_to_get));
}

bool needs_cuda_headers(const Source& source, FileView& files) {
  static const llvm::Regex toolkit_header(
      "^(cuda|cu(blas|fft|rand|solver|sparse)|hip/|thrust/|cub/)");
  return source.language == Language::Cuda ||
         llvm::any_of(IncludeScanner(files).scan(source).not_found,
                      [](const std::string& name) { return toolkit_header.match(name); });
}

/// Remembers what it has looked up, since most files of a build share it.
class Resolver {
 public:
  Resolver(const CompileRequest& request, const ClangEnvironment& environment, FileView& files)
      : request_(request), environment_(environment), files_(files) {}

  void resolve(Source& source) {
    add_toolkit(source);
    add_host_compiler(source);
    add_folders(source);
    add_offloading(source);
    raise_standard(source);
  }

 private:
  void add_toolkit(Source& source) {
    const auto& given = request_.cuda_path ? request_.cuda_path : source.flags.cuda_path;
    try {
      if (!toolkits_.contains(given)) {
        const fs::path headers = require_cuda_headers(given);
        toolkits_[given] = {headers, toolkit_version(headers)};
      }
      std::tie(source.cuda_headers, source.toolkit) = toolkits_[given];
    } catch (const InputError&) {
      if (given || needs_cuda_headers(source, files_)) throw;
      source.cuda_headers = built_in_folder.str();
      return;
    }
    const bool is_path = source.compiler.find('/') != std::string::npos;
    if (!given && is_path && family_of(source.compiler) == Family::Nvcc) {
      source.assumptions.push_back(
          fmt::format("`{}`, whose toolkit was not found, is of CUDA {}.{}", source.compiler,
                      source.toolkit.major, source.toolkit.minor));
    }
  }

  void add_host_compiler(Source& source) {
    const std::string& named = source.flags.host_compiler;
    const Family family = family_of(named);
    const auto [entry, is_new] = hosts_.try_emplace(named);
    if (is_new) {
      const auto found = named.empty() ? std::nullopt : identify_host_compiler(named);
      const bool is_known = found && found->family != Family::Unknown && family != Family::Msvc;
      entry->second = {is_known ? *found : typical_host_compiler(family), is_known};
    }
    const auto [host, is_known] = entry->second;
    // The build system asked the compiler itself, perhaps on another machine.
    source.host = source.recorded_host.value_or(host);
    if (family == Family::Msvc || source.host.family == Family::Msvc) {
      source.host = host;
      if (source.flags.for_windows) return;
      source.assumptions.emplace_back(
          "the build uses MSVC, but each `#if` goes as it does with g++ on Linux");
    } else if (!source.recorded_host && !is_known && !named.empty()) {
      source.assumptions.push_back(fmt::format("`{}`, whose version was not found, is version {}",
                                               named, to_string(host.version)));
    }
  }

  /// The machine that builds the program may have an offload compiler that this one lacks.
  void add_offloading(Source& source) {
    Flags& flags = source.flags;
    if (source.host.family == Family::Gcc && offload::may_offload_openmp(flags, source.language) &&
        IncludeScanner(files_).mentions_target_directives(source))
      flags.openmp_on_gpu = flags.offloads_with_gcc = flags.offload_in_doubt = true;
  }

  /// A project that asks for an older standard is built with an older toolkit than this one.
  void raise_standard(Source& source) {
    static const llvm::Regex old_standard(R"(\+\+(98|03|0x|11|1y|14)$)");
    static const llvm::Regex cccl_header("^(thrust|cub|cuda)/");
    std::string& standard = source.flags.cxx_standard;
    if (source.toolkit.major < 13 || source.language == Language::C ||
        !old_standard.match(standard) ||
        llvm::none_of(
            IncludeScanner(files_).scan(source).not_found,
            [](const std::string& name) { return cccl_header.match(name); }))
      return;
    standard.replace(standard.size() - 2, 2, "17");
    source.assumptions.emplace_back(
        "files that use Thrust or CUB mean the same as C++17, which CUDA 13's headers need");
  }

  void add_folders(Source& source) {
    std::erase_if(source.last_folders, [&](const std::string& folder) {
      std::error_code ignored;
      return fs::equivalent(folder, source.cuda_headers, ignored);
    });
    if (is_c_library_folder(source.cuda_headers, files_))
      source.last_folders.push_back(source.cuda_headers);
    if (const auto& folder = gcc_headers()) source.last_folders.push_back(*folder);
    source.system_folders = environment_.system_folders;
    source.system_folders.push_back(source.cuda_headers);
    llvm::append_range(source.system_folders, source.last_folders);
  }

  const CompileRequest& request_;
  const ClangEnvironment& environment_;
  FileView& files_;
  std::map<std::optional<fs::path>, std::pair<fs::path, Version>> toolkits_;
  /// By name, with whether it was found and not guessed.
  std::map<std::string, std::pair<HostCompiler, bool>> hosts_;
};

}  // namespace

std::optional<fs::path> toolkit_of_nvcc(const fs::path& nvcc) {
  std::error_code ignored;
  fs::path root = fs::weakly_canonical(nvcc, ignored).parent_path().parent_path();
  return headers_under(root) ? std::optional(std::move(root)) : std::nullopt;
}

std::optional<fs::path> find_cuda_headers(const std::optional<fs::path>& given) {
  if (given) return headers_under(*given);
  for (const fs::path& root : likely_roots()) {
    if (auto headers = headers_under(root)) return headers;
  }
  return std::nullopt;
}

void resolve_toolchains(std::span<Source> sources, const CompileRequest& request,
                        const ClangEnvironment& environment, FileView& files) {
  Resolver resolver(request, environment, files);
  for (Source& source : sources) resolver.resolve(source);
}

}  // namespace vramfit
