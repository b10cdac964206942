#pragma once

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "analyzer/exec/code/image.h"

namespace vramfit {

/// Translates the instructions of one function, other than its control flow.
class InstructionLowering {
 public:
  InstructionLowering(const llvm::Function& function, Image& image, Code& code);

  void lower(const llvm::Instruction& source, Block& block);
  Operand operand(const llvm::Value* value);
  [[nodiscard]] unsigned bits_of(llvm::Type* type) const;

 private:
  Operand number(std::uint64_t bits);
  Operand temporary() { return static_cast<Operand>(code_.registers++); }
  /// Appends an instruction. Unless `result` says otherwise, it defines the source's value.
  Instruction& emit(Opcode opcode, unsigned bits, Operand a = no_operand, Operand b = no_operand,
                    std::int64_t number = 0);
  /// The same, into a register of its own.
  Operand compute(Opcode opcode, unsigned bits, Operand a, Operand b = no_operand,
                  std::int64_t number = 0);
  void emit_select(unsigned bits, Operand condition, Operand if_true, Operand if_false);
  void emit_with_arguments(Opcode opcode, std::int64_t number = 0);

  /// A constant that is wider than a `Value` is put together before each instruction that uses it.
  void build_wide_constants(const llvm::Instruction& source);
  void lower_operation(const llvm::Instruction& source);
  bool lower_scalar(const llvm::Instruction& source);
  bool lower_cast(const llvm::CastInst& cast);
  void lower_compare(const llvm::ICmpInst& compare);
  void lower_address(const llvm::GetElementPtrInst& address);
  bool lower_aggregate(const llvm::Instruction& source);
  void lower_atomic(const llvm::AtomicRMWInst& update);
  void lower_exchange(const llvm::AtomicCmpXchgInst& exchange);
  void lower_call(const llvm::CallBase& call);
  bool lower_intrinsic(const llvm::IntrinsicInst& call);
  bool lower_arithmetic_intrinsic(const llvm::IntrinsicInst& call);
  void emit_pair(llvm::Type* type, Operand first, Operand second);

  Image& image_;
  Code& code_;
  const llvm::DataLayout& layout_;
  llvm::DenseMap<const llvm::Value*, Operand> operands_;
  const llvm::Instruction* source_ = nullptr;
  Block* block_ = nullptr;
};

}  // namespace vramfit
