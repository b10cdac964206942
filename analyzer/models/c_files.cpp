// Files. Opening one may fail, and what is read from it is not known.

#include <cstdio>

#include "analyzer/models/tables.h"
#include "analyzer/models/text.h"

namespace vramfit::models {
namespace {

constexpr Integer file_bytes = 216;
constexpr Integer stat_bytes = 144;

CauseId contents(Call& call) { return call.cause(Cause::Kind::File, "the contents of a file"); }

Expr succeeds(Call& call) {
  const CauseId cause = call.cause(Cause::Kind::Environment, "whether a file can be opened");
  Expr success = maybe(call, cause);
  set_errno(call, negate(success), call.unknown(cause, {1, 133}));
  return success;
}

void open_stream(Call& call) {
  const Value file = call.allocate_host(file_bytes);
  call.give(call.choose(succeeds(call), file, Value::known(0)));
}

void open_descriptor(Call& call) {
  call.give_integer(select(succeeds(call), call.unknown(contents(call), {0, int_max}), -1));
}

void may_fail(Call& call) { call.give_integer(succeeds(call) - 1); }

void get_status(Call& call) {
  overwrite(call, call.arg(1), stat_bytes, call.cause(Cause::Kind::File, "the size of a file"));
  may_fail(call);
}

void read_into(Call& call, Value to, const Expr& bytes) {
  if (bytes == Expr(4) || bytes == Expr(8)) {
    const auto width = static_cast<unsigned>(*bytes.constant());
    return call.store_integer(to, parsed_number(call, contents(call), width, true, {0, {}}), width);
  }
  overwrite(call, to, bytes, contents(call));
}

Expr count_up_to(Call& call, Integer least, const Expr& most) {
  return min(call.unknown(contents(call), {least, std::max<Integer>(most.range().high, 0)}), most);
}

void read_items(Call& call) {
  read_into(call, call.arg(0), call.size(1) * call.size(2));
  call.give_integer(count_up_to(call, 0, call.size(2)));
}

void read_descriptor(Call& call) {
  overwrite(call, call.arg(1), call.size(2), contents(call));
  call.give_integer(count_up_to(call, -1, call.size(2)));
}

void read_line(Call& call) {
  overwrite(call, call.arg(0), max(call.integer(1), 0), contents(call));
  call.give(call.choose(maybe(call, contents(call)), call.arg(0), Value::known(0)));
}

void read_whole_line(Call& call) {
  const CauseId cause = contents(call);
  // The line may have gone into the old buffer, which other pointers may still name.
  const Value old = call.load(call.arg(0), 8);
  when(call, negate(is_null(call, old)),
       [&] { overwrite(call, old, load_size(call, call.arg(1)), cause); });
  call.store(call.arg(0), new_text(call, unknown_text(cause)), 8);
  call.store_integer(call.arg(1), call.unknown(cause, {0, longest_text}), 8);
  call.give_integer(call.unknown(cause, {-1, longest_text}));
}

void read_byte(Call& call) { call.give_integer(call.unknown(contents(call), {EOF, 255})); }

void tell(Call& call) {
  call.give_integer(
      call.unknown(call.cause(Cause::Kind::File, "the size of a file"), {-1, long_max}));
}

void test_state(Call& call) { call.give_integer(maybe(call, contents(call))); }

void write_items(Call& call) { call.give_integer(count_up_to(call, 0, call.size(2))); }

constexpr Row rows[] = {
    {"fopen|fopen64|fdopen|tmpfile|tmpfile64|popen|opendir", 0, open_stream},
    {"open|open64|openat|creat", 0, open_descriptor},
    {"access|mkdir|unlink|remove|rename|rmdir|chdir", 0, may_fail},
    {"stat|stat64|fstat|fstat64|lstat|lstat64", 2, get_status},
    {"fread|fread_unlocked", 3, read_items},
    {"read|pread|pread64", 3, read_descriptor},
    {"fgets|fgets_unlocked", 2, read_line},
    {"getline|getdelim", 2, read_whole_line},
    {"fgetc|getc|getchar|getc_unlocked", 0, read_byte},
    {"ftell|ftello|ftello64|lseek|lseek64", 0, tell},
    {"feof|ferror|isatty", 0, test_state},
    {"fwrite|fwrite_unlocked", 3, write_items},
    {"puts|fputs|putchar|putc|fputc|putc_unlocked|write|pwrite|perror|fflush|fclose|pclose|close|"
     "closedir|fseek|fseeko|fseeko64|rewind|ungetc|clearerr|fileno|fsync|setbuf|setvbuf|setlinebuf|"
     "flockfile|funlockfile|warn|warnx|syslog",
     0, no_effect},
};

}  // namespace

Table file_models() { return rows; }

}  // namespace vramfit::models
