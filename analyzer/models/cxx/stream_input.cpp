// Reading from streams: exact for known text in a string or a file, unknown otherwise.

#include <cctype>
#include <cstdio>
#include <sstream>
#include <type_traits>

#include "analyzer/models/cxx/stream.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

constexpr Integer end_bit = std::ios::eofbit;
constexpr Integer fail_bit = std::ios::failbit;

bool is_space(char byte) { return std::isspace(static_cast<unsigned char>(byte)) != 0; }

/// One read: it looks at what lies ahead, and then takes some of it or an unknown amount.
class Reading {
 public:
  /// The call returns its stream, unless the model gives something else.
  explicit Reading(Call& call) : call_(call), stream_(call, call.arg(0)) { call.give(call.arg(0)); }

  Stream& stream() { return stream_; }

  /// A stream in error reads nothing, and fails.
  bool refused() {
    const auto state = stream_.state().constant();
    if (!state || *state == 0) return false;
    stream_.add_state(fail_bit);
    return true;
  }

  /// Complete only where all that decides the read is known.
  Text ahead(const Expr& limit, const std::function<bool(char)>& is_end) {
    Text text = stream_.buffer().peek(limit, is_end);
    if (!text.complete) return text;
    for (const Expr& part : {stream_.state(), stream_.buffer().remaining(), limit}) {
      if (!part.constant()) return unknown_text(call_.cause_of(call_.to_value(part, 8)));
    }
    return text;
  }

  /// Passes white space, if the stream's flags say so. Returns why that is not known, if it is not.
  std::optional<CauseId> skip_space(bool always = false) {
    const Expr skips =
        bitwise(Op::BitAnd, stream_.get(offsetof(IosFields, flags), 4), std::ios::skipws);
    if (!always && skips == Expr(0)) return std::nullopt;
    const Text space = ahead(longest_text, [](char byte) { return !is_space(byte); });
    if (!space.complete) return space.cause;
    if (!always && !skips.constant()) return approximation(call_);
    stream_.buffer().skip(space.known.size());
    return std::nullopt;
  }

  /// The next word, of at most `limit` bytes.
  Text word(const Expr& limit = longest_text) {
    if (const auto cause = skip_space())
      return unknown_text(*cause, std::min(limit.range().high, longest_text));
    return ahead(limit, is_space);
  }

  [[nodiscard]] bool ends_after(std::size_t bytes) {
    return stream_.buffer().remaining() == Expr(bytes);
  }

  void take(std::size_t bytes, Integer state) {
    stream_.buffer().skip(bytes);
    stream_.add_state(state);
  }

  void take_unknown(CauseId cause) {
    stream_.buffer().skip_any(cause);
    stream_.add_state(call_.unknown(cause, {0, 7}));
  }

  void set_count(const Expr& count) { stream_.set(offsetof(IosFields, last_count), 8, count); }

 private:
  Call& call_;
  Stream stream_;
};

template <class T>
void extract_number(Call& call) {
  Reading reading(call);
  if (reading.refused()) return;
  const Text word = reading.word();
  if (word.complete && reading.ends_after(0)) return reading.take(0, end_bit | fail_bit);
  std::istringstream host(word.known +
                          (word.complete && reading.ends_after(word.known.size()) ? "" : " "));
  if (word.complete && reading.stream().copy_format(host)) {
    T number{};
    host >> number;
    call.store(call.arg(1), from_number(number), sizeof(T));
    return reading.take(host.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in), host.rdstate());
  }
  const CauseId cause = word.complete ? approximation(call) : word.cause;
  if constexpr (std::is_floating_point_v<T>) {
    overwrite(call, call.arg(1), sizeof(T), cause);
  } else if constexpr (std::is_same_v<T, bool>) {
    call.store_integer(call.arg(1), maybe(call, cause), 1);
  } else {
    call.store_integer(call.arg(1),
                       parsed_number(call, cause, sizeof(T), std::is_signed_v<T>, {1, {}}),
                       sizeof(T));
  }
  reading.take_unknown(cause);
}

/// `spare` is how much of the stream's width the terminating null takes.
void extract_word(Call& call, Integer spare, const std::function<void(const Text&)>& store) {
  Reading reading(call);
  if (reading.refused()) return;
  const Expr width = reading.stream().take_width();
  const Text word = reading.word(select(less(0, width), width - spare, longest_text));
  if (!word.complete) {
    store(unknown_text(word.cause));
    return reading.take_unknown(word.cause);
  }
  if (!reading.ends_after(0)) store(word);
  reading.take(word.known.size(), (reading.ends_after(word.known.size()) ? end_bit : 0) |
                                      (word.known.empty() ? fail_bit : 0));
}

void extract_string(Call& call) {
  extract_word(call, 0, [&](const Text& word) { write_string(call, call.arg(1), word); });
}

void extract_c_string(Call& call) {
  extract_word(call, 1, [&](const Text& word) { write_text(call, call.arg(1), word); });
}

bool never(char /*byte*/) { return false; }

