#include "analyzer/models/support.h"

#include "analyzer/exec/memory/choice.h"
#include "analyzer/models/symbol_names.h"
#include "analyzer/support/signatures.h"

namespace vramfit::models {

namespace {

std::string called_name(const Call& call) {
  return std::string(without_parameters(lookup_name(call.symbol(), call.signature())));
}

}  // namespace

std::string quoted_name(const Call& call) { return "`" + called_name(call) + "`"; }

CauseId result_cause(Call& call, Cause::Kind kind) {
  return call.cause_from(kind, origins::CallResult{called_name(call)});
}

CauseId approximation(Call& call) { return result_cause(call, Cause::Kind::Approximation); }

Expr maybe(Call& call, CauseId cause) { return call.unknown(cause, {0, 1}); }

Expr remembered(Call& call, std::string_view key, Range range, const std::function<Expr()>& make) {
  const Value slot = call.variable(key);
  const Expr is_set = load_size(call, slot, 8);
  Expr value = call.to_expr(call.load(slot, 8), 8, true);
  if (is_set != Expr(1)) {
    value = select(equal(is_set, 0), make(), value);
    call.store_integer(slot, value, 8);
    call.store(at(call, slot, 8), Value::known(1), 8);
  }
  return max(range.low, min(value, range.high));
}

Value at(Call& call, Value pointer, Integer offset) {
  return offset == 0 ? pointer : call.advance(pointer, offset);
}

Value load_pointer(Call& call, Value pointer, Integer offset) {
  return call.load(at(call, pointer, offset), 8);
}

Expr load_size(Call& call, Value pointer, Integer offset) {
  return call.to_expr(load_pointer(call, pointer, offset), 8, false);
}

Expr load_int(Call& call, Value pointer, Integer offset) {
  return call.to_expr(call.load(at(call, pointer, offset), 4), 4, true);
}

Expr is_null(Call& call, Value pointer) {
  if (pointer.has_object()) return 0;
  return equal(call.to_expr(pointer, 8, false), 0);
}

Expr has_flag(const Expr& flags, Integer flag) {
  return negate(equal(bitwise(Op::BitAnd, flags, flag), 0));
}

void store_if_wanted(Call& call, Value pointer, Value value, unsigned bytes) {
  when(call, negate(is_null(call, pointer)), [&] { call.store(pointer, value, bytes); });
}

void overwrite(Call& call, Value pointer, const Expr& bytes, CauseId cause) {
  if (!pointer.is_null()) call.fill(pointer, Value::unknown(cause), bytes);
}

Value allocate_zeroed(Call& call, const Expr& bytes) {
  const Value allocation = call.allocate_host(bytes);
  call.fill(allocation, Value::known(0), bytes);
  return allocation;
}

void set_errno(Call& call, const Expr& condition, const Expr& code) {
  if (condition == Expr(0)) return;
  const Value slot = call.thread_variable("__errno_location");
  call.store_integer(slot, select(condition, code, load_int(call, slot)), 4);
}

void when(Call& call, const Expr& condition, const std::function<void()>& if_true,
          const std::function<void()>& if_false) {
  const std::function<void()> nothing = [] {};
  const auto& first = if_true ? if_true : nothing;
  const auto& second = if_false ? if_false : nothing;
  if (const auto known = condition.constant()) {
    (*known != 0 ? first : second)();
  } else {
    call.control().branch(condition, first, second);
  }
}

void for_each_choice(Call& call, Value value, const std::function<void(Value)>& action) {
  if (!value.is(Value::Kind::Choice)) return action(value);
  const Choice& choice = value.choice();
  call.control().branch(
      choice.condition, [&] { for_each_choice(call, choice.if_true, action); },
      [&] { for_each_choice(call, choice.if_false, action); });
}

void no_effect(Call& /*call*/) {}

void succeed(Call& call) {
  if (call.result_bytes() != 0) call.give(Value::known(0));
}

void give_first_argument(Call& call) { call.give(call.arg(0)); }

void give_message(Call& call) {
  const Value text = call.allocate_host(256);
  overwrite(call, text, 255, result_cause(call, Cause::Kind::Environment));
  call.store(at(call, text, 255), Value::known(0), 1);
  call.give(text);
}

void run_other_code(Call& call) {
  call.gpu().record(
      Gap{call.cause(Cause::Kind::Unmodelled, "the code that " + quoted_name(call) + " starts")});
  call.give(Value::unknown(result_cause(call, Cause::Kind::Environment)));
}

void cannot_follow(Call& call) {
  call.control().give_up(
      call.cause(Cause::Kind::Unmodelled, "what happens after " + quoted_name(call)));
}

}  // namespace vramfit::models
