#pragma once

// `Code` is a function in the form that the interpreter runs. `Image` lowers it from LLVM IR at its
// first call: scalars go to numbered registers, address arithmetic becomes byte offsets, and blocks
// are ordered so that every edge leads forward. Structs stay in memory, so that a known member next
// to an unknown one stays known.
//
//   return rows[i].size;   // with rows of 16 bytes, and `size` at byte 8
//
// becomes an `Index` by 16, an `Offset` by 8, a `Load` and a `Return`.

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/exec/memory/value.h"

namespace llvm {
class Function;
class Instruction;
}  // namespace llvm

namespace vramfit {

/// A register of the frame if it is not negative, else the constant at `~operand`.
using Operand = std::int32_t;
inline constexpr Operand no_operand = INT32_MIN;

enum class Opcode : std::uint8_t {
  // Integers and pointers, of `bits`.
  Add,
  Sub,
  Mul,
  UDiv,
  SDiv,
  URem,
  SRem,
  Shl,
  LShr,
  AShr,
  And,
  Or,
  Xor,
  Equal,
  NotEqual,
  ULess,
  ULessEqual,
  SLess,
  SLessEqual,
  /// Whether the `Opcode` in `number` overflows on unsigned or signed operands.
  UOverflows,
  SOverflows,
  Truncate,
  ZeroExtend,
  SignExtend,  ///< From `from_bits`.
  // Floating point, of `bits`.
  RealOperation,  ///< The `RealOp` in `number`.
  RealCompare,    ///< `number` has a bit for each of equal, greater, less and unordered.
  RealResize,
  UToReal,
  SToReal,
  FromReal,
  Move,
  Select,
  Offset,  ///< `a + number`.
  Index,   ///< `a + b * number`. If there is a `c`, `b` is below it.
  Slice,   ///< `bits` at byte `number` of `a`, which has `from_bits`.
  Splice,  ///< `a`, of `from_bits`, with `b`, of `bits`, at byte `number`.
  Fold,    ///< A pure intrinsic that LLVM evaluates on concrete arguments.
  Opaque,  ///< An unknown result from the arguments. If `number` is 1, it may write through them.
  Alloca,  ///< `a * number` bytes.
  Load,    ///< `number` is 1 if it is volatile or atomic, here and in the next.
  LoadReal,
  Store,
  Copy,
  Fill,
  StartVarargs,
  Call,  ///< Of `a`. If `number` is 1, an exception takes the block's second edge.
  Land,  ///< Receives an exception, which is the block's last phi. The arguments are the types that
         ///< are caught.
  // The last of a block.
  Jump,
  Branch,
  Switch,
  Return,
  Resume,
  Unreachable,
  Unfollowed,  ///< Control flow that the executor cannot follow.
};

struct Argument {
  Operand operand = no_operand;
  std::uint32_t bytes = 0;
  bool is_real = false;
  bool is_pointer = false;
  bool read_only = false;
  std::uint32_t extent = 0;  ///< The bytes of the one member that it points to, if it does.
};

struct Instruction {
  Opcode opcode = Opcode::Move;
  std::uint32_t bits = 0;
  std::uint32_t from_bits = 0;
  Operand result = no_operand;
  Operand a = no_operand;
  Operand b = no_operand;
  Operand c = no_operand;
  /// A stretch of `Code::arguments`.
  std::uint32_t first_argument = 0;
  std::uint32_t argument_count = 0;
  std::int64_t number = 0;
  const llvm::Instruction* source = nullptr;

  [[nodiscard]] unsigned bytes() const { return (bits + 7) / 8; }
};

/// Blocks are numbered so that every edge leads to a higher number. A loop's blocks are contiguous,
/// and its back edges lead to a last, empty block of its own.
using BlockIndex = std::uint32_t;

struct Edge {
  BlockIndex target = 0;
  std::vector<Operand> values;  ///< One for each phi of the target.
  std::uint64_t label = 0;      ///< Of a `Switch`, whose first edge is the default.
  /// It leads to a crash or a failing exit, and takes no memory on the way.
  bool doomed = false;
};

struct LoopInfo {
  BlockIndex back = 0;
  std::vector<BlockIndex> tests;  ///< The header and the latches, where a loop's own test is.
  const llvm::Instruction* source = nullptr;
  bool has_exit = false;  ///< Other than by an exception or a failure.
};

struct Block {
  std::vector<Instruction> instructions;
  /// For a call that may unwind: where it goes on, then its landing pad.
  std::vector<Edge> edges;
  std::vector<Operand> phis;
  std::vector<unsigned> phi_bytes;
  std::vector<bool> phi_is_real;
  std::optional<LoopInfo> loop;  ///< Of a header.
};

/// A function in the form that the executor runs. Its parameters are its first registers.
struct Code {
  std::vector<Block> blocks;
  std::vector<Value> constants;
  std::vector<Argument> arguments;
  /// For each parameter, the bytes to copy if it is a struct passed by value, else zero.
  std::vector<std::uint64_t> copied_parameters;
  unsigned registers = 0;
  unsigned result_bytes = 0;
};

}  // namespace vramfit