/// Returns the byte, or `EOF`.
Expr next_byte(Call& call, Reading& reading, bool takes) {
  const Text text = reading.ahead(1, never);
  if (!text.complete) {
    if (takes) reading.set_count(maybe(call, text.cause));
    reading.take_unknown(text.cause);
    return call.unknown(text.cause, {EOF, 255});
  }
  if (takes) reading.set_count(text.known.size());
  if (text.known.empty()) {
    reading.take(0, takes ? end_bit | fail_bit : end_bit);
    return EOF;
  }
  reading.take(takes ? 1 : 0, 0);
  return static_cast<unsigned char>(text.known[0]);
}

template <bool takes>
void give_byte(Call& call) {
  Reading reading(call);
  call.give_integer(reading.refused() ? EOF : next_byte(call, reading, takes));
}

template <bool skips_space>
void extract_byte(Call& call) {
  Reading reading(call);
  if (reading.refused()) return;
  if (const auto cause = skips_space ? reading.skip_space() : std::nullopt) {
    reading.stream().buffer().skip_any(*cause);
  }
  const Expr byte = next_byte(call, reading, true);
  if (byte != Expr(EOF)) call.store_integer(call.arg(1), byte, 1);
}

/// Reads up to `limit` bytes before `delimiter`, which it takes too. Empty if the stream refuses.
std::optional<Text> take_line(Call& call, const Expr& limit, const Expr& delimiter, bool fails) {
  Reading reading(call);
  if (reading.refused()) return std::nullopt;
  const auto end = delimiter.constant();
  const auto is_end = [&](char byte) {
    return end != EOF && end == static_cast<unsigned char>(byte);
  };
  Text line = end ? reading.ahead(limit, is_end) : unknown_text(approximation(call));
  if (line.complete && limit == Expr(line.known.size()) && fails)
    line = unknown_text(approximation(call));
  if (!line.complete) {
    line = unknown_text(line.cause, std::min(limit.range().high, longest_text));
    reading.set_count(length_of(call, unknown_text(line.cause)));
    reading.take_unknown(line.cause);
    return line;
  }
  const bool at_limit = limit == Expr(line.known.size());
  const bool at_end = !at_limit && reading.ends_after(line.known.size());
  const std::size_t taken = line.known.size() + (at_end || at_limit ? 0 : 1);
  reading.set_count(taken);
  reading.take(taken, (at_end ? end_bit : 0) | (taken == 0 && fails ? fail_bit : 0));
  return line;
}

Expr delimiter_at(Call& call, unsigned index) {
  return call.arity() > index ? call.size(index) : Expr('\n');
}

void get_line(Call& call) {
  if (const auto line = take_line(call, longest_text, delimiter_at(call, 2), true)) {
    write_string(call, call.arg(1), *line);
  }
}

void get_c_line(Call& call) {
  const auto line = take_line(call, max(call.integer(2) - 1, 0), delimiter_at(call, 3), true);
  write_text(call, call.arg(1), line.value_or(Text{}), call.integer(2));
}

/// As `getline`, but it leaves the delimiter, and a full buffer is no failure.
void get_until(Call& call) {
  Reading reading(call);
  const Expr room = call.integer(2);
  if (reading.refused()) {
    reading.set_count(0);
    return write_text(call, call.arg(1), Text{}, room);
  }
  const auto end = delimiter_at(call, 3).constant();
  const auto is_end = [&](char byte) { return end == static_cast<unsigned char>(byte); };
  const Text text =
      end ? reading.ahead(max(room - 1, 0), is_end) : unknown_text(approximation(call));
  write_text(call, call.arg(1), text, room);
  reading.set_count(length_of(call, text));
  if (!text.complete) return reading.take_unknown(text.cause);
  reading.take(text.known.size(), (reading.ends_after(text.known.size()) ? end_bit : 0) |
                                      (text.known.empty() ? fail_bit : 0));
}

/// A file is skipped without a copy, so that the distance may be of any length.
bool ignore_in_file(Call& call, const Expr& count, const Expr& delimiter) {
  Reading reading(call);
  const Cursor* file = reading.stream().buffer().file();
  const auto ahead = file != nullptr ? file->ahead() : std::nullopt;
  if (!ahead || reading.stream().state() != Expr(0) || !count.constant() || !delimiter.constant())
    return false;
  const std::string_view window = ahead->substr(0, static_cast<std::size_t>(count.number()));
  const std::size_t found = Range{0, UINT8_MAX}.contains(delimiter.number())
                                ? window.find(static_cast<char>(delimiter.number()))
                                : std::string_view::npos;
  const std::size_t taken = found != std::string_view::npos ? found + 1 : window.size();
  reading.set_count(taken);
  reading.take(taken, found == std::string_view::npos && taken < count.number() ? end_bit : 0);
  return true;
}

void ignore(Call& call) {
  const Expr count = call.arity() > 1 ? max(0, call.integer(1)) : 1;
  const Expr delimiter = call.arity() > 2 ? call.integer(2) : EOF;
  if (!ignore_in_file(call, count, delimiter))
    take_line(call, min(count, longest_text), delimiter, false);
}

