// Opening file streams, and <filesystem>. A path is its text; its list of parts is made only for a
// walk over them.

#include <climits>
#include <filesystem>

#include "analyzer/models/cxx/paths.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

namespace fs = std::filesystem;
using Kind = DiskEntry::Kind;

/// Where a path's list of parts follows its string.
constexpr Integer parts_field = 32;

void open_buffer(Call& call) {
  const Expr mode = call.integer(2);
  const auto may_have = [&](std::ios::openmode bits) {
    return bitwise(Op::BitAnd, mode, Integer{bits}) != Expr(0);
  };
  const Expr success = Cursor::open(call, call.arg(0), Path(call, read_text(call, call.arg(1))),
                                    may_have(std::ios::out | std::ios::app | std::ios::trunc));
  if (may_have(std::ios::ate)) {
    Cursor cursor(call, call.arg(0));
    if (mode.constant()) {
      cursor.seek(0, SEEK_END);
    } else {
      cursor.take_unknown(approximation(call));
    }
  }
  call.give_integer(success);
}

Path path_at(Call& call, unsigned index) { return {call, read_string(call, call.arg(index))}; }

void forget_parts(Call& call, Value list) { overwrite(call, list, 8, approximation(call)); }
void make_list(Call& call) {
  forget_parts(call, call.arg(0));
  if (call.result_bytes() != 0) call.give(call.arg(0));
}
void split_path(Call& call) { forget_parts(call, at(call, call.arg(0), parts_field)); }

/// The result's address comes first, then `this`.
template <fs::path (fs::path::*part)() const>
void give_part(Call& call) {
  const Text text = read_string(call, call.arg(1));
  write_path(call, call.arg(0),
             text.complete ? Text{(fs::path(text.known).*part)()} : unknown_text(text.cause));
}

template <bool (fs::path::*test)() const>
void test_path(Call& call) {
  const Text text = read_string(call, call.arg(0));
  call.give_integer(text.complete ? Expr((fs::path(text.known).*test)()) : maybe(call, text.cause));
}

void assign_path(Call& call) {
  write_path(call, call.arg(0), read_string(call, call.arg(1)));
  call.give(call.arg(0));
}

void extend(Call& call, const Text& more, bool as_part) {
  const Text text = read_string(call, call.arg(0));
  if (text.complete && more.complete) {
    write_path(call, call.arg(0),
               {as_part ? (fs::path(text.known) / more.known).string() : text.known + more.known});
  } else {
    write_path(call, call.arg(0), unknown_text(text.complete ? more.cause : text.cause));
  }
  if (call.result_bytes() != 0) call.give(call.arg(0));
}

template <bool as_part>
void extend_by_path(Call& call) {
  extend(call, read_string(call, call.arg(1)), as_part);
}

/// A `string_view` comes as its length and its start.
template <bool as_part>
void extend_by_view(Call& call) {
  extend(call, read_bytes(call, call.arg(2), call.size(1)), as_part);
}

template <fs::path& (fs::path::*replace)(const fs::path&)>
void replace_part(Call& call) {
  const Text text = read_string(call, call.arg(0));
  const Text part = call.arity() > 1 ? read_string(call, call.arg(1)) : Text{};
  write_path(call, call.arg(0),
             text.complete && part.complete
                 ? Text{(fs::path(text.known).*replace)(part.known)}
                 : unknown_text(text.complete ? part.cause : text.cause));
  call.give(call.arg(0));
}

template <fs::path (fs::path::*relate)(const fs::path&) const>
void give_relation(Call& call) {
  const Text text = read_string(call, call.arg(1));
  const Text base = read_string(call, call.arg(2));
  write_path(call, call.arg(0),
             text.complete && base.complete
                 ? Text{(fs::path(text.known).*relate)(base.known)}
                 : unknown_text(text.complete ? base.cause : text.cause));
}

