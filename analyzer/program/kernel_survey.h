#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>

#include <map>

#include "analyzer/program/kernel.h"

namespace llvm {
class CallBase;
class Constant;
class GlobalVariable;
}  // namespace llvm

namespace vramfit {

/// Without its scope, its template arguments and its parameters.
std::string plain_name(const llvm::Function& function);

/// Reads what kernels need from their code, without running it.
class KernelSurvey {
 public:
  /// The result's module is taken to hold this kernel alone.
  Kernel describe(llvm::Function& body);

 private:
  struct Frame {
    Range bytes = Range::of(0);
    Integer largest = 0;
    Location largest_at;
  };
  /// One function, without those that it calls.
  struct Summary {
    llvm::SetVector<const llvm::Function*> callees;
    llvm::SetVector<const llvm::GlobalVariable*> shared;
    Frame frame;
  };

  const Summary& summary(const llvm::Function& function);
  static void note_constant(const llvm::Constant& constant, Summary& summary);
  static void note_targets(const llvm::CallBase& call, Summary& summary);
  Frame deepest_frame(const llvm::Function& function);

  std::map<const llvm::Function*, Summary> summaries_;
  std::map<const llvm::Function*, Frame> deepest_;
};

}  // namespace vramfit
