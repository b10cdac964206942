#include "analyzer/exec/kernels/gpu_arithmetic.h"

#include <llvm/IR/Instructions.h>

#include <bit>
#include <cmath>

#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

/// nvcc fuses a product with the sum that takes it, and then does not round it.
bool may_be_fused(const Instruction& product, Value a, Value b) {
  const auto only_reads = [](const llvm::User* user) {
    return llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst, llvm::FCmpInst>(user);
  };
  if (!llvm::isa<llvm::CallBase>(product.source) &&
      llvm::all_of(product.source->users(), only_reads))
    return false;
  const auto is_rounded = [](auto x, auto y) { return std::fma(x, y, -(x * y)) != 0; };
  return product.bits == 64
             ? is_rounded(std::bit_cast<double>(a.bits()), std::bit_cast<double>(b.bits()))
             : is_rounded(std::bit_cast<float>(static_cast<std::uint32_t>(a.bits())),
                          std::bit_cast<float>(static_cast<std::uint32_t>(b.bits())));
}

}  // namespace

Value GpuArithmetic::compute(const Instruction& instruction, Value a, Value b) {
  const unsigned bits = instruction.bits;
  const unsigned from_bits = instruction.from_bits;
  const auto op = static_cast<RealOp>(instruction.number);
  switch (instruction.opcode) {
    using enum Opcode;
    case Truncate:
    case ZeroExtend:
    case SignExtend:
      return arithmetic_.resize(instruction.opcode, from_bits, bits, a);
    case RealOperation:
      // The GPU's own logarithms and powers differ from the host's in their last bits.
      if (bits < 32 || op == RealOp::Log || op == RealOp::Log2 || op == RealOp::Pow ||
          (op == RealOp::Multiply && may_be_fused(instruction, a, b)))
        return unknown_;
      return arithmetic_.real_operation(op, bits, a, b);
    case RealCompare:
      return arithmetic_.real_compare(instruction.number, bits, a, b);
    case RealResize:
      return arithmetic_.real_resize(from_bits, bits, a);
    case UToReal:
    case SToReal:
      return arithmetic_.to_real(from_bits, instruction.opcode == SToReal, bits, a);
    case FromReal:
      return to_integer(instruction, a);
    case UOverflows:
    case SOverflows:
      return unknown_;
    default:
      return on_integers(instruction, a, b);
  }
}

/// The GPU saturates where x86-64 does not.
Value GpuArithmetic::to_integer(const Instruction& instruction, Value real) {
  const Value wide = arithmetic_.from_real(instruction.from_bits, 64, real);
  const bool is_signed = llvm::isa<llvm::FPToSIInst>(instruction.source);
  return wide.is_known() && wide.offset() != INT64_MIN &&
                 Range::of_type(instruction.bits, is_signed).contains(Integer{wide.offset()})
             ? Value::known(low_bits(wide.bits(), instruction.bits))
             : unknown_;
}

Value GpuArithmetic::on_integers(const Instruction& instruction, Value a, Value b) {
  const Opcode opcode = instruction.opcode;
  if (!a.is_known() || !b.is_known()) {
    work_ += tuning::work_of_general_step;
    return arithmetic_.binary(opcode, instruction.bits, a, b);
  }
  // The GPU does not mask the count of a shift.
  if (opcode >= Opcode::Shl && opcode <= Opcode::AShr && b.bits() >= instruction.bits)
    return unknown_;
  const auto result = compute_known(opcode, instruction.bits, a.bits(), b.bits());
  return result ? Value::known(*result) : unknown_;
}

}  // namespace vramfit
