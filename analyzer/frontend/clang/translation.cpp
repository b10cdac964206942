#include "analyzer/frontend/clang/translation.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

using llvm::StringRef;

/// What is asked of many files is kept beside the bitcode, which is slow to read.
enum Part { Bitcode, Failure, Pass, Strong, Weak, Needed, PartCount };
using Parts = std::array<std::string, PartCount>;

void describe(const llvm::Module& module, Parts& parts) {
  parts[Pass] = {static_cast<char>(notes::device_pass_of(module))};
  for (const llvm::GlobalValue& value : module.global_values()) {
    const StringRef name = value.getName();
    if (value.hasLocalLinkage() || name.starts_with("llvm.") || name.starts_with("__vramfit_"))
      continue;
    const Part part = value.isDeclaration() ? Needed : value.hasExternalLinkage() ? Strong : Weak;
    parts[part].append(name).push_back('\n');
  }
}

CacheEntry entry_of(const TaskResult& result, const Dependencies& dependencies) {
  Parts parts;
  parts[result.succeeded ? Bitcode : Failure] = result.text;
  if (result.succeeded) {
    llvm::LLVMContext context;
    const auto module = llvm::expectedToOptional(llvm::getLazyBitcodeModule(
        llvm::MemoryBufferRef(result.text, ""), context, /*ShouldLazyLoadMetadata=*/true));
    if (module && !llvm::errorToBool((*module)->materializeMetadata())) describe(**module, parts);
  }
  return {dependencies, std::vector<StringRef>(parts.begin(), parts.end())};
}

std::vector<std::string> lines_of(StringRef text) {
  llvm::SmallVector<StringRef> lines;
  text.split(lines, '\n', -1, /*KeepEmpty=*/false);
  return {lines.begin(), lines.end()};
}

}  // namespace

Translation::Translation(const TaskResult& result, const Dependencies& dependencies)
    : entry_(entry_of(result, dependencies)) {}

TaskResult Translation::result() const {
  const bool succeeded = !entry_.part(Bitcode).empty();
  return {succeeded, entry_.part(succeeded ? Bitcode : Failure).str()};
}

DevicePass Translation::device_pass() const {
  const StringRef pass = entry_.part(Pass);
  return pass.empty() ? DevicePass::None : static_cast<DevicePass>(pass.front());
}

FileSummary Translation::summary() const {
  FileSummary summary;
  if (entry_.part(Bitcode).empty()) summary.failure = entry_.part(Failure);
  summary.strong = lines_of(entry_.part(Strong));
  summary.weak = lines_of(entry_.part(Weak));
  summary.needed = lines_of(entry_.part(Needed));
  return summary;
}

}  // namespace vramfit
