#pragma once

#include <map>

#include "analyzer/support/integer.h"

namespace llvm {
class Function;
}

namespace vramfit {

/// Bounds the machine code of kernels from their code as it is written, with every call inlined and
/// every loop unrolled that asks for it.
class CodeSize {
 public:
  Integer bytes_of(const llvm::Function& kernel);

 private:
  Integer instructions_of(const llvm::Function& function);

  std::map<const llvm::Function*, Integer> known_;
};

}  // namespace vramfit
