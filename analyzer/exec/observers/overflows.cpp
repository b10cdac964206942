#include "analyzer/exec/observers/overflows.h"

#include <llvm/IR/Operator.h>

#include <algorithm>
#include <bit>

#include "analyzer/exec/memory/values.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

using Kind = WrappedSize::Kind;

constexpr Range useful{-(Integer{1} << 90), Integer{1} << 90};

Integer meant_by(Value value, unsigned bits, bool is_signed) {
  const Integer as_signed = sign_extend(value.bits(), bits);
  return is_signed || bits == 64 || as_signed >= least_meant_negative ? as_signed
                                                                      : Integer{value.bits()};
}

/// Empty where the operation is not one that sizes are computed with.
std::optional<Integer> exactly(Opcode opcode, Integer a, Integer b) {
  switch (opcode) {
    case Opcode::Add:
      return a + b;
    case Opcode::Sub:
      return a - b;
    case Opcode::Mul:
      return saturating_product(a, b);
    case Opcode::Shl:
      return b >= 0 && b < 64 ? std::optional(saturating_product(a, Integer{1} << b))
                              : std::nullopt;
    case Opcode::UDiv:
    case Opcode::SDiv:
      return b > 0 && b <= tuning::max_granule ? std::optional(a / b) : std::nullopt;
    case Opcode::LShr:
    case Opcode::AShr:
      return b >= 0 && b <= tuning::max_size_shift ? std::optional(a >> b) : std::nullopt;
    case Opcode::And:
      return b < 0 && b >= -tuning::max_granule ? std::optional(a & b) : std::nullopt;
    default:
      return std::nullopt;
  }
}

}  // namespace

bool is_signed_arithmetic(const Instruction& instruction) {
  const auto* operation = llvm::dyn_cast_or_null<llvm::OverflowingBinaryOperator>(
      static_cast<const llvm::Value*>(instruction.source));
  return operation != nullptr && operation->hasNoSignedWrap();
}

bool Overflows::watches(const Instruction& instruction) const {
  return marks_made_.lookup(&instruction) < tuning::max_marks_of_instruction;
}

void Overflows::for_each_stored(llvm::function_ref<void(Value, Value)> visit) const {
  for (const auto& [place, value] : stored_)
    visit(Value::pointer(place.first, place.second), value);
}

bool Overflows::has_room(const Instruction& instruction) {
  unsigned& made = marks_made_[&instruction];
  if (made == tuning::max_marks_of_instruction) return false;
  ++made;
  return true;
}

bool Overflows::is_wrong(Value value) const {
  return value.mark() != 0 && marks_[value.mark()].intended != Integer{value.bits()};
}

Value Overflows::start(const Instruction& instruction, Kind kind, Integer exact,
                       std::uint64_t result) {
  if (!has_room(instruction) || !useful.contains(exact)) return Value::known(result);
  marks_.push_back({kind, recorder_.quiet_site(), instruction.bits, 0, exact, exact});
  return Value::marked(result, marks_.size() - 1);
}

Value Overflows::derive(const Instruction& instruction, Mark mark, Integer intended,
                        std::uint64_t result) {
  if (intended == sign_extend(result, instruction.bits) || !useful.contains(intended) ||
      ++mark.operations > tuning::max_marked_operations || !has_room(instruction))
    return Value::known(result);
  mark.intended = intended;
  marks_.push_back(mark);
  return Value::marked(result, marks_.size() - 1);
}

