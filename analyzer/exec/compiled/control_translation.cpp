// Blocks, iterations and calls.
#include "analyzer/exec/compiled/translation.h"
#include "analyzer/exec/tuning.h"

namespace vramfit::compiled {
namespace {

/// The members of what a callee returns.
enum Returned : std::uint8_t { ReturnedView, ReturnedBits, ReturnedHigh, ReturnedFuel };
constexpr unsigned fixed_parameters = 3;

bool may_give_pointer(const Instruction& instruction) {
  switch (instruction.opcode) {
    using enum Opcode;
    case Load:
      return instruction.bits == 64;
    case Move:
    case Select:
    case Offset:
    case Index:
    case Alloca:
    case Call:
      return true;
    default:
      return false;
  }
}

void note_results(std::span<const Block> blocks, llvm::DenseMap<Operand, bool>& may_point) {
  for (const Block& block : blocks) {
    for (const Operand phi : block.phis) may_point[phi] = true;
    for (const Instruction& instruction : block.instructions) {
      if (instruction.result != no_operand)
        may_point[instruction.result] |= may_give_pointer(instruction);
    }
  }
}

std::size_t size_of(std::span<const Block> blocks) {
  std::size_t size = 0;
  for (const Block& block : blocks) size += block.instructions.size();
  return size;
}

Word run_shortcut(Runtime* runtime, std::uint64_t index, std::uint64_t first,
                  std::uint64_t second) {
  const Shortcut& shortcut = runtime->shortcuts[index];
  return shortcut.result ? Word{number_view, shortcut.result(first, second)} : Word{failed_view};
}

}  // namespace

void translate_loop(Image& image, const Code& code, BlockIndex header, llvm::Module& module,
                    CompiledLoop& loop) {
  llvm::IRBuilder<> ir(module.getContext());
  Unit unit{image, module, loop};
  const auto blocks = std::span(code.blocks).first(code.blocks[header].loop->back).subspan(header);
  loop.instructions = size_of(blocks);
  llvm::Function* run =
      llvm::Function::Create(llvm::FunctionType::get(ir.getInt8Ty(), {ir.getPtrTy()}, false),
                             llvm::GlobalValue::ExternalLinkage, module.getName(), module);
  Translation(unit, code, *run).translate_loop(header);
  for (; !unit.waiting.empty(); unit.waiting.pop_front()) {
    const Code* callee = unit.waiting.front();
    Translation(unit, *callee, *unit.functions[callee]).translate_function();
  }
}

llvm::Function* Unit::declare(Function& function) {
  const Code& code = image.code(function);
  const auto [entry, is_new] = functions.try_emplace(&code);
  if (!is_new || loop.instructions + size_of(code.blocks) > tuning::max_compiled_instructions)
    return entry->second;
  loop.instructions += size_of(code.blocks);
  loop.callees.push_back(&function);
  waiting.push_back(&code);
  llvm::IRBuilder<> ir(module.getContext());
  llvm::Type* integer = ir.getInt64Ty();
  std::vector<llvm::Type*> types(fixed_parameters + 2 * code.copied_parameters.size(), integer);
  types[0] = ir.getPtrTy();
  llvm::Type* result = llvm::StructType::get(integer, integer, integer, integer);
  return entry->second = llvm::Function::Create(llvm::FunctionType::get(result, types, false),
                                                llvm::GlobalValue::InternalLinkage, "", module);
}

void Translation::translate_loop(BlockIndex header) {
  const Block& first = code_.blocks[header];
  header_ = header;
  depth_ = word(0);
  note_results(std::span(code_.blocks).first(first.loop->back).subspan(header), may_point_);
  ir_.CreateStore(load_word(runtime_, offsetof(Runtime, fuel)), fuel_);
  for (std::size_t i = 0; i < first.phis.size(); ++i)
    set(first.phis[i], load_held(offsetof(Runtime, phis), i));
  llvm::BasicBlock* start = new_block();
  ir_.CreateBr(start);
  ir_.SetInsertPoint(next_iteration_ = new_block());
  llvm::Value* count = member(runtime_, offsetof(Runtime, iterations));
  ir_.CreateStore(ir_.CreateAdd(load_word(count, 0), word(1)), count);
  ir_.CreateBr(start);
  ir_.SetInsertPoint(start);
  start_iteration(first, block_at(header));
  ir_.SetInsertPoint(failure_);
  ir_.CreateStore(fuel(), member(runtime_, offsetof(Runtime, fuel)));
  ir_.CreateRet(ir_.getInt8(0));
  translate_blocks();
}

void Translation::start_iteration(const Block& header, llvm::BasicBlock* body) {
  llvm::Value* phis = load_pointer(runtime_, offsetof(Runtime, phis));
  for (std::size_t i = 0; i < header.phis.size(); ++i) {
    const Held value = get(header.phis[i]);
    ir_.CreateStore(value.view, member(phis, i * sizeof(Word) + offsetof(Word, view)));
    ir_.CreateStore(value.bits, member(phis, i * sizeof(Word) + offsetof(Word, bits)));
  }
  ir_.CreateStore(load_pointer(runtime_, offsetof(Runtime, first_undo)),
                  member(runtime_, offsetof(Runtime, next_undo)));
  ir_.CreateStore(fuel(), member(runtime_, offsetof(Runtime, fuel_of_iteration)));
  llvm::BasicBlock* stop = new_block();
  branch_likely(ir_.CreateICmpSGT(fuel(), load_word(runtime_, offsetof(Runtime, least_fuel))), body,
                stop);
  ir_.SetInsertPoint(stop);
  ir_.CreateStore(fuel(), member(runtime_, offsetof(Runtime, fuel)));
  ir_.CreateRet(ir_.getInt8(1));
}

void Translation::translate_function() {
  note_results(code_.blocks, may_point_);
  ir_.CreateStore(target_.getArg(1), fuel_);
  depth_ = target_.getArg(2);
  require(ir_.CreateICmpULT(depth_, word(tuning::max_compiled_frames)));
  require(ir_.CreateICmpSGT(fuel(), word(-tuning::max_iteration_work)));
  for (unsigned i = 0; i < code_.copied_parameters.size(); ++i) {
    Held value{target_.getArg(fixed_parameters + 2 * i),
               target_.getArg(fixed_parameters + 2 * i + 1), word(0)};
    if (const std::uint64_t bytes = code_.copied_parameters[i]) {
      const Held local = make_local(bytes);
      copy(local, value, word(bytes));
      value = local;
    }
    set(static_cast<Operand>(i), value);
  }
  ir_.CreateBr(block_at(0));
  ir_.SetInsertPoint(failure_);
  const std::array failed{word(failed_view), word(0), word(0), fuel()};
  ir_.CreateAggregateRet(failed.data(), failed.size());
  translate_blocks();
}

llvm::BasicBlock* Translation::block_at(BlockIndex index) {
  llvm::BasicBlock*& block = blocks_[index];
  if (block == nullptr) {
    block = new_block();
    waiting_.push_back(index);
  }
  return block;
}

void Translation::translate_blocks() {
  for (; !waiting_.empty(); waiting_.pop_front()) {
    ir_.SetInsertPoint(blocks_[waiting_.front()]);
    translate_block(code_.blocks[waiting_.front()]);
  }
}

void Translation::translate_block(const Block& block) {
  spend(word(block.instructions.size()));
  const auto body = std::span(block.instructions).first(block.instructions.size() - 1);
  const bool is_whole = std::ranges::all_of(body, [&](const Instruction& each) {
    return (each.opcode != Opcode::Alloca || &block == &code_.blocks.front()) && translate(each);
  });
  if (!is_whole || !translate_end(block)) ir_.CreateBr(failure_);
}

bool Translation::translate(const Instruction& instruction) {
  if (instruction.bits > 128 || instruction.from_bits > 128) return false;
  if (instruction.opcode == Opcode::Call) return translate_call(instruction);
  return instruction.opcode < Opcode::Alloca ? translate_value(instruction)
                                             : translate_access(instruction);
}

llvm::BasicBlock* Translation::along(const Edge& edge) {
  if (header_ && edge.target > code_.blocks[*header_].loop->back) return failure_;
  const llvm::IRBuilderBase::InsertPointGuard here(ir_);
  llvm::BasicBlock* start = new_block();
  ir_.SetInsertPoint(start);
  const bool goes_back = header_of_back_.contains(edge.target);
  const BlockIndex target = goes_back ? header_of_back_[edge.target] : edge.target;
  llvm::SmallVector<Held> values;
  for (const Operand value : edge.values) values.push_back(get(value));
  for (const auto& [phi, value] : llvm::zip(code_.blocks[target].phis, values)) set(phi, value);
  if (goes_back && target != header_)
    require(ir_.CreateICmpSGT(fuel(), word(-tuning::max_iteration_work)));
  ir_.CreateBr(target == header_ ? next_iteration_ : block_at(target));
  return start;
}

bool Translation::translate_end(const Block& block) {
  const Instruction& end = block.instructions.back();
  if (end.opcode == Opcode::Jump) {
    ir_.CreateBr(along(block.edges[0]));
  } else if (end.opcode == Opcode::Branch) {
    llvm::Value* condition = number(end.a, 1);
    llvm::BasicBlock* if_true = along(block.edges[0]);
    ir_.CreateCondBr(condition, if_true, along(block.edges[1]));
  } else if (end.opcode == Opcode::Switch && end.bits <= 64) {
    llvm::Value* value = hold(number(end.a, end.bits)).bits;
    llvm::SwitchInst* choice = ir_.CreateSwitch(value, along(block.edges[0]));
    for (const Edge& edge : std::span(block.edges).subspan(1))
      choice->addCase(ir_.getInt64(edge.label), along(edge));
  } else if (end.opcode == Opcode::Return && !header_ && end.bits <= 128) {
    const Held value = end.a != no_operand ? get(end.a) : hold(word(0));
    const std::array returned{value.view, value.bits, value.high, fuel()};
    ir_.CreateAggregateRet(returned.data(), returned.size());
  } else {
    return false;
  }
  return true;
}

bool Translation::translate_call(const Instruction& call) {
  Function* callee = call.a < 0 ? unit_.image.function(code_.constants[~call.a]) : nullptr;
  const auto types = std::span(code_.arguments).subspan(call.first_argument, call.argument_count);
  if (callee == nullptr || callee->preparation ||
      std::ranges::any_of(types, [](const Argument& each) { return each.bytes > 8; }))
    return false;
  if (callee->model) return call_shortcut(call, *callee);
  llvm::Function* function = callee->has_body ? unit_.declare(*callee) : nullptr;
  if (function == nullptr || function->arg_size() != fixed_parameters + 2 * types.size() ||
      unit_.image.code(*callee).result_bytes != call.bytes())
    return false;
  spend(word(tuning::work_of_helper));
  std::vector<llvm::Value*> arguments{runtime_, fuel(), ir_.CreateAdd(depth_, word(1))};
  for (const Argument& argument : types) {
    const Held value = get(argument.operand);
    arguments.insert(arguments.end(), {value.view, value.bits});
  }
  llvm::Value* returned = ir_.CreateCall(function, arguments);
  const auto part = [&](unsigned index) { return ir_.CreateExtractValue(returned, index); };
  ir_.CreateStore(part(ReturnedFuel), fuel_);
  const Held result{part(ReturnedView), part(ReturnedBits), part(ReturnedHigh)};
  require(ir_.CreateNot(is_view(result, failed_view)));
  set(call.result, result);
  return true;
}

bool Translation::call_shortcut(const Instruction& call, const Function& callee) {
  const auto types = std::span(code_.arguments).subspan(call.first_argument, call.argument_count);
  if (callee.model->shortcut == nullptr || types.size() != callee.model->arity || call.bits == 0 ||
      call.bits > 64)
    return false;
  const std::size_t index = unit_.loop.shortcuts.size();
  unit_.loop.shortcuts.push_back({&callee, types, call.bytes()});
  llvm::Value* first = nullptr;
  llvm::Value* second = nullptr;
  if (types.empty()) {
    const Held counter = load_held(offsetof(Runtime, counters), index);
    first = second = load(counter, 8, false).bits;
    store(counter, hold(ir_.CreateAdd(first, word(1))), 8);
  } else {
    first = number(types.front().operand, 64);
    second = number(types.back().operand, 64);
    spend(word(tuning::work_of_real_function));
  }
  llvm::Value* result = call_helper(run_shortcut, {word(index), first, second});
  require(ir_.CreateICmpEQ(ir_.CreateExtractValue(result, 0), word(number_view)));
  set(call.result,
      hold(ir_.CreateTrunc(ir_.CreateExtractValue(result, 1), ir_.getIntNTy(call.bits))));
  return true;
}

}  // namespace vramfit::compiled
