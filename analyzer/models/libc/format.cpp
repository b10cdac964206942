#include "analyzer/models/libc/format.h"

#include <algorithm>

#include "analyzer/models/support.h"
#include "analyzer/models/symbol_names.h"

namespace vramfit::models {
namespace {

// The x86-64 `va_list`: two offsets into an area of saved registers, and the rest on the stack.
constexpr Integer integer_area_end = 48;
constexpr Integer real_area_end = 176;

Value take_from_list(Call& call, Value list, bool is_real) {
  const Value offset_slot = at(call, list, is_real ? 4 : 0);
  const auto offset = load_int(call, offset_slot).constant();
  if (!offset) return Value::unknown(approximation(call));
  if (*offset < (is_real ? real_area_end : integer_area_end)) {
    call.store_integer(offset_slot, *offset + (is_real ? 16 : 8), 4);
    return load_pointer(call, load_pointer(call, list, 16), *offset);
  }
  const Value stack = load_pointer(call, list, 8);
  call.store(at(call, list, 8), at(call, stack, 8), 8);
  return call.load(stack, 8);
}

std::string take(std::string_view& text, std::size_t count) {
  const std::string taken(text.substr(0, count));
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

FormatArguments::FormatArguments(Call& call, unsigned first)
    : call_(call),
      next_(first),
      from_list_(lookup_name(call.symbol(), call.signature()).starts_with('v')) {}

Value FormatArguments::next(bool is_real) {
  if (next_ >= call_.arity()) return Value::unknown(approximation(call_));
  return from_list_ ? take_from_list(call_, call_.arg(next_), is_real) : call_.arg(next_++);
}

std::optional<unsigned> FormatArguments::position() const {
  return from_list_ ? std::nullopt : std::optional(next_ - 1);
}

unsigned Conversion::integer_bytes() const {
  if (length.empty()) return 4;
  return length == "hh" ? 1 : length == "h" ? 2 : 8;
}

Conversion take_conversion(std::string_view& format) {
  Conversion conversion;
  conversion.options = take(format, format.find_first_not_of("-+ #0123456789.*"));
  conversion.length = take(format, format.find_first_not_of("hlLqjzt"));
  conversion.letter = format.empty() ? '?' : take(format, 1)[0];
  if (conversion.letter == '[') {
    // A `]` that comes first is a member of the set.
    const std::size_t end = format.find(']', format.starts_with('^') ? 2 : 1);
    if (end == std::string_view::npos) conversion.letter = '?';
    conversion.set = take(format, std::min(end, format.size()) + 1);
  }
  return conversion;
}

}  // namespace vramfit::models
