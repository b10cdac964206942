#pragma once

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <map>
#include <set>

#include "analyzer/program/kernel.h"
#include "analyzer/program/program.h"
#include "analyzer/program/shape.h"

namespace vramfit {

struct Program::Parts {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> host;
  /// One for all the files, or else one for each whose kernels have been launched.
  std::vector<std::unique_ptr<llvm::Module>> devices;
  Integer code_bytes = 0;
  std::map<std::string, Kernel, std::less<>> kernels;  ///< By `notes::kernel_attribute`.
  std::function<const OpenClProgram&(const std::string&, const std::string&)> read_opencl;
  std::vector<Omission> omissions;
  std::vector<std::string> assumptions;
  std::vector<StaticData> statics;
  std::map<std::string, std::vector<FieldLayout>, std::less<>> layouts;
  std::map<std::string, Shape, std::less<>> shapes;
  std::map<std::string, std::string, std::less<>> missing_headers;  ///< By what was dropped.
  std::set<std::string> user_files;
};

}  // namespace vramfit
