#pragma once

#include <llvm/IR/IRBuilder.h>

#include <deque>

#include "analyzer/exec/compiled/loop_compiler.h"

namespace vramfit::compiled {

/// Adds `CompiledLoop::run` to `module`, under the module's name, and fills in the rest of `loop`.
void translate_loop(Image& image, const Code& code, BlockIndex header, llvm::Module& module,
                    CompiledLoop& loop);

/// What the translations of a loop and of its callees share.
struct Unit {
  Image& image;
  llvm::Module& module;
  CompiledLoop& loop;
  std::map<const Code*, llvm::Function*> functions{};
  std::deque<const Code*> waiting{};

  /// Null where the unit has no room for it. It takes the runtime, the fuel, the depth of its first
  /// local variable and a `Word` for each parameter, and returns a `Held` and the fuel.
  llvm::Function* declare(Function& function);
};

/// Turns one loop, or one function that it calls, into LLVM IR. Each instruction gives what the
/// interpreter would, or else fails.
class Translation {
 public:
  Translation(Unit& unit, const Code& code, llvm::Function& target);

  void translate_loop(BlockIndex header);
  void translate_function();

 private:
  /// A `Word`, and the upper half of a number of more than 64 bits.
  struct Held {
    llvm::Value* view = nullptr;
    llvm::Value* bits = nullptr;
    llvm::Value* high = nullptr;
  };

  // Registers and checks, in translation.cpp.
  llvm::Value* word(std::uint64_t bits) { return ir_.getInt64(bits); }
  Held slots_of(Operand operand);
  Held get(Operand operand);
  void set(Operand operand, Held value);
  Held input(const CompiledLoop::Input& source);
  /// Fails unless it is one.
  llvm::Value* number(Operand operand, unsigned bits);
  Held hold(llvm::Value* number);
  llvm::Value* is_view(const Held& value, std::int64_t view);
  /// The rest of the iteration runs only where `condition` holds.
  void require(llvm::Value* condition);
  llvm::BasicBlock* new_block();
  void branch_likely(llvm::Value* condition, llvm::BasicBlock* likely, llvm::BasicBlock* rare);
  llvm::Value* member(llvm::Value* base, std::size_t offset);
  llvm::Value* load_word(llvm::Value* base, std::size_t offset);
  llvm::Value* load_pointer(llvm::Value* base, std::size_t offset);
  Held load_held(std::size_t table, std::size_t index);
  llvm::Value* fuel();
  void spend(llvm::Value* work);
  /// Calls a function of the executor, which takes the runtime and then 64-bit integers.
  template <class Result, class... Parameters>
  llvm::Value* call_helper(Result (*helper)(Runtime*, Parameters...),
                           std::array<llvm::Value*, sizeof...(Parameters)> arguments) {
    return call_at(reinterpret_cast<std::uintptr_t>(helper), sizeof(Result), arguments);
  }
  llvm::Value* call_at(std::uintptr_t address, std::size_t result_bytes,
                       llvm::ArrayRef<llvm::Value*> arguments);

  // Blocks and calls, in control_translation.cpp. From here on, false means no translation.
  void translate_blocks();
  void translate_block(const Block& block);
  bool translate(const Instruction& instruction);
  bool translate_end(const Block& block);
  llvm::BasicBlock* block_at(BlockIndex index);
  llvm::BasicBlock* along(const Edge& edge);
  void start_iteration(const Block& header, llvm::BasicBlock* body);
  bool translate_call(const Instruction& call);
  bool call_shortcut(const Instruction& call, const Function& callee);

  // Arithmetic, in value_translation.cpp.
  bool translate_value(const Instruction& instruction);
  llvm::Value* binary(const Instruction& instruction, llvm::Value* a, llvm::Value* b);
  void compare(const Instruction& instruction);
  void subtract_words(const Instruction& instruction);
  llvm::Value* overflows(Opcode opcode, bool is_signed, llvm::Value* a, llvm::Value* b);
  llvm::Value* wraps(const Instruction& instruction, llvm::Value* a, llvm::Value* b);
  void watch(const Instruction& instruction, llvm::Value* overflows);
  llvm::Value* resize(const Instruction& instruction);
  llvm::Value* slice_or_splice(const Instruction& instruction);
  void advance(const Instruction& instruction);
  llvm::Value* real(Operand operand, unsigned bits);
  llvm::Value* on_reals(const Instruction& instruction);
  llvm::Value* from_real(const Instruction& instruction);
  llvm::Value* intrinsic(const Instruction& instruction);

  // Memory, in access_translation.cpp.
  struct Place {
    llvm::Value* window = nullptr;
    llvm::Value* within = nullptr;
    llvm::Value* kinds = nullptr;
  };
  bool translate_access(const Instruction& instruction);
  Place locate(const Held& address, unsigned bytes, std::size_t kinds, llvm::BasicBlock* slow);
  Held load(const Held& address, unsigned bytes, bool may_be_pointer);
  /// In a way that can be undone.
  void overwrite(llvm::Value* array, llvm::Value* within, llvm::Value* value);
  void store(const Held& address, const Held& value, unsigned bytes);
  void copy(const Held& to, const Held& from, llvm::Value* bytes);
  void spend_on_bytes(llvm::Value* bytes);
  Held make_local(std::uint64_t bytes);

  Unit& unit_;
  const Code& code_;
  llvm::Function& target_;
  llvm::IRBuilder<> ir_;
  llvm::Value* runtime_;
  llvm::BasicBlock* entry_ = nullptr;
  llvm::BasicBlock* failure_ = nullptr;
  llvm::Value* fuel_ = nullptr;
  llvm::Value* depth_ = nullptr;  ///< Of the next local variable.
  /// Of the loop itself. Empty in a callee.
  std::optional<BlockIndex> header_;
  llvm::BasicBlock* next_iteration_ = nullptr;
  /// What the translated blocks set: false for a register that only ever holds a number.
  llvm::DenseMap<Operand, bool> may_point_;
  llvm::DenseMap<Operand, Held> slots_;
  llvm::DenseMap<BlockIndex, BlockIndex> header_of_back_;
  llvm::DenseMap<BlockIndex, llvm::BasicBlock*> blocks_;
  std::deque<BlockIndex> waiting_;
};

}  // namespace vramfit::compiled
