#include "analyzer/frontend/kernels/optimise.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/TargetSelect.h>

#include "analyzer/program/passes.h"

namespace vramfit {
namespace {

/// The oldest that every supported toolkit's ptxas takes. Older ones have as many registers.
constexpr unsigned oldest_architecture = 75;
/// Above LLVM's own, since nvcc inlines nearly everything.
constexpr int inlining_threshold = 1500;
/// A smaller table may hold values that decide which code stays.
constexpr std::uint64_t least_kept_table = 128;

/// LLVM reads a local array from its constant initialiser, where nvcc copies it to the stack.
void keep_local_tables(llvm::Module& module) {
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (!variable.getName().starts_with("__const.") ||
        module.getDataLayout().getTypeAllocSize(variable.getValueType()) < least_kept_table)
      continue;
    variable.setConstant(false);
    variable.setExternallyInitialized(true);
  }
}

void prepare(llvm::Function& kernel) {
  llvm::Module& module = *kernel.getParent();
  for (llvm::Function& function : module) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
    function.removeFnAttr("frame-pointer");
    if (function.isDeclaration()) continue;
    function.setVisibility(llvm::GlobalValue::DefaultVisibility);
    function.setLinkage(&function == &kernel ? llvm::GlobalValue::ExternalLinkage
                                             : llvm::GlobalValue::InternalLinkage);
  }
  // LLVM must not take a private variable that this kernel never writes for a constant.
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (!variable.isConstant()) variable.setLinkage(llvm::GlobalValue::ExternalLinkage);
  }
  keep_local_tables(module);
}

}  // namespace

std::unique_ptr<llvm::TargetMachine> make_machine(const DeviceBuild& build, unsigned ptx_version) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  const llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) return nullptr;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, to_string(std::max(build.architecture, Architecture{oldest_architecture})),
      "+ptx" + std::to_string(ptx_version), {}, std::nullopt, std::nullopt,
      build.is_optimised ? llvm::CodeGenOptLevel::Aggressive : llvm::CodeGenOptLevel::None));
}

bool link_libdevice(llvm::Module& module, const std::filesystem::path& libdevice) {
  const auto is_needed = [](const llvm::Function& function) {
    return function.isDeclaration() && function.getName().starts_with("__nv_");
  };
  if (llvm::none_of(module, is_needed)) return true;
  auto file = llvm::MemoryBuffer::getFile(libdevice.native());
  if (!file) return false;
  auto library = llvm::expectedToOptional(
      llvm::getOwningLazyBitcodeModule(std::move(*file), module.getContext()));
  if (!library) return false;
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  return !llvm::Linker::linkModules(module, std::move(*library), llvm::Linker::LinkOnlyNeeded);
}

void optimise(llvm::Function& kernel, llvm::TargetMachine& machine, const DeviceBuild& build) {
  prepare(kernel);
  llvm::PipelineTuningOptions tuning;
  tuning.InlinerThreshold = inlining_threshold;
  // With -G, nvcc still keeps numbers in registers, and inlines what is marked for it.
  run_llvm_passes(*kernel.getParent(),
                  build.is_optimised ? "default<O3>" : "default<O0>,function(mem2reg),globaldce",
                  &machine, tuning);
}

std::string ptx_of(llvm::Module& module, llvm::TargetMachine& machine) {
  llvm::SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::AssemblyFile))
    return "";
  passes.run(module);
  return text.str().str();
}

}  // namespace vramfit