/// An iterator has its path, of which it only asks whether that has a list, and a place in the
/// list.
template <bool is_end>
void give_iterator(Call& call) {
  constexpr Integer part_bytes = 48;
  const Text text = read_string(call, call.arg(1));
  const Value list = call.variable(text.complete ? "parts of " + text.known : "any parts");
  Expr count = 0;
  if (text.complete) {
    for (const fs::path& part : fs::path(text.known)) {
      write_path(call, at(call, list, count.number() * part_bytes), {part});
      count = count + 1;
    }
  } else {
    count = call.unknown(text.cause, {0, longest_text});
    overwrite(call, list, longest_text * part_bytes, text.cause);
  }
  call.store(call.arg(0), call.variable("a path with a list"), 8);
  call.store(at(call, call.arg(0), 8), call.advance(list, is_end ? count * part_bytes : 0), 8);
  call.store(at(call, call.arg(0), 16), Value::known(0), 1);
}

void compare_paths(Call& call) {
  const Text left = read_string(call, call.arg(0));
  const Text right = read_string(call, call.arg(1));
  if (left.complete && right.complete)
    return call.give_integer(fs::path(left.known).compare(fs::path(right.known)));
  call.give(Value::unknown(left.complete ? right.cause : left.cause));
}

/// For the overloads whose last parameter is a `std::error_code`. Null for the others.
Value error_code(Call& call) {
  const bool has_code = call.signature().find("error_code") != std::string_view::npos;
  return has_code ? call.arg(call.arity() - 1) : Value::known(0);
}

void set_code(Call& call, Value code) {
  const Value error = error_code(call);
  if (error.is_null()) return;
  call.store(error, code, 4);
  call.store(at(call, error, 8), *call.global("__vramfit_generic_category"), 8);
}

/// A `file_status` is a byte for the type, and then the permissions.
template <bool follows_links>
void give_status(Call& call) {
  const Path path = path_at(call, 0);
  const CauseId cause = presence_cause(call);
  const auto code = [](fs::file_type type) { return Expr(static_cast<std::uint8_t>(type)); };
  const bool is_link = !follows_links && path.entry() != nullptr && path.entry()->is_link;
  const Expr type = is_link                      ? code(fs::file_type::symlink)
                    : path.rely_on(Kind::Absent) ? code(fs::file_type::not_found)
                    : path.rely_on(Kind::File)   ? code(fs::file_type::regular)
                    : path.is(Kind::Folder)      ? code(fs::file_type::directory)
                                                 : call.unknown(cause, {0, 255});
  call.give_integer(type + call.unknown(cause, {0, 0xffff}) * (Integer{1} << 32));
  set_code(call,
           path.is(Kind::File) || path.is(Kind::Folder) ? Value::known(0) : Value::unknown(cause));
}

void give_size(Call& call) {
  const Path path = path_at(call, 0);
  const CauseId cause = path.cause(FilePart::Size);
  const Expr found = path.is(Kind::Folder) ? 0 : path.exists();
  const Expr size =
      path.is(Kind::File) ? Expr(path.entry()->size) : call.input(cause, {0, long_max}, {});
  fail_if(call, negate(found), cause);
  call.give_integer(call.arity() < 2 ? size : select(found, size, -1));
}

void test_emptiness(Call& call) {
  const Path path = path_at(call, 0);
  const std::vector<FolderEntry>* entries = path.listing();
  const CauseId cause = path.cause(FilePart::Size);
  const Expr found = path.exists();
  // A folder lists `.` and `..`.
  call.give_integer(entries != nullptr    ? Expr(entries->size() <= 2)
                    : path.is(Kind::File) ? Expr(path.entry()->size == 0)
                                          : both(found, maybe(call, cause)));
  fail_if(call, negate(found), cause);
}

void give_any_detail(Call& call) {
  const CauseId cause = result_cause(call, Cause::Kind::Environment);
  if (call.result_bytes() != 0) call.give(Value::unknown(cause));
  fail_if(call, maybe(call, cause), cause);
}

