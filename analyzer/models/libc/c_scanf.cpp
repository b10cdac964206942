// Numbers from text: `atoi`, `strtol` and `scanf`, and their kin.

#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <memory>
#include <type_traits>
#include <utility>

#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/libc/files.h"
#include "analyzer/models/libc/format.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

/// More than any width that `is_supported` lets pass.
constexpr long longest_word = 1'000'000;

/// Leading space, and what follows as far as any number could reach.
Text read_number(Call& call, Value pointer) {
  bool begun = false;
  return read_until(call, pointer, longest_text, [&](char byte) {
    const bool is_space = std::isspace(static_cast<unsigned char>(byte)) != 0;
    begun = begun || !is_space;
    return byte == '\0' || (begun && (is_space || byte == ','));
  });
}

template <class T>
T parse(const char* text, char** end, int base) {
  if constexpr (std::is_same_v<T, float>) {
    return std::strtof(text, end);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::strtod(text, end);
  } else if constexpr (sizeof(T) == 4) {
    // As on Windows, where `strtoul` also takes a negative number, and wraps it.
    const long long number = std::strtoll(text, end, base);
    const long long high = std::numeric_limits<T>::max();
    const long long low = std::is_signed_v<T> ? -high - 1 : -high;
    if (low <= number && number <= high) return static_cast<T>(number);
    errno = ERANGE;
    return static_cast<T>(number < 0 && std::is_signed_v<T> ? low : high);
  } else if constexpr (std::is_signed_v<T>) {
    return std::strtoll(text, end, base);
  } else {
    return std::strtoull(text, end, base);
  }
}

template <class T>
void convert(Call& call, Value end, const Expr& base, bool sets_errno) {
  Text text = read_number(call, call.arg(0));
  if (text.complete && base.constant()) {
    char* stop = text.known.data();
    errno = 0;
    const T number = parse<T>(text.known.c_str(), &stop, static_cast<int>(*base.constant()));
    const int error = errno;
    set_errno(call, error != 0, error);
    store_if_wanted(call, end, at(call, call.arg(0), stop - text.known.data()), 8);
    if constexpr (std::is_integral_v<T>) return call.give_integer(number);
    return call.give(from_number(number));
  }
  const CauseId cause = text.complete ? call.cause_of(call.to_value(base, 4)) : text.cause;
  if (!end.is_null()) {
    const Expr used = call.unknown(cause, {0, static_cast<Integer>(text.known.size()) + text.most});
    store_if_wanted(call, end, call.advance(call.arg(0), used), 8);
  }
  if (sets_errno) set_errno(call, maybe(call, cause), ERANGE);
  if constexpr (std::is_integral_v<T>) {
    call.give_integer(parsed_number(call, cause, call.result_bytes(), std::is_signed_v<T>, {}));
  } else {
    call.give(Value::unknown(cause));
  }
}

/// Its ten bytes are stored, since no register of the executor holds them.
void convert_long_double(Call& call) {
  constexpr std::size_t bytes = 10;
  convert<double>(call, call.arg(1), 10, true);
  const Text text = read_number(call, call.arg(0));
  if (!text.complete || std::numeric_limits<long double>::digits != 64)
    return overwrite(call, call.arg(2), bytes, text.complete ? approximation(call) : text.cause);
  const long double number = std::strtold(text.known.c_str(), nullptr);
  write_bytes(call, call.arg(2), {reinterpret_cast<const char*>(&number), bytes});
}

template <class T>
void convert_range(Call& call) {
  const Text text = read_bytes(call, call.arg(0), call.size(1));
  const auto format = call.integer(3).constant();
  if (!text.complete || !format) {
    const CauseId cause = text.complete ? call.cause_of(call.arg(3)) : text.cause;
    overwrite(call, call.arg(2), sizeof(T), cause);
    const Expr used = min(call.unknown(cause, {0, longest_text}), call.size(1));
    call.store(call.arg(4), call.advance(call.arg(0), used), 8);
    return call.give(Value::unknown(cause));
  }
  T number = 0;
  const char* start = text.known.data();
  const auto [stop, error] = std::from_chars(start, start + text.known.size(), number,
                                             static_cast<std::chars_format>(*format));
  if (error == std::errc()) call.store(call.arg(2), from_number(number), sizeof(T));
  call.store(call.arg(4), at(call, call.arg(0), stop - start), 8);
  call.give_integer(static_cast<int>(error));
}

