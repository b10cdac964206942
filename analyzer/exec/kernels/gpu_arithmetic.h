#pragma once

#include "analyzer/exec/interpreter/machine.h"

namespace vramfit {

/// The host's arithmetic, but `unknown` wherever a GPU may give other bits.
class GpuArithmetic {
 public:
  GpuArithmetic(const Arithmetic& arithmetic, Value unknown, std::uint64_t& work)
      : arithmetic_(arithmetic), unknown_(unknown), work_(work) {}

  /// Of operands that are known bits or exact pointers.
  Value compute(const Instruction& instruction, Value a, Value b);

 private:
  Value to_integer(const Instruction& instruction, Value real);
  Value on_integers(const Instruction& instruction, Value a, Value b);

  Arithmetic arithmetic_;
  Value unknown_;
  std::uint64_t& work_;
};

}  // namespace vramfit
