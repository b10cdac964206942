// Descriptors, and the calls that look at paths or change them.

#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstddef>

#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/models/libc/files.h"
#include "analyzer/models/libc/pipes.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

using Kind = DiskEntry::Kind;

// As on x86-64.
constexpr Integer stat_bytes = 144;
constexpr Integer mode_field = 24;
constexpr Integer size_field = 48;
/// Linux moves no more than this in one call.
constexpr Integer longest_transfer = 0x7fff'f000;

Path path_at(Call& call, unsigned index) { return {call, read_text(call, call.arg(index))}; }

bool may_write(const Expr& flags) {
  return bitwise(Op::BitAnd, flags, O_ACCMODE | O_CREAT | O_TRUNC) != Expr(0);
}

void open_file(Call& call) {
  call.give_integer(open_descriptor(call, path_at(call, 0), may_write(call.integer(1))));
}

void open_from_folder(Call& call) {
  const Path path =
      call.integer(0) == Expr(AT_FDCWD) ? path_at(call, 1) : Path(call, Value::known(0));
  call.give_integer(open_descriptor(call, path, may_write(call.integer(2))));
}

void create_file(Call& call) { call.give_integer(open_descriptor(call, path_at(call, 0), true)); }

void close_file(Call& call) {
  if (call.arg(0).is_known() && descriptor_cursor(call, call.arg(0)).path().is(Kind::File))
    succeed(call);
  close_descriptor(call, call.arg(0));
}

void give_count(Call& call, const Cursor& cursor, const std::optional<Expr>& found) {
  call.give_integer(
      found ? *found : min(call.unknown(cursor.cause(), {-1, longest_transfer}), call.size(2)));
}

Expr transfer_limit(Call& call) { return min(call.size(2), longest_transfer); }

void read_file(Call& call) {
  if (read_from_pipe(call)) return;
  Cursor cursor = descriptor_cursor(call, call.arg(0));
  give_count(call, cursor, cursor.read(call.arg(1), transfer_limit(call), 1));
}

void read_file_at(Call& call) {
  Cursor cursor = descriptor_cursor(call, call.arg(0));
  give_count(call, cursor,
             cursor.read_at(max(call.integer(3), 0), call.arg(1), transfer_limit(call), 1));
}

void seek(Call& call) {
  Cursor cursor = descriptor_cursor(call, call.arg(0));
  const Expr success = cursor.seek(call.integer(1), call.integer(2));
  call.give_integer(cursor.path().is(Kind::File) ? select(success, cursor.position(), -1)
                                                 : cursor.position());
}

void give_status(Call& call, const Path& path) {
  const Expr exists = path.exists();
  call.give_integer(exists - 1);
  if (exists == Expr(0)) return;
  const Value status = call.arg(1);
  const CauseId rest = result_cause(call, Cause::Kind::Environment);
  overwrite(call, status, stat_bytes, rest);
  if (path.is(Kind::File) || path.is(Kind::Folder)) {
    const Expr permissions = call.unknown(rest, {0, 07777});
    call.store_integer(at(call, status, mode_field),
                       permissions + (path.is(Kind::File) ? S_IFREG : S_IFDIR), 4);
  }
  if (path.is(Kind::File)) {
    call.store_integer(at(call, status, size_field), path.entry()->size, 8);
  } else {
    overwrite(call, at(call, status, size_field), 8,
              call.surroundings().unnamed_inputs(path.cause(FilePart::Size)));
  }
}

void status_of_path(Call& call) { give_status(call, path_at(call, 0)); }

void status_of_link(Call& call) {
  const Path path = path_at(call, 0);
  const bool is_plain = path.entry() != nullptr && !path.entry()->is_link;
  give_status(call, is_plain ? path : Path(call, Value::known(0)));
}

void status_of_descriptor(Call& call) {
  give_status(call, descriptor_cursor(call, call.arg(0)).path());
}

