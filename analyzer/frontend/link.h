#pragma once

#include <span>
#include <string>
#include <string_view>

#include "analyzer/frontend/program.h"

namespace vramfit {

struct CompiledFile {
  std::string path;
  std::string bitcode;
};

/// Throws `InputError` where two files define one name.
Program link(std::span<const CompiledFile> files, std::span<const std::string_view> libraries,
             std::span<const Omission> lost_files);

}  // namespace vramfit