Value Overflows::binary(const Instruction& instruction, Value a, Value b, std::uint64_t result) {
  const Opcode opcode = instruction.opcode;
  const unsigned bits = instruction.bits;
  const bool is_marked = a.mark() != 0 || b.mark() != 0;
  const bool can_overflow = opcode <= Opcode::Mul || opcode == Opcode::Shl;
  if (bits < 32 || (!is_marked && !can_overflow)) return Value::known(result);
  const bool is_signed = is_signed_arithmetic(instruction);
  const auto meant = [&](Value value) {
    return value.mark() != 0 ? marks_[value.mark()].intended : meant_by(value, bits, is_signed);
  };
  const auto exact = exactly(opcode, meant(a), meant(b));
  if (!exact || (!can_overflow && a.mark() == 0)) return Value::known(result);
  if (is_wrong(a) || is_wrong(b))
    return derive(instruction, marks_[(is_wrong(a) ? a : b).mark()], *exact, result);
  // A value that only an unsigned type holds is right until it is read as a signed one.
  if (is_marked && (is_signed || !can_overflow || *exact == Integer{result}))
    return derive(instruction, marks_[a.mark() != 0 ? a.mark() : b.mark()], *exact, result);
  const bool borrows = opcode == Opcode::Sub && bits < 64 && !is_signed && *exact < 0;
  if (*exact == sign_extend(result, bits) && !borrows) return Value::known(result);
  return start(instruction, is_signed ? Kind::SignedOverflow : Kind::Wrap, *exact, result);
}

Value Overflows::resize(const Instruction& instruction, Value source, Value result) {
  if (!source.is_known() || !result.is_known() || instruction.bits < 16) return result;
  if (source.mark() != 0) {
    const Mark& mark = marks_[source.mark()];
    return derive(instruction, mark, mark.intended, result.bits());
  }
  const Integer exact = sign_extend(source.bits(), instruction.from_bits);
  if (instruction.opcode != Opcode::Truncate ||
      exact == sign_extend(result.bits(), instruction.bits))
    return result;
  return start(instruction, Kind::Narrowing, exact, result.bits());
}

Value Overflows::from_real(const Instruction& instruction, Value source, Value result) {
  if (!source.is_known() || !result.is_known() || instruction.bits != 32) return result;
  const double number = instruction.from_bits == 32
                            ? std::bit_cast<float>(static_cast<std::uint32_t>(source.bits()))
                            : std::bit_cast<double>(source.bits());
  if (instruction.from_bits > 64 || !(number >= 0x1p31 && number < 0x1p63)) return result;
  // x86-64 converts to `int` directly, which gives its least value, and to `unsigned` via 64 bits.
  const bool is_signed = instruction.source->getOpcode() == llvm::Instruction::FPToSI;
  return start(instruction, Kind::Narrowing, static_cast<Integer>(number),
               is_signed ? 0x8000'0000 : result.bits());
}

void Overflows::remember(Value address, Value value) {
  if (!address.is(Value::Kind::Pointer)) return;
  if (value.mark() != 0) {
    stored_[{address.object(), address.offset()}] = value;
  } else {
    stored_.erase({address.object(), address.offset()});
  }
}

Value Overflows::recall(Value address, Value value) const {
  if (!address.is(Value::Kind::Pointer)) return value;
  const auto found = stored_.find({address.object(), address.offset()});
  return found != stored_.end() && found->second == value ? found->second : value;
}

void Overflows::copy(Value to, Value from, const Expr& bytes) {
  if (stored_.empty() || !to.is(Value::Kind::Pointer) || !from.is(Value::Kind::Pointer)) return;
  const Integer length = std::min(bytes.constant().value_or(0), tuning::max_marked_copy_bytes);
  for (std::int64_t at = 0; at < length; at += 4) {
    remember(Value::pointer(to.object(), to.offset() + at),
             stored_.lookup({from.object(), from.offset() + at}));
  }
}

void Overflows::note_sizes(std::span<const Value> arguments, std::span<const Argument> types) {
  std::vector<WrappedSize>& sizes = recorder_.footprint.wrapped_sizes;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (types[i].bytes != 8 || !is_wrong(arguments[i])) continue;
    const Mark& mark = marks_[arguments[i].mark()];
    const SiteId use = recorder_.site();
    if (std::ranges::count(sizes, use, &WrappedSize::use) != 0) continue;
    sizes.push_back(
        {mark.kind, mark.origin, mark.bits, mark.exact, use, mark.intended, arguments[i].bits()});
  }
}

}  // namespace vramfit
