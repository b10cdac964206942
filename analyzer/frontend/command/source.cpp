#include "analyzer/frontend/command/source.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/frontend/cache/file_view.h"
#include "analyzer/frontend/cache/respell.h"
#include "analyzer/frontend/command/search_folders.h"
#include "analyzer/frontend/fortran/fortran.h"
#include "analyzer/frontend/windows/windows_text.h"
#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t source_size_limit = std::uint64_t{64} << 20;

std::string read_text(const std::string& file, FileView& files) {
  const auto status = files.status(file);
  if (status.getError() == std::errc::no_such_file_or_directory ||
      status.getError() == std::errc::not_a_directory) {
    refuse_source(file, "no such file");
  }
  if (!status) refuse_source(file, status.getError().message());
  if (status->isDirectory()) refuse_source(file, "it is a directory; name the source files in it");
  if (!status->isRegularFile()) refuse_source(file, "it is not a regular file");
  if (status->getSize() > source_size_limit) {
    refuse_source(file, fmt::format("it is larger than {} MiB", source_size_limit >> 20));
  }
  const auto content = files.read(file);
  if (!content) refuse_source(file, content.getError().message());
  if ((*content)->getBuffer().rtrim('\0').contains('\0')) {
    refuse_source(file, "it is binary or UTF-16, not source text in UTF-8");
  }
  return (*content)->getBuffer().str();
}

Language language_of(const Source& source) {
  if (source.flags.language) return *source.flags.language;
  const fs::path file = source.path;
  const Language cxx = source.flags.builds_cxx_as_cuda ? Language::Cuda : Language::Cxx;
  const std::string extension = file.extension();
  if (extension == ".C") return cxx;
  const std::string lower = llvm::StringRef(extension).lower();
  if (lower == ".cu" || lower == ".hip") return Language::Cuda;
  if (lower == ".c") return is_cxx_driver(source.compiler) ? Language::Cxx : Language::C;
  if (llvm::is_contained({".cpp", ".cc", ".cxx", ".c++"}, lower)) return cxx;
  if (llvm::is_contained({".h", ".hpp", ".hh", ".hxx", ".cuh"}, lower)) {
    refuse_source(file, "it is a header; name the source files that include it");
  }
  refuse_source(file,
                "it is not a CUDA, C++ or C source file (.cu, .cpp, .cc, .cxx, .c), nor Fortran "
                "(.cuf, .f90)");
}

}  // namespace

void refuse_source(const fs::path& file, std::string_view why) {
  throw InputError(fmt::format("cannot analyse '{}': {}", file.string(), why));
}

std::vector<SourceCommand> commands_of(const CompileRequest& request) {
  std::vector<SourceCommand> commands;
  commands.reserve(request.files.size() + request.commands.size());
  for (const fs::path& file : request.files) commands.push_back({file});
  llvm::append_range(commands, request.commands);
  return commands;
}

Source read_source(const SourceCommand& command, const CompileRequest& request, FileView& files) {
  Source source;
  source.flags = read_flags(command, request.flags);
  source.compiler = command.toolchain.compiler;
  source.recorded_host = command.toolchain.recorded_host;
  source.flags.for_windows = request.for_windows;
  if (request.for_windows) narrow_long_in_macros(source.flags.preprocessor);
  source.path = command.directory / command.file;
  // Clang would take it for a flag.
  if (source.path.starts_with('-')) source.path = "./" + source.path;
  source.text = read_text(source.path, files);
  if (is_fortran(source.path)) return source;
  if (std::optional<std::string> text = respelled(source.text)) source.text = std::move(*text);
  source.language = language_of(source);
  set_system_folders_aside(source, files);
  // hipcc takes any C++ file as HIP.
  if (source.language == Language::Cxx &&
      llvm::StringRef(source.text).contains("hip/hip_runtime.h"))
    source.language = Language::Cuda;
  return source;
}

}  // namespace vramfit
