// The short way through code that works on known values. It gives what the general way would, and
// leaves all else to that.
#include <bit>
#include <type_traits>

#include "analyzer/exec/interpreter/activation.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

using Kind = Value::Kind;

bool is_plain(Value value) { return value.is_known() && value.mark() == 0; }

template <Opcode opcode>
bool may_overflow(unsigned bits, std::uint64_t a, std::uint64_t b) {
  const std::int64_t left = sign_extend(a, bits);
  const std::int64_t right = sign_extend(b, bits);
  std::int64_t exact = 0;
  bool overflows = false;
  if constexpr (opcode == Opcode::Add) {
    overflows = __builtin_add_overflow(left, right, &exact);
  } else if constexpr (opcode == Opcode::Sub) {
    overflows = __builtin_sub_overflow(left, right, &exact) || exact < 0;
  } else if constexpr (opcode == Opcode::Mul) {
    overflows = __builtin_mul_overflow(left, right, &exact);
  } else if constexpr (opcode == Opcode::Shl) {
    overflows = b > 62 || __builtin_mul_overflow(left, std::int64_t{1} << b, &exact);
  } else {
    return false;
  }
  return overflows || std::min(left, right) < least_meant_negative ||
         exact != sign_extend(exact, bits);
}

template <Opcode opcode>
bool on_integers(unsigned bits, Value a, Value b, Value& result) {
  if (!is_plain(a) || !is_plain(b) || bits > 64 || may_overflow<opcode>(bits, a.bits(), b.bits()))
    return false;
  const auto number = compute_known(opcode, bits, a.bits(), b.bits());
  if (number) result = Value::known(*number);
  return number.has_value();
}

/// `on_offsets` is the operation that two pointers into one object take.
template <Opcode opcode, Opcode on_offsets = opcode>
bool on_integers_or_pointers(unsigned bits, Value a, Value b, Value& result) {
  if (!a.is(Kind::Pointer)) return on_integers<opcode>(bits, a, b, result);
  if (!b.is(Kind::Pointer) || a.object() != b.object() || bits != 64) return false;
  result = Value::known(*compute_known(on_offsets, 64, a.bits(), b.bits()));
  return true;
}

bool resize(const Instruction& instruction, Value source, Value& result) {
  if (!is_plain(source) || instruction.from_bits > 64 || instruction.bits > 64) return false;
  const std::int64_t as_signed = sign_extend(source.bits(), instruction.from_bits);
  if (instruction.opcode == Opcode::Truncate && instruction.bits >= 16 &&
      as_signed != sign_extend(source.bits(), instruction.bits))
    return false;
  result = Value::known(instruction.opcode == Opcode::ZeroExtend
                            ? low_bits(source.bits(), instruction.from_bits)
                            : low_bits(as_signed, instruction.bits));
  return true;
}

template <class Real>
bool on_reals(const Instruction& instruction, Value a, Value b, Value& result) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  const auto x = std::bit_cast<Real>(static_cast<Bits>(a.bits()));
  const auto y = std::bit_cast<Real>(static_cast<Bits>(b.bits()));
  const auto give = [&](Real number) {
    result = Value::known(std::bit_cast<Bits>(number));
    return true;
  };
  if (instruction.opcode == Opcode::RealCompare) {
    result = Value::known((instruction.number & outcome_of(x, y)) != 0 ? 1 : 0);
    return true;
  }
  switch (static_cast<RealOp>(instruction.number)) {
    case RealOp::Add:
      return give(x + y);
    case RealOp::Subtract:
      return give(x - y);
    case RealOp::Multiply:
      return give(x * y);
    case RealOp::Divide:
      return give(x / y);
    default:
      return false;
  }
}

bool on_reals(const Instruction& instruction, Value a, Value b, Value& result) {
  if (!a.is_known() || !b.is_known()) return false;
  return instruction.bits == 32
             ? on_reals<float>(instruction, a, b, result)
             : instruction.bits == 64 && on_reals<double>(instruction, a, b, result);
}

bool advance(Value base, std::uint64_t bytes, Value& result) {
  if (!base.is(Kind::Pointer)) return false;
  result = Value::pointer(base.object(), static_cast<std::int64_t>(base.bits() + bytes));
  return true;
}

}  // namespace

inline bool Activation::load_known(const Instruction& instruction, const State& state) {
  const Value address = get(instruction.a);
  if (!address.is(Kind::Pointer) || address.bits() >= object_limit || instruction.number == 1 ||
      machine_.observers.needs_accesses_to(address.object()))
    return false;
  const Object* object = state.memory.find(address.object());
  const std::optional<Value> value =
      object != nullptr ? object->read_whole(address.bits(), instruction.bytes()) : std::nullopt;
  if (!value) return false;
  registers_[instruction.result] =
      value->is_known() ? machine_.observers.on_known_load(
                              address, Value::known(low_bits(value->bits(), instruction.bits)))
                        : *value;
  return true;
}