void test_access(Call& call) {
  const Path path = path_at(call, 0);
  const bool only_reads = bitwise(Op::BitAnd, call.integer(1), W_OK | X_OK) == Expr(0);
  call.give_integer((only_reads || path.is(Kind::Absent) ? path.exists() : may_succeed(call)) - 1);
}

void change_path(Call& call) {
  path_at(call, 0).mark_written();
  call.give_integer(may_succeed(call) - 1);
}

void make_folder(Call& call) {
  // One that exists stays as it is, and one that does not has nothing in it.
  const Path path = path_at(call, 0);
  if (path.is(Kind::Absent) || path.number() == 0) path.mark_written();
  call.give_integer(may_succeed(call) - 1);
}

void rename_path(Call& call) {
  const Path from = path_at(call, 0);
  // With a folder or a link, all that lies under it moves.
  if (!from.is(Kind::File)) mark_all_written(call);
  from.mark_written();
  path_at(call, 1).mark_written();
  call.give_integer(may_succeed(call) - 1);
}

void change_any_path(Call& call) {
  mark_all_written(call);
  call.give(Value::unknown(result_cause(call, Cause::Kind::Environment)));
}

void change_directory(Call& call) {
  const Path path = call.symbol() == "chdir" ? path_at(call, 0) : Path(call, Value::known(0));
  if (!path.is(Kind::Absent)) path.make_working_directory();
  call.give_integer(path.is(Kind::Folder) ? 0 : may_succeed(call) - 1);
}

/// Gives the full name of `path`, in `buffer` or, where that is null, in new memory.
void give_full_name(Call& call, const Path& path, Value buffer, const Expr& room) {
  const std::optional<std::string> name = path.resolved();
  const Text text = name ? Text{*name} : unknown_text(path.cause(FilePart::FullName), PATH_MAX);
  const auto give = [&](Value result, const Expr& has_room) {
    call.give(call.choose(both(path.exists(), has_room), result, Value::known(0)));
  };
  when(
      call, is_null(call, buffer), [&] { give(new_text(call, text), 1); },
      [&] {
        write_text(call, buffer, text, room);
        give(buffer, less(length_of(call, text), room));
      });
}

void working_directory(Call& call) {
  give_full_name(call, Path(call, Text{"."}), call.arg(0), call.size(1));
}

void resolve_path(Call& call) { give_full_name(call, path_at(call, 0), call.arg(1), PATH_MAX); }

void read_link(Call& call) {
  const Text target = link_target(call, read_text(call, call.arg(0)));
  const Expr room = call.size(2);
  if (target.complete && room.range().low >= std::ssize(target.known)) {
    write_bytes(call, call.arg(1), target.known);
    return call.give_integer(target.known.size());
  }
  const CauseId cause = target.complete ? approximation(call) : target.cause;
  overwrite(call, call.arg(1), room, cause);
  const Expr is_read = maybe(call, cause);
  set_errno(call, negate(is_read), call.unknown(cause, {1, 133}));
  call.give_integer(select(is_read, min(call.unknown(cause, {1, PATH_MAX}), room), -1));
}

/// Empty where they are not known.
std::optional<std::vector<std::string>> matches_of(Call& call) {
  const Text pattern = read_text(call, call.arg(0));
  const std::size_t start = pattern.known.rfind('/') + 1;
  const std::string folder = pattern.known.substr(0, start);
  const std::string last = pattern.known.substr(start);
  if (!pattern.complete ||
      bitwise(Op::BitAnd, call.integer(1), ~(GLOB_ERR | GLOB_TILDE)) != Expr(0) ||
      folder.find_first_of("*?[\\") != std::string::npos || pattern.known.starts_with('~') ||
      last.empty() || last.starts_with('.'))
    return std::nullopt;
  if (last.find_first_of("*?[\\") == std::string::npos) {
    const Path path(call, pattern);
    if (path.rely_on(Kind::Absent)) return std::vector<std::string>();
    return path.entry() != nullptr ? std::optional(std::vector{pattern.known}) : std::nullopt;
  }
  const Path parent(call, Text{folder.empty() ? "." : folder});
  if (parent.rely_on(Kind::Absent) && call.integer(1) == Expr(0)) return std::vector<std::string>();
  const std::vector<FolderEntry>* entries = parent.listing();
  if (entries == nullptr) return std::nullopt;
  std::vector<std::string> names;
  for (const FolderEntry& entry : *entries) {
    if (fnmatch(last.c_str(), entry.name.c_str(), FNM_PERIOD) == 0)
      names.push_back(folder + entry.name);
  }
  std::ranges::sort(names);
  return names;
}

