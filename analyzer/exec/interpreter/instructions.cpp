// The instructions that neither branch nor call.
#include "analyzer/exec/interpreter/activation.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

using Kind = Value::Kind;

/// Stands for a type that no handler names.
constexpr std::uint64_t unmatched_selector = 0;

}  // namespace

Value Activation::named(Operand operand, unsigned bits) {
  const Value value = get(operand);
  if (operand < 0 || !value.is(Kind::Unknown) || bits > 64) return value;
  const Expr symbol = machine_.recorder.symbol(value.cause(), Range::of_type(bits, bits > 1));
  return registers_[operand] = machine_.values.integer(symbol, bits);
}

Value Activation::binary(const Instruction& instruction, State& state) {
  Value a = get(instruction.a);
  Value b = get(instruction.b);
  if (a.is_known() && b.is_known() && instruction.bits <= 64) {
    if (const auto result = compute_known(instruction.opcode, instruction.bits, a.bits(), b.bits()))
      return instruction.opcode <= Opcode::Xor
                 ? machine_.observers.on_binary(instruction, a, b, *result)
                 : Value::known(*result);
  }
  if (instruction.opcode >= Opcode::Equal && !holds_pointer(a) && !holds_pointer(b)) {
    a = named(instruction.a, instruction.bits);
    b = named(instruction.b, instruction.bits);
  }
  return machine_.observers.on_formula(
      instruction, a, b,
      machine_.arithmetic(state).binary(instruction.opcode, instruction.bits, a, b));
}

Value Activation::select_value(const Instruction& instruction, State& state) {
  const Expr condition = machine_.values.to_expr(named(instruction.c, 1), 1, false, state.facts);
  return machine_.values.choose(condition, get(instruction.a), get(instruction.b),
                                instruction.bytes());
}

Value Activation::index(const Instruction& instruction, State& state) {
  const Value base = get(instruction.a);
  const Value position = get(instruction.b);
  if (holds_pointer(position)) return machine_.values.havoc({base, position});
  if (base.is(Kind::Unknown)) return base;
  // Addresses wrap as 64-bit integers do, so those need no range of their own.
  Expr count = instruction.bits == 64 && instruction.c == no_operand
                   ? state.facts.simplify(machine_.values.low_bits_of(position, 64))
                   : machine_.values.to_expr(position, instruction.bits, true, state.facts);
  if (instruction.c != no_operand) count = within(count, {0, get(instruction.c).bits() - 1});
  return machine_.arithmetic(state).advance(base, count * instruction.number);
}

Value Activation::create_on_stack(State& state, const Expr& bytes) {
  const ObjectId id = machine_.objects.create_on_stack(state, bytes);
  machine_.observers.on_stack_object(id);
  return Value::pointer(id);
}

Value Activation::allocate(const Instruction& instruction, State& state) {
  const Expr bytes =
      machine_.values.to_expr(get(instruction.a), instruction.bits, false, state.facts) *
      instruction.number;
  return current_ == 0 ? create_on_stack(state, bytes)
                       : Value::pointer(machine_.objects.create_on_heap(state, bytes));
}

Value Activation::load(const Instruction& instruction, State& state) {
  const Value address = get(instruction.a);
  Access access = machine_.access(state);
  machine_.recorder.uncompilable_steps += instruction.number == 1 ? 1 : 0;
  const bool may_be_pointer = instruction.opcode == Opcode::Load && instruction.bits >= 64;
  Value value =
      machine_.observers.on_load(state, address, instruction.bytes(),
                                 access.load(address, instruction.bytes(), may_be_pointer));
  if (const CauseId writer = instruction.number == 1 ? access.other_writer(address) : 0)
    return machine_.values.havoc({value}, writer);
  if (value.is(Kind::Unknown))
    value = machine_.surroundings.name_loaded(state, instruction, address, value);
  return value.is_known() ? machine_.observers.on_known_load(
                                address, Value::known(low_bits(value.bits(), instruction.bits)))
                          : value;
}

Value Activation::opaque(const Instruction& instruction, State& state) {
  const auto operands = values_of(instruction);
  if (instruction.opcode == Opcode::Fold) {
    if (const auto result = fold_intrinsic(machine_.values, *instruction.source, operands))
      return *result;
  }
  machine_.recorder.uncompilable_steps += instruction.opcode == Opcode::Opaque ? 1 : 0;
  CauseId cause = 0;
  for (const Value operand : operands) {
    machine_.values.escape(operand);
    cause = machine_.recorder.more_severe(cause, machine_.values.cause_of(operand));
  }
  const Value result = machine_.values.havoc({}, cause);
  for (std::size_t i = 0; i < operands.size() && instruction.number == 1; ++i) {
    if (arguments_of(instruction)[i].is_pointer)
      machine_.access(state).clobber(operands[i], result.cause());
  }
  return result;
}

Value Activation::selector_for(const Instruction& instruction, Value exception) {
  if (exception.is(Kind::Choice)) {
    const Choice& choice = exception.choice();
    return machine_.values.choose(choice.condition, selector_for(instruction, choice.if_true),
                                  selector_for(instruction, choice.if_false), 4);
  }
  const Value type = exception.has_object()
                         ? machine_.objects.exception_types.lookup(exception.object())
                         : exception;
  for (const Value handler : values_of(instruction)) {
    if (!handler.is(Kind::Pointer)) break;
    if (!type.is(Kind::Pointer)) return machine_.values.havoc({type});
    if (machine_.image.catches(handler.object(), type.object()))
      return Value::known(handler.object() + 1);
  }
  return Value::known(unmatched_selector);
}

