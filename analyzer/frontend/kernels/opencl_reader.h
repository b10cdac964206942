#pragma once

#include <map>
#include <string>
#include <utility>

#include "analyzer/program/opencl_program.h"

namespace vramfit {

/// Compiles OpenCL C with Clang, in a child process that sees no file, and surveys its kernels.
class OpenClReader {
 public:
  /// `options` are those of `clBuildProgram`. The result lasts as long as this does.
  const OpenClProgram& operator()(const std::string& text, const std::string& options);

 private:
  std::map<std::pair<std::string, std::string>, OpenClProgram> programs_;
};

}  // namespace vramfit