void find_matches(Call& call) {
  const Value result = call.arg(3);
  const std::optional<std::vector<std::string>> matches = matches_of(call);
  if (!matches) {
    const Text pattern = read_text(call, call.arg(0));
    const CauseId cause = Path(call, pattern).cause(FilePart::Matches);
    overwrite(call, result, sizeof(glob_t), cause);
    const bool is_one_name = pattern.complete && call.integer(1) == Expr(0) &&
                             pattern.known.find_first_of("*?[\\") == std::string::npos;
    const Expr found = maybe(call, cause);
    if (!is_one_name) return call.give_integer(select(found, 0, call.unknown(cause, {1, 3})));
    const Value list = allocate_zeroed(call, 16);
    call.store(list, new_text(call, pattern), 8);
    call.store_integer(at(call, result, offsetof(glob_t, gl_pathc)), found, 8);
    call.store(at(call, result, offsetof(glob_t, gl_pathv)), list, 8);
    return call.give_integer(select(found, 0, GLOB_NOMATCH));
  }
  const Value list = allocate_zeroed(call, 8 * (matches->size() + 1));
  for (std::size_t index = 0; index < matches->size(); ++index)
    call.store(at(call, list, 8 * index), new_text(call, {(*matches)[index]}), 8);
  call.fill(result, Value::known(0), sizeof(glob_t));
  call.store_integer(at(call, result, offsetof(glob_t, gl_pathc)), matches->size(), 8);
  call.store(at(call, result, offsetof(glob_t, gl_pathv)), list, 8);
  call.give_integer(matches->empty() ? GLOB_NOMATCH : 0);
}

void test_terminal(Call& call) {
  call.give_integer(maybe(call, result_cause(call, Cause::Kind::Environment)));
}

constexpr Row rows[] = {
    {"open|open64", 2, open_file},
    {"openat|openat64", 3, open_from_folder},
    {"creat|creat64", 1, create_file},
    {"close", 1, close_file},
    {"read", 3, read_file},
    {"write", 3, write_to_pipe},
    {"pipe", 1, make_pipe},
    {"pread|pread64", 4, read_file_at},
    {"lseek|lseek64", 3, seek},
    {"stat|stat64", 2, status_of_path},
    {"lstat|lstat64", 2, status_of_link},
    {"fstat|fstat64", 2, status_of_descriptor},
    {"access", 2, test_access},
    {"unlink|remove|rmdir|truncate|truncate64|mkfifo", 1, change_path},
    {"mkdir", 1, make_folder},
    {"rename", 2, rename_path},
    {"system|link|linkat|symlink|symlinkat|renameat|renameat2|unlinkat|mkdirat", 0,
     change_any_path},
    {"chdir|fchdir", 1, change_directory},
    {"getcwd", 2, working_directory},
    {"readlink", 3, read_link},
    {"realpath", 2, resolve_path},
    {"glob|glob64", 4, find_matches},
    {"globfree|globfree64|posix_fadvise|posix_fadvise64|posix_madvise", 0, succeed},
    {"isatty", 0, test_terminal},
};

}  // namespace

Table posix_file_models() { return rows; }

}  // namespace vramfit::models