void read_file(Call& call, Reading& reading, Cursor& file, const Expr& count) {
  // A stream that may be in error may not have read anything.
  if (const Expr state = reading.stream().state(); !state.constant() && file.ahead())
    file.take_unknown(call.cause_of(call.to_value(state, 4)));
  const std::optional<Expr> found = file.read(call.arg(1), count, 1);
  if (found && reading.stream().state().constant()) {
    reading.set_count(*found);
    return reading.stream().add_state(select(less(*found, count), end_bit | fail_bit, 0));
  }
  reading.set_count(min(call.unknown(file.cause(), {0, long_max}), count));
  reading.take_unknown(file.cause());
}

void read(Call& call) {
  Reading reading(call);
  if (reading.refused()) return reading.set_count(0);
  const Expr count = max(call.integer(2), 0);
  if (Cursor* file = reading.stream().buffer().file())
    return read_file(call, reading, *file, count);
  const Text text = reading.ahead(count, never);
  if (text.complete) {
    write_bytes(call, call.arg(1), text.known);
    reading.set_count(text.known.size());
    return reading.take(text.known.size(),
                        count == Expr(text.known.size()) ? 0 : end_bit | fail_bit);
  }
  overwrite(call, call.arg(1), count, text.cause);
  reading.set_count(min(call.unknown(text.cause, {0, long_max}), count));
  reading.take_unknown(text.cause);
}

void skip_space(Call& call) {
  Reading reading(call);
  if (reading.refused()) return;
  if (const auto cause = reading.skip_space(true)) return reading.take_unknown(*cause);
  reading.take(0, reading.ends_after(0) ? end_bit : 0);
}

void step_back(Call& call) {
  call.give(call.arg(0));
  Stream stream(call, call.arg(0));
  const Expr state = stream.state();
  stream.set(offsetof(IosFields, state), 4, state - bitwise(Op::BitAnd, state, end_bit));
  when(call, equal(stream.state(), 0), [&] {
    stream.add_state(
        select(stream.buffer().seek(Buffer::Side::Read, -1, std::ios::cur), 0, std::ios::badbit));
  });
}

/// For `std::istreambuf_iterator`, which reads from the buffer itself.
template <bool takes>
void buffer_byte(Call& call) {
  Buffer buffer(call, call.arg(0));
  const Text text = buffer.peek(1, never);
  if (!text.complete) {
    buffer.skip_any(text.cause);
    return call.give_integer(call.unknown(text.cause, {EOF, 255}));
  }
  if (text.known.empty()) return call.give_integer(EOF);
  if (takes) buffer.skip(1);
  call.give_integer(static_cast<unsigned char>(text.known[0]));
}

constexpr Trait inline_too = Trait::ReplacesBody;

constexpr Row rows[] = {
    {"std::istream::operator>>(bool&)", 2, extract_number<bool>, inline_too},
    {"std::istream::operator>>(short&)", 2, extract_number<short>, inline_too},
    {"std::istream::operator>>(unsigned short&)", 2, extract_number<unsigned short>, inline_too},
    {"std::istream::operator>>(int&)", 2, extract_number<int>, inline_too},
    {"std::istream::operator>>(unsigned int&)", 2, extract_number<unsigned>, inline_too},
    {"std::istream::operator>>(long&)|std::istream::operator>>(long long&)", 2,
     extract_number<long>, inline_too},
    {"std::istream::operator>>(unsigned long&)|std::istream::operator>>(unsigned long long&)", 2,
     extract_number<unsigned long>, inline_too},
    {"std::istream::operator>>(float&)", 2, extract_number<float>, inline_too},
    {"std::istream::operator>>(double&)", 2, extract_number<double>, inline_too},
    {"std::operator>>(std::basic_istream&, std::basic_string&)", 2, extract_string, inline_too},
    {"std::operator>>(std::basic_istream&, char ptr)|std::__istream_extract(*", 2, extract_c_string,
     inline_too},
    {"std::operator>>(std::basic_istream&, char&)|std::operator>>(std::basic_istream&, *signed "
     "char&)",
     2, extract_byte<true>, inline_too},
    {"std::istream::get(char&)", 2, extract_byte<false>, inline_too},
    {"std::istream::get(char ptr, *", 3, get_until, inline_too},
    {"std::istream::get()", 1, give_byte<true>, inline_too},
    {"std::istream::peek()", 1, give_byte<false>, inline_too},
    {"std::getline(std::basic_istream&, *", 2, get_line, inline_too},
    {"std::istream::getline(*", 3, get_c_line, inline_too},
    {"std::istream::ignore(*", 1, ignore, inline_too},
    {"std::istream::read(*", 3, read, inline_too},
    {"std::ws(*", 1, skip_space, inline_too},
    {"std::istream::unget()|std::istream::putback(char)", 1, step_back, inline_too},
    {"std::basic_streambuf::sbumpc()", 1, buffer_byte<true>, inline_too},
    {"std::basic_streambuf::sgetc()", 1, buffer_byte<false>, inline_too},
};

}  // namespace

Table stream_input_models() { return rows; }

}  // namespace vramfit::models
