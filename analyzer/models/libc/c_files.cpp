// The streams of <stdio.h>.

#include <cstdio>

#include "analyzer/models/libc/files.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

constexpr Integer file_bytes = 216;

Cursor cursor_at(Call& call, unsigned index) {
  return index < call.arity() ? stream_cursor(call, call.arg(index)) : Cursor::console(call);
}

bool may_write(Call& call, Value mode) {
  const Text text = read_text(call, mode);
  return !text.complete || text.known.find_first_of("wa+") != std::string::npos;
}

void open_stream(Call& call) {
  const Value file = call.allocate_host(file_bytes);
  const Expr success = Cursor::open(call, file, Path(call, read_text(call, call.arg(0))),
                                    may_write(call, call.arg(1)));
  call.give(call.choose(success, file, Value::known(0)));
}

void open_again(Call& call) {
  if (may_write(call, call.arg(1))) Path(call, read_text(call, call.arg(0))).mark_written();
  const Value file = call.arg(2);
  if (!file.is(Value::Kind::Unknown)) call.fill(file, Value::known(0), Cursor::bytes);
  call.give(call.choose(may_succeed(call), file, Value::known(0)));
}

void open_unknown(Call& call) {
  call.give(call.choose(may_succeed(call), allocate_zeroed(call, file_bytes), Value::known(0)));
}

void open_on_descriptor(Call& call) {
  Cursor cursor = descriptor_cursor(call, call.arg(0));
  cursor.take_unknown(approximation(call));
  open_unknown(call);
}

void open_pipe(Call& call) {
  mark_all_written(call);
  open_unknown(call);
}

/// The stream has read ahead, so the descriptor's place in the file is not known.
void give_descriptor(Call& call) {
  const Cursor cursor = cursor_at(call, 0);
  if (!cursor.path().is(DiskEntry::Kind::File))
    return call.give_integer(call.unknown(result_cause(call, Cause::Kind::Environment), {-1, 99}));
  call.give_integer(open_descriptor(call, cursor.path(), false));
}

Expr count_up_to(Call& call, CauseId cause, const Expr& most) {
  return min(call.unknown(cause, {0, std::max<Integer>(most.range().high, 0)}), most);
}

void read_items(Call& call) {
  Cursor cursor = cursor_at(call, 3);
  const Expr bytes = call.size(1) * call.size(2);
  const std::optional<Expr> found = cursor.read(call.arg(0), bytes, 0);
  call.give_integer(!found            ? count_up_to(call, cursor.cause(), call.size(2))
                    : *found == bytes ? select(equal(call.size(1), 0), 0, call.size(2))
                                      : floor_div(*found, call.size(1)));
}

/// Up to `limit` bytes that end with `delimiter`, which the cursor then passes.
std::optional<std::string_view> take_line(Cursor& cursor, const Expr& limit,
                                          const Expr& delimiter) {
  const std::optional<std::string_view> ahead = cursor.ahead();
  if (!ahead || !limit.constant() || !delimiter.constant()) return std::nullopt;
  const std::string_view window = ahead->substr(0, std::min<Integer>(limit.number(), longest_read));
  const std::size_t end = window.find(static_cast<char>(delimiter.number()));
  const bool has_end = end != std::string_view::npos;
  if (!has_end && window.size() == longest_read) return std::nullopt;
  const std::string_view line = has_end ? window.substr(0, end + 1) : window;
  cursor.take(line.size(), !has_end && Integer{line.size()} < limit.number());
  return line;
}

CauseId forget_position(Call& call, Cursor& cursor) {
  const CauseId cause = cursor.ahead() ? approximation(call) : cursor.cause();
  cursor.take_unknown(cause);
  return cause;
}

void read_line(Call& call) {
  Cursor cursor = cursor_at(call, 2);
  const Expr room = call.integer(1);
  if (const auto line = room.range().low > 1 ? take_line(cursor, room - 1, '\n') : std::nullopt) {
    if (!line->empty()) write_text(call, call.arg(0), *line);
    return call.give(line->empty() ? Value::known(0) : call.arg(0));
  }
  const CauseId cause = forget_position(call, cursor);
  overwrite(call, call.arg(0), max(room, 0), cause);
  call.give(call.choose(maybe(call, cause), call.arg(0), Value::known(0)));
}

void store_whole_line(Call& call, std::string_view line) {
  // What glibc starts with.
  constexpr Integer least_room = 120;
  const Value old = call.load(call.arg(0), 8);
  const Integer needed = line.size() + 1;
  when(call, either(is_null(call, old), less(load_size(call, call.arg(1)), needed)), [&] {
    const Integer room = std::max(2 * needed, least_room);
    call.store(call.arg(0), call.allocate_host(room), 8);
    call.store_integer(call.arg(1), room, 8);
  });
  if (!line.empty()) write_text(call, call.load(call.arg(0), 8), line);
  call.give_integer(line.empty() ? -1 : Integer{line.size()});
}