template <class T>
void convert_plain(Call& call) {
  convert<T>(call, Value::known(0), 10, false);
}

template <class T>
void convert_with_end(Call& call) {
  convert<T>(call, call.arg(1), std::is_integral_v<T> ? call.integer(2) : Expr(10), true);
}

/// One conversion, with the literal text before it.
struct Directive {
  std::string literal;
  Conversion conversion;
  Value target;  ///< Null where the conversion is only skipped.
  std::optional<unsigned> position;

  [[nodiscard]] Integer width() const {
    return std::strtol(conversion.options.c_str(), nullptr, 10);
  }
  /// Zero for text that ends with a null.
  [[nodiscard]] Integer bytes() const {
    if (conversion.is_real()) return conversion.length.empty() ? 4 : 8;
    if (conversion.letter == 'c') return std::max<Integer>(width(), 1);
    return conversion.is_one_of("s[") ? 0 : conversion.integer_bytes();
  }
};

bool is_supported(const Conversion& conversion) {
  const std::size_t digits = conversion.options.starts_with('*') ? 1 : 0;
  if (conversion.options.find_first_not_of("0123456789", digits) != std::string::npos ||
      conversion.options.size() > 6 || conversion.length.size() > 2) {
    return false;
  }
  if (conversion.is_real()) return conversion.length.empty() || conversion.length == "l";
  return conversion.is_integer() || conversion.letter == 'n' ||
         (conversion.is_one_of("cs[") && conversion.length.empty());
}

/// Empty where the format is not known, or uses what is not modelled.
std::optional<std::vector<Directive>> read_directives(Call& call, unsigned format_index) {
  const Text format = read_text(call, call.arg(format_index));
  if (!format.complete) return std::nullopt;
  FormatArguments arguments(call, format_index + 1);
  std::vector<Directive> directives;
  std::string literal;
  std::string_view rest = format.known;
  while (rest.find('%') != std::string_view::npos) {
    literal += rest.substr(0, rest.find('%'));
    rest.remove_prefix(rest.find('%') + 1);
    Conversion conversion = take_conversion(rest);
    if (conversion.letter == '%') {
      literal += "%%";
      continue;
    }
    if (!is_supported(conversion)) return std::nullopt;
    const bool is_skipped = conversion.options.starts_with('*');
    if (is_skipped) conversion.options.erase(0, 1);
    const Value target = is_skipped ? Value::known(0) : arguments.next();
    directives.push_back({std::exchange(literal, ""), conversion, target, arguments.position()});
    // Microsoft's checked forms take the size of each buffer after it.
    if (!is_skipped && conversion.is_one_of("cs[") && call.symbol().ends_with("_s"))
      arguments.next();
  }
  // Text at the end takes input too.
  literal += rest;
  if (!literal.empty()) directives.push_back({literal, {"", "", 'n', ""}, Value::known(0), {}});
  return directives;
}

void scan_unknown(Call& call, const std::vector<Directive>& directives, CauseId cause) {
  Integer count = 0;
  for (const Directive& directive : directives) {
    if (directive.target.is_null()) continue;
    const Conversion& conversion = directive.conversion;
    if (conversion.letter != 'n') ++count;
    if (conversion.is_integer()) {
      const unsigned bytes = conversion.integer_bytes();
      call.store_integer(
          directive.target,
          parsed_number(call, cause, bytes, conversion.is_one_of("di"), {directive.position, {}}),
          bytes);
    } else if (directive.bytes() != 0) {
      overwrite(call, directive.target, directive.bytes(), cause);
    } else {
      write_text(call, directive.target,
                 unknown_text(cause, directive.width() != 0 ? directive.width() : longest_text));
    }
  }
  call.give_integer(call.unknown(cause, {EOF, count}));
}

void store_scanned(Call& call, const Directive& directive, const char* scanned) {
  if (directive.bytes() == 0) return write_text(call, directive.target, std::string_view(scanned));
  if (directive.conversion.letter == 'c') {
    return write_bytes(call, directive.target, std::string_view(scanned, directive.bytes()));
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, scanned, directive.bytes());
  call.store(directive.target, Value::known(bits), directive.bytes());
}

