// Memory. The code itself makes an aligned access to a window that is open, and `FlatMemory` any
// other.
#include <bit>

#include "analyzer/exec/compiled/flat_memory.h"
#include "analyzer/exec/compiled/translation.h"
#include "analyzer/exec/tuning.h"

namespace vramfit::compiled {
namespace {

Word run_load(Runtime* runtime, std::int64_t view, std::uint64_t offset, std::uint64_t bytes) {
  return runtime->memory->load({view, offset}, bytes);
}

std::uint64_t run_store(Runtime* runtime, std::int64_t view, std::uint64_t offset,
                        std::int64_t value_view, std::uint64_t value, std::uint64_t bytes) {
  return runtime->memory->store({view, offset}, {value_view, value}, bytes) ? 1 : 0;
}

std::uint64_t run_copy(Runtime* runtime, std::int64_t view, std::uint64_t offset,
                       std::int64_t from_view, std::uint64_t from, std::uint64_t bytes) {
  return runtime->memory->copy({view, offset}, {from_view, from}, bytes) ? 1 : 0;
}

std::uint64_t run_fill(Runtime* runtime, std::int64_t view, std::uint64_t offset,
                       std::uint64_t byte, std::uint64_t bytes) {
  return runtime->memory->fill({view, offset}, byte, bytes) ? 1 : 0;
}

std::int64_t run_local(Runtime* runtime, std::uint64_t depth, std::uint64_t bytes) {
  return runtime->memory->make_local(depth, bytes);
}

}  // namespace

Translation::Place Translation::locate(const Held& address, unsigned bytes, std::size_t kinds,
                                       llvm::BasicBlock* slow) {
  const unsigned width = std::bit_ceil(bytes);
  llvm::Value* view = ir_.CreatePtrAdd(load_pointer(runtime_, offsetof(Runtime, views)),
                                       ir_.CreateMul(address.view, word(sizeof(View))));
  llvm::Value* index = ir_.CreateUDiv(address.bits, word(Slab::size));
  branch_likely(ir_.CreateAnd(ir_.CreateICmpULT(index, load_word(view, offsetof(View, count))),
                              ir_.CreateIsNull(ir_.CreateAnd(address.bits, width - 1))),
                new_block(), slow);
  llvm::Value* window = ir_.CreatePtrAdd(load_pointer(view, offsetof(View, windows)),
                                         ir_.CreateMul(index, word(sizeof(Window))));
  llvm::Value* within = ir_.CreateURem(address.bits, word(Slab::size));
  llvm::Value* place = ir_.CreatePtrAdd(load_pointer(window, kinds), within);
  return {window, within, ir_.CreateAlignedLoad(ir_.getIntNTy(8 * bytes), place, llvm::Align())};
}

Translation::Held Translation::load(const Held& address, unsigned bytes, bool may_be_pointer) {
  llvm::BasicBlock* slow = new_block();
  llvm::BasicBlock* done = new_block();
  const Place place = locate(address, bytes, offsetof(Window, readable), slow);
  llvm::Value* is_pointer =
      may_be_pointer ? ir_.CreateICmpEQ(place.kinds, word(pointer_kinds)) : ir_.getFalse();
  branch_likely(ir_.CreateOr(ir_.CreateIsNull(place.kinds), is_pointer), new_block(), slow);
  llvm::Value* data =
      ir_.CreatePtrAdd(load_pointer(place.window, offsetof(Window, data)), place.within);
  Held quick = hold(ir_.CreateAlignedLoad(ir_.getIntNTy(8 * bytes), data, llvm::Align()));
  if (may_be_pointer) {
    llvm::Value* offset =
        ir_.CreateSExt(ir_.CreateTrunc(quick.bits, ir_.getIntNTy(offset_bits)), ir_.getInt64Ty());
    quick.view = ir_.CreateSelect(is_pointer, ir_.CreateLShr(quick.bits, offset_bits), quick.view);
    quick.bits = ir_.CreateSelect(is_pointer, offset, quick.bits);
  }
  llvm::BasicBlock* after_quick = ir_.CreateBr(done)->getParent();

  ir_.SetInsertPoint(slow);
  llvm::Value* loaded = call_helper(run_load, {address.view, address.bits, word(bytes)});
  const Held found{ir_.CreateExtractValue(loaded, 0), ir_.CreateExtractValue(loaded, 1)};
  require(may_be_pointer ? ir_.CreateNot(is_view(found, failed_view))
                         : is_view(found, number_view));
  llvm::BasicBlock* after_slow = ir_.CreateBr(done)->getParent();

  ir_.SetInsertPoint(done);
  const auto either = [&](llvm::Value* if_quick, llvm::Value* if_slow) -> llvm::Value* {
    llvm::PHINode* phi = ir_.CreatePHI(ir_.getInt64Ty(), 2);
    phi->addIncoming(if_quick, after_quick);
    phi->addIncoming(if_slow, after_slow);
    return phi;
  };
  return {may_be_pointer ? either(quick.view, found.view) : word(number_view),
          either(quick.bits, found.bits), word(0)};
}

void Translation::overwrite(llvm::Value* array, llvm::Value* within, llvm::Value* value) {
  llvm::Value* undo = load_pointer(runtime_, offsetof(Runtime, next_undo));
  require(ir_.CreateICmpNE(undo, load_pointer(runtime_, offsetof(Runtime, last_undo))));
  llvm::Value* whole = ir_.CreatePtrAdd(array, ir_.CreateAnd(within, Slab::size - Page::word));
  ir_.CreateStore(load_word(whole, 0), member(undo, offsetof(Undo, bits)));
  ir_.CreateStore(whole, member(undo, offsetof(Undo, place)));
  ir_.CreateStore(member(undo, sizeof(Undo)), member(runtime_, offsetof(Runtime, next_undo)));
  ir_.CreateAlignedStore(value, ir_.CreatePtrAdd(array, within), llvm::Align());
}

void Translation::store(const Held& address, const Held& value, unsigned bytes) {
  llvm::BasicBlock* slow = new_block();
  llvm::BasicBlock* first_write = new_block();
  llvm::BasicBlock* done = new_block();
  const Place place = locate(address, bytes, offsetof(Window, writable), slow);
  llvm::Type* type = place.kinds->getType();
  const std::uint64_t in_the_way = low_bits(~repeated(Byte::Uninitialized), 8 * bytes);
  branch_likely(ir_.CreateAnd(ir_.CreateIsNull(ir_.CreateAnd(place.kinds, in_the_way)),
                              is_view(value, number_view)),
                new_block(), slow);
  overwrite(load_pointer(place.window, offsetof(Window, data)), place.within,
            ir_.CreateTrunc(value.bits, type));
  ir_.CreateCondBr(ir_.CreateIsNull(place.kinds), done, first_write);

  ir_.SetInsertPoint(first_write);
  overwrite(load_pointer(place.window, offsetof(Window, writable)), place.within,
            llvm::Constant::getNullValue(type));
  ir_.CreateBr(done);

  ir_.SetInsertPoint(slow);
  require(ir_.CreateIsNotNull(
      call_helper(run_store, {address.view, address.bits, value.view, value.bits, word(bytes)})));
  ir_.CreateBr(done);
  ir_.SetInsertPoint(done);
}

void Translation::spend_on_bytes(llvm::Value* bytes) {
  require(ir_.CreateICmpULE(bytes, word(tuning::max_compiled_copy_bytes)));
  spend(ir_.CreateMul(bytes, word(tuning::work_of_moved_byte)));
}

void Translation::copy(const Held& to, const Held& from, llvm::Value* bytes) {
  spend_on_bytes(bytes);
  require(
      ir_.CreateIsNotNull(call_helper(run_copy, {to.view, to.bits, from.view, from.bits, bytes})));
}

Translation::Held Translation::make_local(std::uint64_t bytes) {
  require(ir_.getInt1(bytes <= tuning::max_compiled_copy_bytes));
  spend(word(bytes / Page::size));
  const Held local{call_helper(run_local, {depth_, word(bytes)}), word(0), word(0)};
  require(ir_.CreateNot(is_view(local, failed_view)));
  depth_ = ir_.CreateAdd(depth_, word(1));
  return local;
}

bool Translation::translate_access(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (opcode > Opcode::Fill || instruction.bits == 0) return false;
  if (opcode == Opcode::Alloca) {
    if (instruction.a >= 0 || code_.constants[~instruction.a] != Value::known(1)) return false;
    set(instruction.result, make_local(instruction.number));
    return true;
  }
  const Held address = get(instruction.a);
  const unsigned low = std::min(instruction.bytes(), Page::word);
  const unsigned high = instruction.bytes() - low;
  const Held upper{address.view, ir_.CreateAdd(address.bits, word(low))};
  if (opcode == Opcode::Store) {
    const Held value = get(instruction.b);
    if (high != 0) {
      require(is_view(value, number_view));
      store(upper, hold(value.high), high);
    }
    store(address, value, low);
  } else if (opcode == Opcode::Copy) {
    llvm::Value* bytes = hold(number(instruction.c, instruction.bits)).bits;
    copy(address, get(instruction.b), bytes);
  } else if (opcode == Opcode::Fill) {
    llvm::Value* bytes = hold(number(instruction.c, instruction.bits)).bits;
    llvm::Value* byte = hold(number(instruction.b, 8)).bits;
    spend_on_bytes(bytes);
    require(ir_.CreateIsNotNull(call_helper(run_fill, {address.view, address.bits, byte, bytes})));
  } else {
    // Others may write what is volatile.
    if (instruction.number == 1) return false;
    Held value = load(address, low, opcode == Opcode::Load && instruction.bits == 64);
    if (high != 0) value.high = load(upper, high, false).bits;
    if (instruction.bits < 64)
      value.bits = ir_.CreateAnd(value.bits, low_bits(~0ULL, instruction.bits));
    set(instruction.result, value);
  }
  return true;
}

}  // namespace vramfit::compiled