template <bool has_delimiter>
void read_whole_line(Call& call) {
  Cursor cursor = cursor_at(call, has_delimiter ? 3 : 2);
  if (const auto line = take_line(cursor, longest_text, has_delimiter ? call.integer(2) : '\n'))
    return store_whole_line(call, *line);
  const CauseId cause = forget_position(call, cursor);
  // The line may have gone into the old buffer, which other pointers may still name.
  const Value old = call.load(call.arg(0), 8);
  when(call, negate(is_null(call, old)),
       [&] { overwrite(call, old, load_size(call, call.arg(1)), cause); });
  call.store(call.arg(0), new_text(call, unknown_text(cause)), 8);
  call.store_integer(call.arg(1), call.unknown(cause, {0, longest_text}), 8);
  call.give_integer(call.unknown(cause, {-1, longest_text}));
}

void read_byte(Call& call) {
  Cursor cursor = cursor_at(call, 0);
  const std::optional<std::string_view> ahead = cursor.ahead();
  if (!ahead) return call.give_integer(call.unknown(forget_position(call, cursor), {EOF, 255}));
  cursor.take(ahead->empty() ? 0 : 1, ahead->empty());
  call.give_integer(ahead->empty() ? EOF : static_cast<unsigned char>(ahead->front()));
}

void put_back(Call& call) {
  const Expr byte = call.integer(0);
  if (byte == Expr(EOF)) return call.give_integer(EOF);
  Cursor cursor = cursor_at(call, 1);
  if (cursor.ahead() && cursor.seek(-1, SEEK_CUR) == Expr(1) && !cursor.ahead()->empty() &&
      mod(byte, 256) == Expr(static_cast<unsigned char>(cursor.ahead()->front())))
    return call.give_integer(mod(byte, 256));
  call.give_integer(call.unknown(forget_position(call, cursor), {EOF, 255}));
}

void seek(Call& call) {
  call.give_integer(cursor_at(call, 0).seek(call.integer(1), call.integer(2)) - 1);
}

void seek_start(Call& call) { cursor_at(call, 0).seek(0, SEEK_SET); }

void tell(Call& call) { call.give_integer(cursor_at(call, 0).position()); }

void get_position(Call& call) {
  const Expr position = cursor_at(call, 0).position();
  call.store_integer(call.arg(1), position, 8);
  call.give_integer(less(-1, position) - 1);
}

void set_position(Call& call) {
  call.give_integer(cursor_at(call, 0).seek(load_size(call, call.arg(1)), SEEK_SET) - 1);
}

void test_end(Call& call) { call.give_integer(cursor_at(call, 0).has_ended()); }

void clear_end(Call& call) { cursor_at(call, 0).clear_end(); }

void test_error(Call& call) {
  const Cursor cursor = cursor_at(call, 0);
  call.give_integer(cursor.path().is(DiskEntry::Kind::File) ? 0 : maybe(call, cursor.cause()));
}

void close_stream(Call& call) {
  if (cursor_at(call, 0).path().is(DiskEntry::Kind::File)) succeed(call);
}

void write_items(Call& call) {
  call.give_integer(count_up_to(call, result_cause(call, Cause::Kind::Environment), call.size(2)));
}

constexpr Row rows[] = {
    {"fopen|fopen64", 2, open_stream, Trait::Reads},
    {"freopen|freopen64", 3, open_again},
    {"tmpfile|tmpfile64", 0, open_unknown},
    {"fdopen", 1, open_on_descriptor},
    {"popen", 0, open_pipe},
    {"fileno|fileno_unlocked", 1, give_descriptor},
    {"fread|fread_unlocked", 4, read_items},
    {"fgets|fgets_unlocked", 3, read_line},
    {"getline", 3, read_whole_line<false>},
    {"getdelim|__getdelim", 4, read_whole_line<true>},
    {"fgetc|getc|getchar|getc_unlocked|fgetc_unlocked", 0, read_byte},
    {"ungetc", 2, put_back},
    {"fseek|fseeko|fseeko64", 3, seek},
    {"rewind", 1, seek_start},
    {"ftell|ftello|ftello64", 1, tell},
    {"fgetpos|fgetpos64", 2, get_position},
    {"fsetpos|fsetpos64", 2, set_position},
    {"feof|feof_unlocked", 1, test_end},
    {"clearerr", 1, clear_end},
    {"ferror|ferror_unlocked", 1, test_error},
    {"fclose", 1, close_stream, Trait::Reads},
    {"fwrite|fwrite_unlocked", 3, write_items, Trait::Reads},
    {"puts|fputs|putchar|putc|fputc|putc_unlocked|pwrite|perror|fflush|pclose|closedir|fsync|"
     "setbuf|setvbuf|setlinebuf|flockfile|funlockfile|warn|warnx|syslog",
     0, no_effect, Trait::Reads},
};

}  // namespace

Table file_models() { return rows; }

}  // namespace vramfit::models
