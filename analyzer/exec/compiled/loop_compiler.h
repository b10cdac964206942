#pragma once

#include <map>
#include <memory>
#include <vector>

#include "analyzer/exec/code/image.h"
#include "analyzer/exec/compiled/runtime.h"

namespace llvm::orc {
class LLJIT;
}

namespace vramfit {

/// A loop as machine code, and what its `Runtime` must hold.
struct CompiledLoop {
  /// A register of the loop's function that is set before the loop, or else a constant.
  struct Input {
    Operand operand = no_operand;
    Value constant{};
  };
  struct ModelSite {
    const Function* function = nullptr;
    std::span<const Argument> types;
    unsigned result_bytes = 0;
  };

  /// Returns false where the running iteration has to be undone. Null for a loop that has no code.
  bool (*run)(compiled::Runtime*) = nullptr;
  std::vector<Input> inputs;
  std::vector<const Instruction*> overflowing;
  std::vector<ModelSite> shortcuts;
  std::vector<const Function*> callees;
  std::size_t instructions = 0;
};

/// Compiles each loop of an `Image` once, and owns the code.
class LoopCompiler {
 public:
  explicit LoopCompiler(Image& image);
  LoopCompiler(const LoopCompiler&) = delete;
  LoopCompiler& operator=(const LoopCompiler&) = delete;
  ~LoopCompiler();

  const CompiledLoop& compile(const Code& code, BlockIndex header);

 private:
  Image& image_;
  std::unique_ptr<llvm::orc::LLJIT> jit_;  ///< Null on a machine that allows none.
  std::map<const Block*, CompiledLoop> loops_;
};

}  // namespace vramfit