void give_any_path(Call& call) {
  write_path(call, call.arg(0),
             unknown_text(result_cause(call, Cause::Kind::Environment), PATH_MAX));
  give_any_detail(call);
}

void test_identity(Call& call) {
  const Path left = path_at(call, 0);
  const Path right = path_at(call, 1);
  if (!left.resolved() || !right.resolved()) return give_any_detail(call);
  call.give_integer(left.entry()->identity == right.entry()->identity);
  fail_if(call, 0, 0);
}

void make_folders(Call& call) {
  // Each folder on the way may be new.
  const Text text = read_string(call, call.arg(0));
  if (!text.complete) mark_all_written(call);
  for (fs::path next = text.known; text.complete && next.has_relative_path();
       next = next.parent_path()) {
    if (const Path path(call, Text{next}); path.is(Kind::Absent)) path.mark_written();
  }
  const CauseId cause = result_cause(call, Cause::Kind::Environment);
  call.give_integer(maybe(call, cause));
  fail_if(call, maybe(call, cause), cause);
}

void change_any_path(Call& call) {
  mark_all_written(call);
  give_any_detail(call);
}

void change_directory(Call& call) {
  const Path path = path_at(call, 0);
  const CauseId cause = result_cause(call, Cause::Kind::Environment);
  path.make_working_directory();
  fail_if(call, path.is(Kind::Folder) ? 0 : maybe(call, cause), cause);
}

/// Gives the full name of `path`, and then `rest`.
void give_full_name(Call& call, const Path& path, const Text& rest) {
  const std::optional<std::string> name = path.resolved();
  const CauseId cause = rest.complete ? path.cause(FilePart::FullName) : rest.cause;
  Text text = unknown_text(cause);
  if (rest.complete && rest.known.starts_with('/')) {
    text = rest;
  } else if (name && rest.complete) {
    text = {rest.known.empty() ? *name : (fs::path(*name) / rest.known).string()};
  }
  write_path(call, call.arg(0), text);
  fail_if(call, text.complete ? 0 : negate(path.exists()), cause);
}

void give_working_directory(Call& call) { give_full_name(call, Path(call, Text{"."}), {}); }
void make_absolute(Call& call) {
  give_full_name(call, Path(call, Text{"."}), read_string(call, call.arg(1)));
}
void make_canonical(Call& call) { give_full_name(call, path_at(call, 1), {}); }

constexpr Trait inline_too = Trait::ReplacesBody;

