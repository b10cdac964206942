#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <string>
#include <string_view>

#include "analyzer/exec/call.h"
#include "analyzer/support/bytes.h"

namespace vramfit::models {

inline constexpr Integer int_max = std::numeric_limits<std::int32_t>::max();
inline constexpr Integer long_max = std::numeric_limits<std::int64_t>::max();

/// The integer or the floating-point number whose bits a known value has.
template <class T>
T to_number(Value value) {
  const std::uint64_t bits = value.bits();
  T number{};
  std::memcpy(&number, &bits, sizeof number);
  return number;
}

template <class T>
Value from_number(T number) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &number, sizeof number);
  return Value::known(bits);
}

/// The called function's name as its user knows it, in backquotes.
std::string quoted_name(const Call& call);
/// "The result of" the called function.
CauseId result_cause(Call& call, Cause::Kind kind);
/// For what a model does not work out.
CauseId approximation(Call& call);
/// A condition that may go either way.
Expr maybe(Call& call, CauseId cause);
/// A number in `range` that is the same wherever the run asks for `key`. `make` gives it at first.
Expr remembered(Call& call, std::string_view key, Range range, const std::function<Expr()>& make);

Value at(Call& call, Value pointer, Integer offset);
Value load_pointer(Call& call, Value pointer, Integer offset = 0);
Expr load_size(Call& call, Value pointer, Integer offset = 0);
Expr load_int(Call& call, Value pointer, Integer offset = 0);
Expr is_null(Call& call, Value pointer);
Expr has_flag(const Expr& flags, Integer flag);
/// Stores through a pointer that the caller may leave null.
void store_if_wanted(Call& call, Value pointer, Value value, unsigned bytes);
void overwrite(Call& call, Value pointer, const Expr& bytes, CauseId cause);
Value allocate_zeroed(Call& call, const Expr& bytes);
void set_errno(Call& call, const Expr& condition, const Expr& code);

/// `CallControl::branch`, where either arm may be left out.
void when(Call& call, const Expr& condition, const std::function<void()>& if_true,
          const std::function<void()>& if_false = {});

/// Runs `action` for each value that `value` may be, in an arm of its own.
void for_each_choice(Call& call, Value value, const std::function<void(Value)>& action);

// Whole models that many tables use.

/// Changes nothing, and leaves its result unknown.
void no_effect(Call& call);
/// Changes nothing and gives 0, which is success in every API that is modelled.
void succeed(Call& call);
void give_first_argument(Call& call);
/// Gives a text that is not known.
void give_message(Call& call);
/// Code starts that the analysis does not see, and the call returns.
void run_other_code(Call& call);
/// Takes a path that the analysis cannot follow.
void cannot_follow(Call& call);

}  // namespace vramfit::models
