#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analyzer/frontend/compile.h"
#include "analyzer/frontend/flags.h"

namespace vramfit {

class FileView;

/// One file as it was read, and all that gives it meaning.
struct Source {
  std::string path;
  std::string text;
  Language language = Language::Cuda;
  Flags flags;
  std::filesystem::path cuda_headers;
};

/// The request's `files`, then its `commands`.
std::vector<SourceCommand> commands_of(const CompileRequest& request);

/// All but the CUDA headers. Throws `InputError` for bad flags, and for what is not source text.
Source read_source(const SourceCommand& command, const CompileRequest& request, FileView& files);

/// Throws `InputError`.
[[noreturn]] void refuse_source(const std::filesystem::path& file, std::string_view why);

}  // namespace vramfit