constexpr Row rows[] = {
    {"__vramfit_open_file", 3, open_buffer},
    {"std::filesystem::path::_List::_List(*|std::filesystem::path::_List::operator=(*|"
     "std::filesystem::path::_List::clear()",
     1, make_list, inline_too},
    {"std::filesystem::path::_List::~_List()|std::filesystem::path::_List::_Impl_deleter::*", 0,
     no_effect, inline_too},
    {"std::filesystem::path::_M_split_cmpts()", 1, split_path},
    {"std::filesystem::path::operator=(std::filesystem::path const&)", 2, assign_path},
    {"std::filesystem::path::operator/=(std::filesystem::path const&)", 2, extend_by_path<true>},
    {"std::filesystem::path::operator+=(std::filesystem::path const&)", 2, extend_by_path<false>},
    {"std::filesystem::path::_M_append(*", 3, extend_by_view<true>},
    {"std::filesystem::path::_M_concat(*", 3, extend_by_view<false>},
    {"std::filesystem::path::compare(std::filesystem::path const&) const", 2, compare_paths},
    {"std::filesystem::path::filename() const", 2, give_part<&fs::path::filename>, inline_too},
    {"std::filesystem::path::stem() const", 2, give_part<&fs::path::stem>, inline_too},
    {"std::filesystem::path::extension() const", 2, give_part<&fs::path::extension>, inline_too},
    {"std::filesystem::path::parent_path() const", 2, give_part<&fs::path::parent_path>},
    {"std::filesystem::path::lexically_normal() const", 2, give_part<&fs::path::lexically_normal>},
    {"std::filesystem::path::lexically_relative(*", 3,
     give_relation<&fs::path::lexically_relative>},
    {"std::filesystem::path::lexically_proximate(*", 3,
     give_relation<&fs::path::lexically_proximate>},
    {"std::filesystem::path::begin() const", 2, give_iterator<false>, inline_too},
    {"std::filesystem::path::end() const", 2, give_iterator<true>, inline_too},
    {"std::filesystem::path::root_name() const", 2, give_part<&fs::path::root_name>},
    {"std::filesystem::path::root_directory() const", 2, give_part<&fs::path::root_directory>},
    {"std::filesystem::path::has_root_name() const", 1, test_path<&fs::path::has_root_name>},
    {"std::filesystem::path::has_root_path() const", 1, test_path<&fs::path::has_root_path>},
    {"std::filesystem::path::has_relative_path() const", 1,
     test_path<&fs::path::has_relative_path>},
    {"std::filesystem::path::has_stem() const", 1, test_path<&fs::path::has_stem>, inline_too},
    {"std::filesystem::path::has_filename() const", 1, test_path<&fs::path::has_filename>},
    {"std::filesystem::path::has_parent_path() const", 1, test_path<&fs::path::has_parent_path>},
    {"std::filesystem::path::has_root_directory() const", 1,
     test_path<&fs::path::has_root_directory>},
    {"std::filesystem::path::has_extension() const", 1, test_path<&fs::path::has_extension>,
     inline_too},
    {"std::filesystem::path::replace_extension(*", 2, replace_part<&fs::path::replace_extension>},
    {"std::filesystem::path::replace_filename(*|std::filesystem::path::remove_filename()", 1,
     replace_part<&fs::path::replace_filename>},
    {"std::filesystem::path::root_path() const", 2, give_part<&fs::path::root_path>},
    {"std::filesystem::path::relative_path() const", 2, give_part<&fs::path::relative_path>},
    {"std::filesystem::current_path()|std::filesystem::current_path(std::error_code&)", 1,
     give_working_directory},
    {"std::filesystem::absolute(*", 2, make_absolute},
    {"std::filesystem::canonical(*", 2, make_canonical},
    {"std::filesystem::status(*", 1, give_status<true>},
    {"std::filesystem::symlink_status(*", 1, give_status<false>},
    {"std::filesystem::is_empty(*", 1, test_emptiness},
    {"std::filesystem::equivalent(*", 2, test_identity},
    {"std::filesystem::last_write_time(*|std::filesystem::hard_link_count(*|std::filesystem::"
     "permissions(*",
     1, give_any_detail},
    {"std::filesystem::temp_directory_path(*|std::filesystem::read_symlink(*|std::filesystem::"
     "weakly_canonical(*|std::filesystem::relative(*|std::filesystem::proximate(*",
     1, give_any_path},
    {"std::filesystem::file_size(*", 1, give_size},
    {"std::filesystem::create_director*", 1, make_folders},
    {"std::filesystem::remove*|std::filesystem::rename(*|std::filesystem::copy*|"
     "std::filesystem::resize_file(*|std::filesystem::create_*link(*",
     1, change_any_path},
    {"std::filesystem::current_path(std::filesystem::path const&*", 1, change_directory},
};

}  // namespace

void write_path(Call& call, Value path, const Text& text) {
  write_string(call, path, text);
  forget_parts(call, at(call, path, parts_field));
}

void fail_if(Call& call, const Expr& fails, CauseId cause) {
  set_code(call, call.to_value(fails == Expr(0) ? 0 : fails * call.unknown(cause, {1, 133}), 4));
  when(call, both(fails, is_null(call, error_code(call))),
       [&] { call.control().invoke(*call.global("__vramfit_throw_filesystem_error"), {}); });
}

Table cxx_file_models() { return rows; }

}  // namespace vramfit::models
