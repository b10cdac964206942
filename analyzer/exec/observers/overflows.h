#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <span>
#include <vector>

#include "analyzer/exec/code/code.h"
#include "analyzer/exec/memory/recorder.h"

namespace vramfit {

/// Whether an overflow of the instruction is undefined, as that of a signed type is.
bool is_signed_arithmetic(const Instruction& instruction);
/// Unsigned code adds a small negative number to subtract, and means no overflow by it.
inline constexpr std::int64_t least_meant_negative = -(1 << 24);

/// Marks the concrete integers that differ from what exact arithmetic would give, and follows them
/// through the operations that sizes are made of. Masks and remainders drop a mark, so hashes and
/// random numbers, which wrap on purpose, drop theirs. No mark ever changes a value.
class Overflows {
 public:
  explicit Overflows(Recorder& recorder) : recorder_(recorder) {}

  /// `result` of an opcode up to `Xor` on concrete operands, with the mark that it deserves.
  Value binary(const Instruction& instruction, Value a, Value b, std::uint64_t result);
  /// Likewise, of a truncation or an extension.
  Value resize(const Instruction& instruction, Value source, Value result);
  /// Likewise, of a conversion from floating point.
  Value from_real(const Instruction& instruction, Value source, Value result);

  // Memory holds bare bits, so the marks of what is stored are kept beside it.
  void store(Value address, Value value) {
    if (value.mark() != 0 || !stored_.empty()) remember(address, value);
  }
  [[nodiscard]] Value load(Value address, Value value) const {
    return stored_.empty() ? value : recall(address, value);
  }
  void copy(Value to, Value from, const Expr& bytes);

  /// Whether an overflow there still starts a mark.
  [[nodiscard]] bool watches(const Instruction& instruction) const;
  /// Visits each address at which a marked value was stored, with that value.
  void for_each_stored(llvm::function_ref<void(Value, Value)> visit) const;

  /// Records the marked sizes among the arguments of the call that is running.
  void note_sizes(std::span<const Value> arguments, std::span<const Argument> types);

 private:
  struct Mark {
    WrappedSize::Kind kind = WrappedSize::Kind::Wrap;
    SiteId origin = 0;
    unsigned bits = 0;
    unsigned operations = 0;  ///< Since the origin.
    Integer exact = 0;        ///< At the origin.
    Integer intended = 0;
  };

  Value start(const Instruction& instruction, WrappedSize::Kind kind, Integer exact,
              std::uint64_t result);
  Value derive(const Instruction& instruction, Mark mark, Integer intended, std::uint64_t result);
  /// Whether the value is wrong even as an unsigned number.
  [[nodiscard]] bool is_wrong(Value value) const;
  [[nodiscard]] bool has_room(const Instruction& instruction);
  void remember(Value address, Value value);
  [[nodiscard]] Value recall(Value address, Value value) const;

  Recorder& recorder_;
  std::vector<Mark> marks_{Mark{}};
  llvm::DenseMap<const Instruction*, unsigned> marks_made_;
  llvm::DenseMap<std::pair<ObjectId, std::int64_t>, Value> stored_;
};

}  // namespace vramfit
