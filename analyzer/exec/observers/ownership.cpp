#include "analyzer/exec/observers/ownership.h"

#include <algorithm>
#include <bit>

#include "analyzer/exec/interpreter/activation.h"
#include "analyzer/exec/memory/choice.h"
#include "analyzer/exec/tuning.h"
#include "analyzer/expr/polynomial.h"
#include "analyzer/expr/witness.h"

namespace vramfit {
namespace {

/// An upper bound of how many values `expr` can take.
Integer variety_of(const Expr& expr) {
  const std::span<const Expr> operands = expr.operands();
  Integer combinations = expr.op() == Op::Symbol ? unbounded : 1;
  if (expr.op() == Op::Select) {
    combinations = variety_of(operands[1]) + variety_of(operands[2]);
  } else {
    for (const Expr& operand : operands)
      combinations = saturating_product(combinations, variety_of(operand));
  }
  const Integer step = expr.op() == Op::Sum ? Polynomial(expr).content() : 1;
  return std::min(combinations, (expr.range().high - expr.range().low) / step + 1);
}

/// A string of unknown length keeps its text in a buffer with room for any. Zero for other
/// pointers.
Value first_letter(Value pointer, const Memory& memory, Values& values) {
  if (pointer.is(Value::Kind::Choice)) {
    const Value letter = first_letter(pointer.choice().if_true, memory, values);
    return letter.is_known() ? first_letter(pointer.choice().if_false, memory, values) : letter;
  }
  const Object* text = pointer.has_object() ? memory.find(pointer.object()) : nullptr;
  return text != nullptr && text->size.range().low > INT32_MAX ? text->read(0, 1, values)
                                                               : Value::known(0);
}

/// Numbers that are computed from the same unknowns count once.
Integer variety_of(const Object& node, const Memory& memory, Values& values) {
  std::map<std::uint64_t, Integer> by_source;
  const auto add = [&](Value value) {
    // Text or a number that was read, and never tested, can be anything.
    if (value.is(Value::Kind::Unknown) &&
        values.recorder().kind_of(value.cause()) == Cause::Kind::File)
      by_source[0] = unbounded;
    if (!value.is(Value::Kind::Formula)) return;
    Integer& most = by_source[value.expr().symbol_bits()];
    most = std::max(most, variety_of(value.expr()));
  };
  // A node starts with a link, which a summary may have made unknown.
  for (std::uint64_t at = Page::word; at < node.size.number(); at += Page::word) {
    const Value word = node.read(at, Page::word, values);
    add(word);
    add(first_letter(word, memory, values));
    if (!word.is(Value::Kind::Bundle)) continue;
    for (const Part& part : word.bundle().parts) add(part.value);
  }
  Integer variety = 1;
  for (const auto& [source, count] : by_source) variety = saturating_product(variety, count);
  return variety;
}

/// One more than the number of the block that sets each register. Zero for a parameter.
std::vector<BlockIndex> births_of(const Code& code) {
  std::vector<BlockIndex> births(code.registers, 0);
  for (BlockIndex index = 0; index < code.blocks.size(); ++index) {
    for (const Operand phi : code.blocks[index].phis) births[phi] = index + 1;
    for (const Instruction& instruction : code.blocks[index].instructions) {
      if (instruction.result >= 0) births[instruction.result] = index + 1;
    }
  }
  return births;
}

}  // namespace

std::size_t Activation::add_live_pointers(std::vector<Value>& out) const {
  const std::vector<BlockIndex> births = births_of(code_);
  // A register is live if it is set by now and is read later, or in a later iteration of a loop
  // that does not set it again.
  BlockIndex loop_start = 0;
  for (BlockIndex index = 0; index < code_.blocks.size(); ++index) {
    const Block& block = code_.blocks[index];
    if (block.loop && index <= current_ && current_ <= block.loop->back) loop_start = index;
    const BlockIndex set_by_now = calling_ != nullptr ? current_ + 1 : loop_start;
    bool is_ahead = index > current_;
    const auto read = [&](Operand operand) {
      if (operand < 0 || !holds_pointer(registers_[operand])) return;
      if (births[operand] <= (is_ahead ? set_by_now : loop_start) && (is_ahead || loop_start > 0))
        out.push_back(registers_[operand]);
    };
    for (const Instruction& instruction : block.instructions) {
      is_ahead = is_ahead || &instruction == calling_;
      for (const Operand operand : {instruction.a, instruction.b, instruction.c}) read(operand);
      for (const Argument& argument : arguments_of(instruction)) read(argument.operand);
    }
    for (const Edge& edge : block.edges) std::ranges::for_each(edge.values, read);
  }
  return code_.registers;
}

bool OwnershipWatch::is_due() {
  const std::uint32_t visit = ++visits_[recorder_.context()];
  return (visit <= tuning::eager_visits || std::has_single_bit(visit)) &&
         work_ < tuning::ownership_search_steps + recorder_.steps;
}

std::vector<Value> OwnershipWatch::roots_of(const State& state) {
  std::vector<Value> roots = suspended;
  for (const Activation* frame : frames) work_ += frame->add_live_pointers(roots);
  for (std::uint32_t index = 0; index < objects_.stack_top; ++index)
    roots.push_back(Value::pointer(object_id(Region::Stack, index)));
  for (const ObjectId id : values_.escapes()) roots.push_back(Value::pointer(id));
  // Only globals exist in a fresh memory, and one that no path wrote points to no allocation.
  state.memory.for_each_changed(Memory(memory_), [&](ObjectId id, const Object&, const Object&) {
    roots.push_back(Value::pointer(id));
  });
  return roots;
}

void OwnershipWatch::find_lost(const State& state, std::span<const Value> in_flight) {
  if (objects_.allocation_of.size() < 2 || !is_due()) return;
  const std::uint64_t steps = recorder_.steps;
  std::vector<Value> roots = roots_of(state);
  roots.insert(roots.end(), in_flight.begin(), in_flight.end());
  llvm::DenseSet<ObjectId> reached = kept;
  state.memory.for_each_reachable(std::move(roots), [&](ObjectId id) { reached.insert(id); });
  for (const auto& [object, id] : objects_.allocation_of) {
    Ownership& ownership = recorder_.footprint.allocations[id].ownership;
    const Object* held =
        ownership.lost_at || reached.contains(object) ? nullptr : state.memory.find(object);
    if (held == nullptr || held->present == Expr(0)) continue;
    work_ += held->present.constant() ? 0 : tuning::witness_work * held->present.weight();
    if (has_witness(state.facts.simplify(held->present))) ownership.lost_at = recorder_.site();
  }
  work_ += 4 * objects_.allocation_of.size() + recorder_.steps - steps;
  recorder_.steps = steps;
}

void OwnershipWatch::read_keys(const State& state, std::span<const Value> arguments) {
  for (const Value argument : arguments) {
    if (!argument.is(Value::Kind::Pointer) || region_of(argument.object()) != Region::Heap ||
        index_of(argument.object()) < first_of_iteration || values_.has_escaped(argument.object()))
      continue;
    const Object* node = state.memory.find(argument.object());
    if (node == nullptr || node->size.constant().value_or(unbounded) > tuning::max_node_bytes)
      continue;
    const std::uint64_t steps = recorder_.steps;
    Integer& keys = keys_[argument.object()];
    keys = std::max(keys, variety_of(*node, state.memory, values_));
    recorder_.steps = steps;
  }
}

void OwnershipWatch::assign_keys(const State& state) {
  Integer keys = 0;
  std::vector<AllocationId> made;
  for (std::uint32_t index = first_of_iteration; index < objects_.heap_top(); ++index) {
    const ObjectId id = object_id(Region::Heap, index);
    if (const auto found = objects_.allocation_of.find(id); found != objects_.allocation_of.end()) {
      made.push_back(found->second);
    } else if (state.memory.find(id) != nullptr) {
      keys = std::max(keys, keys_.lookup(id));
    }
  }
  for (const AllocationId id : made) recorder_.footprint.allocations[id].ownership.keys = keys;
}

}  // namespace vramfit
