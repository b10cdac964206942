#include "analyzer/exec/compiled/loop_compiler.h"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/TargetSelect.h>

#include "analyzer/exec/compiled/translation.h"
#include "analyzer/program/passes.h"
#include "analyzer/support/assert.h"

namespace vramfit {
namespace {

/// No symbol of the process is visible to the code.
std::unique_ptr<llvm::orc::LLJIT> make_jit() {
  static const bool has_target =
      !llvm::InitializeNativeTarget() && !llvm::InitializeNativeTargetAsmPrinter();
  auto target = llvm::expectedToOptional(llvm::orc::JITTargetMachineBuilder::detectHost());
  if (!has_target || !target) return nullptr;
  target->setCodeGenOptLevel(llvm::CodeGenOptLevel::Less);
  auto jit = llvm::expectedToOptional(llvm::orc::LLJITBuilder()
                                          .setJITTargetMachineBuilder(*std::move(target))
                                          .setLinkProcessSymbolsByDefault(false)
                                          .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                                          .create());
  if (!jit) return nullptr;
  (*jit)->getExecutionSession().setErrorReporter(llvm::consumeError);
  return *std::move(jit);
}

}  // namespace

LoopCompiler::LoopCompiler(Image& image) : image_(image), jit_(make_jit()) {}

LoopCompiler::~LoopCompiler() = default;

const CompiledLoop& LoopCompiler::compile(const Code& code, BlockIndex header) {
  const auto [entry, is_new] = loops_.try_emplace(&code.blocks[header]);
  CompiledLoop& loop = entry->second;
  const auto is_wide = [](unsigned bytes) { return bytes > sizeof(std::uint64_t); };
  if (!is_new || !jit_ || std::ranges::any_of(code.blocks[header].phi_bytes, is_wide)) return loop;
  auto context = std::make_unique<llvm::LLVMContext>();
  context->setDiscardValueNames(true);
  const std::string name = "loop" + std::to_string(loops_.size());
  auto module = std::make_unique<llvm::Module>(name, *context);
  module->setDataLayout(jit_->getDataLayout());
  module->setTargetTriple(jit_->getTargetTriple());
  compiled::translate_loop(image_, code, header, *module, loop);
  VRAMFIT_ASSERT(!llvm::verifyModule(*module, &llvm::errs()));
  run_llvm_passes(*module,
                  "function(mem2reg,sccp,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)");
  if (llvm::errorToBool(jit_->addIRModule({std::move(module), std::move(context)}))) return loop;
  if (const auto address = llvm::expectedToOptional(jit_->lookup(name)))
    loop.run = address->toPtr<decltype(loop.run)>();
  return loop;
}

}  // namespace vramfit