inline bool Activation::store_known(const Instruction& instruction, State& state) {
  const Value address = get(instruction.a);
  const Value value = get(instruction.b);
  if (!address.is(Kind::Pointer) || address.bits() >= object_limit || !value.is_known() ||
      instruction.bits > 64 || machine_.watching || machine_.observers.is_in_gpu_thread() ||
      !state.memory.overwrite(address.object(), address.bits(), instruction.bytes(), value.bits()))
    return false;
  machine_.observers.on_store(address, value);
  machine_.recorder.count_known(0, tuning::work_of_store);
  return true;
}

// NOLINTNEXTLINE(readability-function-size): one line for each opcode.
[[gnu::always_inline]] inline bool Activation::step_known(const Instruction& instruction,
                                                          State& state) {
  const unsigned bits = instruction.bits;
  const auto a = [&] { return get(instruction.a); };
  const auto b = [&] { return get(instruction.b); };
  const auto result = [&]() -> Value& { return registers_[instruction.result]; };
  switch (instruction.opcode) {
    using enum Opcode;
      // clang-format off
    case Add: return on_integers<Add>(bits, a(), b(), result());
    case Sub: return on_integers_or_pointers<Sub>(bits, a(), b(), result());
    case Mul: return on_integers<Mul>(bits, a(), b(), result());
    case UDiv: return on_integers<UDiv>(bits, a(), b(), result());
    case SDiv: return on_integers<SDiv>(bits, a(), b(), result());
    case URem: return on_integers<URem>(bits, a(), b(), result());
    case SRem: return on_integers<SRem>(bits, a(), b(), result());
    case Shl: return on_integers<Shl>(bits, a(), b(), result());
    case LShr: return on_integers<LShr>(bits, a(), b(), result());
    case AShr: return on_integers<AShr>(bits, a(), b(), result());
    case And: return on_integers<And>(bits, a(), b(), result());
    case Or: return on_integers<Or>(bits, a(), b(), result());
    case Xor: return on_integers<Xor>(bits, a(), b(), result());
    case Equal: return on_integers_or_pointers<Equal>(bits, a(), b(), result());
    case NotEqual: return on_integers_or_pointers<NotEqual>(bits, a(), b(), result());
    case ULess: return on_integers_or_pointers<ULess, SLess>(bits, a(), b(), result());
    case ULessEqual: return on_integers_or_pointers<ULessEqual, SLessEqual>(bits, a(), b(), result());
    case SLess: return on_integers<SLess>(bits, a(), b(), result());
    case SLessEqual: return on_integers<SLessEqual>(bits, a(), b(), result());
    case Truncate: case ZeroExtend: case SignExtend: return resize(instruction, a(), result());
    case RealOperation: case RealCompare: return on_reals(instruction, a(), b(), result());
    case Load: case LoadReal: return load_known(instruction, state);
    case Store: return store_known(instruction, state);
    case Offset: return advance(a(), instruction.number, result());
    // clang-format on
    case Index:
      return b().is_known() &&
             advance(a(),
                     static_cast<std::uint64_t>(sign_extend(b().bits(), bits)) * instruction.number,
                     result());
    case Select:
      if (!get(instruction.c).is_known()) return false;
      result() = get(instruction.c).bits() % 2 == 1 ? a() : b();
      return true;
    case Move:
      result() = a();
      return true;
    default:
      return false;
  }
}

const Instruction* Activation::run_known(const Instruction* next, State& state) {
  while (step_known(*next, state)) ++next;
  return next;
}

bool Activation::jump_known(const Instruction& end, const State& state) {
  const bool is_decided = end.opcode == Opcode::Branch && get(end.a).is_known();
  if (!is_decided && end.opcode != Opcode::Jump) return false;
  const Edge& edge = code_.blocks[current_].edges[is_decided ? 1 - get(end.a).bits() % 2 : 0];
  BlockIndex target = edge.target;
  // A path that waits on the way must run first, and be merged with this one.
  if (!pending_.empty() && pending_.back().block <= target) return false;
  if (iterations_ != nullptr && target >= iterations_->back) {
    if (target != iterations_->back || !start_another_iteration(state)) return false;
    target = iterations_->header;
  } else if (code_.blocks[target].loop) {
    return false;
  }
  current_ = target;
  const std::vector<Operand>& phis = code_.blocks[target].phis;
  if (phis.size() == 1) {
    registers_[phis[0]] = get(edge.values[0]);
  } else if (!phis.empty()) {
    llvm::SmallVector<Value, 8> values;
    for (const Operand value : edge.values) values.push_back(get(value));
    for (std::size_t i = 0; i < phis.size(); ++i) registers_[phis[i]] = values[i];
  }
  return true;
}

}  // namespace vramfit
