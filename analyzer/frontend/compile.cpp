#include "analyzer/frontend/compile.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Threading.h>

#include <set>

#include "analyzer/footprint/input_error.h"
#include "analyzer/frontend/cache.h"
#include "analyzer/frontend/cuda_headers.h"
#include "analyzer/frontend/link.h"
#include "analyzer/frontend/notes.h"
#include "analyzer/frontend/translate.h"

namespace vramfit {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t source_size_limit = std::uint64_t{64} << 20;

[[noreturn]] void refuse(const fs::path& file, std::string_view why) {
  throw InputError(fmt::format("cannot analyse '{}': {}", file.string(), why));
}

void check_is_text(const fs::path& file) {
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (status.type() == fs::file_type::not_found) refuse(file, "no such file");
  if (error) refuse(file, error.message());
  if (fs::is_directory(status)) refuse(file, "it is a directory; name the source files in it");
  if (!fs::is_regular_file(status)) refuse(file, "it is not a regular file");
  if (fs::file_size(file, error) > source_size_limit) {
    refuse(file, fmt::format("it is larger than {} MiB", source_size_limit >> 20));
  }
  const auto content = llvm::MemoryBuffer::getFile(file.string());
  if (!content) refuse(file, content.getError().message());
  if ((*content)->getBuffer().rtrim('\0').contains('\0')) {
    refuse(file, "it is binary or UTF-16, not source text in UTF-8");
  }
}

Language language_of(const fs::path& file, const Flags& flags) {
  if (flags.language) return *flags.language;
  const std::string extension = file.extension();
  if (extension == ".C") return Language::Cxx;
  const std::string lower = llvm::StringRef(extension).lower();
  if (lower == ".cu") return Language::Cuda;
  if (lower == ".c") return Language::C;
  if (llvm::is_contained({".cpp", ".cc", ".cxx", ".c++"}, lower)) return Language::Cxx;
  if (llvm::is_contained({".h", ".hpp", ".hh", ".hxx", ".cuh"}, lower)) {
    refuse(file, "it is a header; name the source files that include it");
  }
  refuse(file, "it is not a CUDA, C++ or C source file (.cu, .cpp, .cc, .cxx, .c)");
}

std::vector<Source> sources_of(const CompileRequest& request, const Flags& flags) {
  if (request.files.empty()) throw InputError("no source files were given");
  std::vector<Source> sources;
  std::set<llvm::sys::fs::UniqueID> seen;
  for (const fs::path& file : request.files) {
    check_is_text(file);
    llvm::sys::fs::UniqueID id;
    if (!llvm::sys::fs::getUniqueID(file.string(), id) && !seen.insert(id).second) {
      refuse(file, "it is given twice");
    }
    sources.push_back({file.string(), language_of(file, flags)});
  }
  return sources;
}

/// One result for each source. It is empty where no device pass is called for.
std::vector<TaskResult> translate_device_code(const std::vector<Source>& sources,
                                              const Toolchain& toolchain, unsigned jobs) {
  std::vector<size_t> wanted;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].device_pass != DevicePass::None) wanted.push_back(i);
  }
  std::vector<TaskResult> done = run_in_children(wanted.size(), jobs, {}, [&](size_t index) {
    return translate(sources[wanted[index]], toolchain);
  });
  std::vector<TaskResult> results(sources.size());
  for (size_t i = 0; i < wanted.size(); ++i) results[wanted[i]] = std::move(done[i]);
  return results;
}

}  // namespace

std::optional<fs::path> default_cache_dir() {
  llvm::SmallString<128> folder;
  if (!llvm::sys::path::cache_directory(folder)) return std::nullopt;
  return fs::path(folder.c_str()) / "vramfit";
}

Program compile(const CompileRequest& request) {
  Toolchain toolchain;
  toolchain.flags = read_flags(request.flags);
  const std::vector<Source> sources = sources_of(request, toolchain.flags);
  toolchain.cuda_headers =
      find_cuda_headers(request.cuda_path ? request.cuda_path : toolchain.flags.cuda_path);
  if (request.cache_dir && !request.cache_dir->empty()) toolchain.cache_dir = request.cache_dir;

  const unsigned jobs = llvm::hardware_concurrency(request.jobs).compute_thread_count();
  std::vector<TaskResult> results = run_in_children(
      sources.size(), jobs, {}, [&](size_t index) { return translate(sources[index], toolchain); });
  std::vector<Source> device_sources = sources;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (results[i].succeeded)
      device_sources[i].device_pass = notes::device_pass_of(results[i].text);
  }
  std::vector<TaskResult> device_results = translate_device_code(device_sources, toolchain, jobs);
  if (toolchain.cache_dir) Cache(*toolchain.cache_dir).prune();

  std::vector<CompiledFile> compiled;
  std::vector<Omission> lost;
  for (size_t i = 0; i < sources.size(); ++i) {
    const std::string path = notes::tidy_path(sources[i].path);
    if (results[i].succeeded) {
      compiled.push_back({path, std::move(results[i].text), device_sources[i].device_pass,
                          std::move(device_results[i])});
    } else {
      lost.push_back(
          {{path, 1, 1}, fmt::format("`{}`, which did not compile ({})", path, results[i].text)});
    }
  }
  if (compiled.empty()) refuse(sources[0].path, results[0].text);
  return link(compiled, request.libraries, lost, toolchain.flags.relocatable);
}

}  // namespace vramfit
