#pragma once

#include <map>

#include "analyzer/program/code_size.h"
#include "analyzer/program/kernel.h"

namespace vramfit {

class DeviceGraph;

/// Without its scope, its template arguments and its parameters.
std::string plain_name(const llvm::Function& function);

/// Reads what kernels need from their code as it is written, without running or optimising it.
class KernelSurvey {
 public:
  explicit KernelSurvey(DeviceGraph& graph) : graph_(graph) {}

  /// A thread has `registers` bytes of them. The result has no `children`, and its module is taken
  /// to hold it alone. Its lower bounds hold only if the compiler removes nothing.
  Kernel describe(llvm::Function& body, Integer registers);

 private:
  /// The variables of one function.
  struct Locals {
    Range in_memory = Range::of(0);
    Integer others = 0;  ///< Those that may live in registers.
    Integer instructions = 0;
    Integer loaded = 0;  ///< The bytes of numbers that it reads from other memory.
    Integer largest = 0;
    Location largest_at;
  };

  const Locals& locals(const llvm::Function& function);
  void add_sizes(Kernel& kernel, Integer registers);

  DeviceGraph& graph_;
  CodeSize code_size_;
  std::map<const llvm::Function*, Locals> locals_;
};

}  // namespace vramfit