/// The host's `fscanf` takes one checked directive at a time. No word of `input` is longer than
/// `longest`.
void scan_known(Call& call, const std::vector<Directive>& directives, std::FILE* input,
                std::size_t longest) {
  int count = 0;
  int offset = 0;
  for (const Directive& directive : directives) {
    const Conversion& conversion = directive.conversion;
    const bool counts = conversion.letter == 'n';
    const std::string rest =
        conversion.options + conversion.length + conversion.letter + conversion.set;
    const std::string format = directive.literal + "%" + (counts ? "n" : rest) + "%n";
    const auto scanned = std::make_unique_for_overwrite<char[]>(
        directive.bytes() != 0 ? directive.bytes() + 8 : longest + 1);
    std::memset(scanned.get(), 0, directive.bytes());
    int used = -1;
    const int result = std::fscanf(input, format.c_str(), scanned.get(), &used);
    if (used < 0) return call.give_integer(result == EOF && count == 0 ? EOF : count);
    offset += used;
    if (directive.target.is_null()) continue;
    if (counts) {
      call.store_integer(directive.target, offset, directive.bytes());
    } else {
      store_scanned(call, directive, scanned.get());
      ++count;
    }
  }
  call.give_integer(count);
}

void scan_text(Call& call) {
  const auto directives = read_directives(call, 1);
  if (!directives) return call.clobber_arguments(approximation(call));
  Text text = read_text(call, call.arg(0));
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> input(
      text.complete ? fmemopen(text.known.data(), text.known.size(), "r") : nullptr, std::fclose);
  if (input) return scan_known(call, *directives, input.get(), text.known.size());
  scan_unknown(call, *directives, text.complete ? approximation(call) : text.cause);
}

/// Returns false where the file is not known, or has a word that is too long to follow.
bool scan_known_file(Call& call, std::vector<Directive> directives, Cursor& cursor) {
  const std::optional<std::string_view> ahead = cursor.ahead();
  std::FILE* input = ahead ? cursor.path().entry()->stream() : nullptr;
  const auto start =
      static_cast<long>(input != nullptr ? cursor.path().entry()->size - ahead->size() : 0);
  if (input == nullptr || std::fseek(input, start, SEEK_SET) != 0) return false;
  for (Directive& directive : directives) {
    if (directive.bytes() == 0 && directive.width() == 0)
      directive.conversion.options += std::to_string(longest_word);
  }
  scan_known(call, directives, input, longest_word);
  const long taken = std::ftell(input) - start;
  if (taken >= longest_word) return false;
  cursor.take(taken, std::feof(input) != 0);
  return true;
}

template <unsigned format_index>
void scan_file(Call& call) {
  Cursor cursor = format_index == 0 ? Cursor::console(call) : stream_cursor(call, call.arg(0));
  const auto directives = read_directives(call, format_index);
  if (directives && scan_known_file(call, *directives, cursor)) return;
  const CauseId cause = cursor.ahead() ? approximation(call) : cursor.cause();
  cursor.take_unknown(cause);
  if (!directives) return call.clobber_arguments(cause);
  scan_unknown(call, *directives, cause);
}

constexpr Row rows[] = {
    {"atoi|atol|atoll", 1, convert_plain<long long>, Trait::Reads},
    {"atof", 1, convert_plain<double>, Trait::Reads},
    {"strtol|strtoll|strtoimax", 3, convert_with_end<long long>},
    {"strtoul|strtoull|strtoumax", 3, convert_with_end<unsigned long long>},
    {"__vramfit_atol32", 1, convert_plain<int>},
    {"__vramfit_strtol32", 3, convert_with_end<int>},
    {"__vramfit_strtoul32", 3, convert_with_end<unsigned>},
    {"strtof", 2, convert_with_end<float>},
    {"strtod", 2, convert_with_end<double>},
    {"__vramfit_strtold", 3, convert_long_double},
    {"__vramfit_read_float", 5, convert_range<float>},
    {"__vramfit_read_double", 5, convert_range<double>},
    {"sscanf|vsscanf|sscanf_s", 2, scan_text},
    {"scanf|vscanf|scanf_s", 1, scan_file<0>},
    {"fscanf|vfscanf|fscanf_s", 2, scan_file<1>},
};

}  // namespace

Table scanf_models() { return rows; }

}  // namespace vramfit::models