Value Activation::land(const Instruction& instruction, State& state) {
  const Value exception = Values::resolve(registers_[instruction.result], state.facts);
  return machine_.values.assemble(
      {{0, 8, exception}, {8, 4, selector_for(instruction, exception)}, {12, 4, Value()}});
}

// The list says that the registers are used up, so every argument is read from the stack area.
void Activation::start_varargs(Value list, State& state) {
  constexpr std::uint64_t registers_used_up = 48 | std::uint64_t{176} << 32U;
  Access access = machine_.access(state);
  const ObjectId area = machine_.objects.create_on_heap(state, object_limit);
  std::int64_t offset = 0;
  for (std::size_t i = code_.copied_parameters.size(); i < arguments_.values.size(); ++i) {
    const unsigned bytes = i < arguments_.types.size() ? arguments_.types[i].bytes : 8;
    const unsigned slot = bytes > 8 ? 16 : 8;
    offset = static_cast<std::int64_t>(llvm::alignTo(offset, slot));
    access.store(Value::pointer(area, offset), arguments_.values[i], bytes);
    offset += slot;
  }
  access.store(list, Value::known(registers_used_up), 8);
  access.store(machine_.arithmetic(state).advance(list, 8), Value::pointer(area), 8);
  access.store(machine_.arithmetic(state).advance(list, 16), Value::known(0), 8);
}

Value Activation::evaluate(const Instruction& instruction, State& state) {
  Arithmetic arithmetic = machine_.arithmetic(state);
  const Opcode opcode = instruction.opcode;
  const unsigned bits = instruction.bits;
  const unsigned from_bits = instruction.from_bits;
  const auto number = static_cast<unsigned>(instruction.number);
  const auto a = [&] { return get(instruction.a); };
  const auto b = [&] { return get(instruction.b); };
  if ((bits > 64 || from_bits > 64) && instruction.a != no_operand) {
    if (const auto result = compute_wide(machine_.values, instruction, a(),
                                         instruction.b != no_operand ? b() : Value()))
      return *result;
  }
  switch (opcode) {
    case Opcode::UOverflows:
    case Opcode::SOverflows:
      return arithmetic.overflows(static_cast<Opcode>(number), bits, opcode == Opcode::SOverflows,
                                  a(), b());
    case Opcode::Truncate:
    case Opcode::ZeroExtend:
    case Opcode::SignExtend:
      return machine_.observers.on_conversion(instruction, a(),
                                              arithmetic.resize(opcode, from_bits, bits, a()));
    case Opcode::RealOperation:
      return arithmetic.real_operation(static_cast<RealOp>(number), bits, a(), b());
    case Opcode::RealCompare:
      return arithmetic.real_compare(number, bits, a(), b());
    case Opcode::RealResize:
      return arithmetic.real_resize(from_bits, bits, a());
    case Opcode::UToReal:
    case Opcode::SToReal:
      return arithmetic.to_real(from_bits, opcode == Opcode::SToReal, bits, a());
    case Opcode::FromReal:
      return machine_.observers.on_conversion(instruction, a(),
                                              arithmetic.from_real(from_bits, bits, a()));
    case Opcode::Move:
      return a();
    case Opcode::Select:
      return select_value(instruction, state);
    case Opcode::Offset:
      return arithmetic.advance(a(), instruction.number);
    case Opcode::Index:
      return index(instruction, state);
    case Opcode::Slice:
      return machine_.values.slice(a(), (from_bits + 7) / 8, number, instruction.bytes());
    case Opcode::Splice:
      return machine_.values.replace_part(a(), (from_bits + 7) / 8,
                                          {number, instruction.bytes(), b()});
    case Opcode::Fold:
    case Opcode::Opaque:
      return opaque(instruction, state);
    case Opcode::Alloca:
      return allocate(instruction, state);
    case Opcode::Land:
      return land(instruction, state);
    default:
      return binary(instruction, state);
  }
}

bool Activation::step(const Instruction& instruction, State& state) {
  if (instruction.opcode < Opcode::Load || instruction.opcode == Opcode::Land) {
    registers_[instruction.result] = evaluate(instruction, state);
    return true;
  }
  const Value address = get(instruction.a);
  Access access = machine_.access(state);
  const auto length = [&] {
    return machine_.values.to_expr(get(instruction.c), instruction.bits, false, state.facts);
  };
  if (machine_.observers.is_in_gpu_thread() &&
      machine_.observers.on_gpu_access(
          instruction.opcode, state, address,
          instruction.b != no_operand ? get(instruction.b) : Value(),
          instruction.c != no_operand ? length() : Expr(instruction.bytes()))) {
    return true;
  }
  switch (instruction.opcode) {
    case Opcode::Copy:
      machine_.copy(state, address, get(instruction.b), length());
      return true;
    case Opcode::Fill:
      access.fill(address, get(instruction.b), length());
      return true;
    case Opcode::StartVarargs:
      start_varargs(address, state);
      return true;
    default:
      break;
  }
  if (!address.is(Kind::Pointer) && access.is_null(Values::resolve(address, state.facts)))
    return false;
  if (instruction.opcode == Opcode::Store) {
    if (instruction.bits != 64 ||
        !machine_.callbacks.store_for_readers(state, address, get(instruction.b)))
      access.store(address, get(instruction.b), instruction.bytes());
    machine_.observers.on_store(address, get(instruction.b));
    return true;
  }
  registers_[instruction.result] = load(instruction, state);
  return true;
}

}  // namespace vramfit
