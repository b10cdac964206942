// The `printf` family. Only text that goes to memory is worked out.

#include <cstdio>
#include <cstdlib>

#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/libc/format.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

constexpr Integer widest_field = 4096;
constexpr Integer longest_integer = 24;
constexpr Integer longest_real = 320;

template <class T>
Text printed(const std::string& format, T value) {
  std::string text(std::snprintf(nullptr, 0, format.c_str(), value), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
  return {text};
}

struct Field {
  std::string flags;
  Integer width = 0;
  Integer precision = -1;
  bool known = true;

  [[nodiscard]] std::string format() const {
    return "%" + flags + (width != 0 ? to_string(width) : "") +
           (precision >= 0 ? "." + to_string(precision) : "");
  }
};

Field read_field(Call& call, const std::string& options, FormatArguments& arguments) {
  Field field;
  const auto number = [&](const std::string& text) -> Integer {
    const auto value = text == "*" ? call.to_expr(arguments.next(), 4, true).constant()
                                   : std::strtol(text.c_str(), nullptr, 10);
    field.known = field.known && value && -widest_field <= *value && *value <= widest_field;
    return value.value_or(0);
  };
  const std::size_t width_at = std::min(options.find_first_not_of("-+ #0"), options.size());
  const std::size_t dot = options.find('.');
  field.flags = options.substr(0, width_at);
  field.width = number(options.substr(width_at, dot - width_at));
  if (dot != std::string::npos) field.precision = number(options.substr(dot + 1));
  return field;
}

Text convert(Call& call, const Conversion& conversion, FormatArguments& arguments) {
  const Field field = read_field(call, conversion.options, arguments);
  const Value value = arguments.next(conversion.is_real());
  if (!field.known) return unknown_text(approximation(call));
  const Integer padding = std::max({field.width, -field.width, field.precision});
  if (conversion.letter == 's') {
    Text text = read_text(call, value, field.precision >= 0 ? field.precision : longest_text);
    if (text.complete) return printed(field.format() + "s", text.known.c_str());
    return field.width == 0 ? text
                            : unknown_text(text.cause, text.known.size() + text.most + padding);
  }
  if (conversion.is_real()) {
    if (!value.is_known()) return unknown_text(call.cause_of(value), longest_real + padding);
    return printed(field.format() + conversion.letter, to_number<double>(value));
  }
  const unsigned bytes = conversion.letter == 'p' ? 8 : conversion.integer_bytes();
  const auto number = call.to_expr(value, bytes, conversion.is_one_of("di")).constant();
  if (!number || conversion.letter == 'p') {
    return unknown_text(call.cause_of(value),
                        (conversion.letter == 'c' ? 1 : longest_integer) + padding);
  }
  if (conversion.letter == 'c') return printed(field.format() + "c", static_cast<int>(*number));
  return printed(field.format() + "ll" + conversion.letter, static_cast<long long>(*number));
}

bool is_supported(const Conversion& conversion) {
  if (conversion.is_real()) return conversion.length != "L";
  return conversion.is_integer() || (conversion.is_one_of("csp") && conversion.length.empty());
}

Text formatted(Call& call, unsigned format_index) {
  const Text format = read_text(call, call.arg(format_index));
  if (!format.complete) return unknown_text(format.cause);
  FormatArguments arguments(call, format_index + 1);
  Text result;
  for (std::string_view rest = format.known; !rest.empty();) {
    const std::size_t percent = rest.find('%');
    append(result, {std::string(rest.substr(0, percent))});
    if (percent == std::string_view::npos) break;
    const std::string_view unread = rest.substr(percent);
    rest.remove_prefix(percent + 1);
    const Conversion conversion = take_conversion(rest);
    if (conversion.letter == '%') {
      append(result, {"%"});
    } else if (conversion.letter == 'n') {
      call.store_integer(arguments.next(), length_of(call, result), conversion.integer_bytes());
    } else if (is_supported(conversion)) {
      append(result, convert(call, conversion, arguments));
    } else {
      append(result, unknown_text(approximation(call)));
      // From here on it is not known which argument a conversion takes.
      if (may_store_count(unread)) call.clobber_arguments(approximation(call));
      break;
    }
  }
  return result;
}

void print_to_buffer(Call& call) {
  const Text text = formatted(call, 1);
  write_text(call, call.arg(0), text);
  call.give_integer(length_of(call, text));
}

void print_to_bounded_buffer(Call& call) {
  const Text text = formatted(call, 2);
  write_text(call, call.arg(0), text, call.size(1));
  call.give_integer(length_of(call, text));
}

void print_to_new_buffer(Call& call) {
  const Text text = formatted(call, 1);
  call.store(call.arg(0), new_text(call, text), 8);
  call.give_integer(length_of(call, text));
}

/// Output changes memory only by `%n`.
template <unsigned format_index>
void print(Call& call) {
  bool has_pointer = false;
  for (unsigned index = format_index + 1; index < call.arity(); ++index) {
    has_pointer = has_pointer || call.arg(index).has_object();
  }
  if (!has_pointer) return;
  if (may_store_count(read_text(call, call.arg(format_index)).known)) formatted(call, format_index);
}

constexpr Row rows[] = {
    {"sprintf|vsprintf", 2, print_to_buffer, Trait::FillsFirst},
    {"snprintf|vsnprintf", 3, print_to_bounded_buffer, Trait::FillsFirst},
    {"asprintf|vasprintf", 2, print_to_new_buffer},
    {"printf|vprintf", 1, print<0>, Trait::Reads},
    {"fprintf|vfprintf|dprintf|vdprintf|__printf_chk", 2, print<1>, Trait::Reads},
    {"__fprintf_chk", 3, print<2>, Trait::Reads},
};

}  // namespace

Table printf_models() { return rows; }

}  // namespace vramfit::models
