#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analyzer/frontend/command/flags.h"
#include "analyzer/frontend/compile.h"

namespace vramfit {

class FileView;

/// One file as it was read, and all that gives it meaning.
struct Source {
  std::string path;
  std::string text;
  Language language = Language::Cuda;
  Flags flags;
  std::optional<HostCompiler> recorded_host;
  std::string compiler;  ///< As its command names it, if it has one.

  // `resolve_toolchains` fills in the rest.
  std::filesystem::path cuda_headers;
  Version toolkit;  ///< Zero without CUDA's headers. The last number is nvcc's build.
  HostCompiler host;
  /// Searched after the system's folders: GCC's own, and those of other systems and toolkits.
  std::vector<std::string> last_folders;
  /// Their headers are written for whichever compiler reads them, so they see Clang's macros.
  std::vector<std::string> system_folders;
  std::vector<std::string> assumptions;
};

/// The request's `files`, then its `commands`.
std::vector<SourceCommand> commands_of(const CompileRequest& request);

/// All but its toolchain. Throws `InputError` for bad flags, and for what is not source text.
Source read_source(const SourceCommand& command, const CompileRequest& request, FileView& files);

/// Throws `InputError`.
[[noreturn]] void refuse_source(const std::filesystem::path& file, std::string_view why);

}  // namespace vramfit
