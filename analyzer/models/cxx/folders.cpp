// Walks through folders, in C and in C++. Entries come in the order that the disk gives them. A
// folder that is not known has any number of entries, with any names.

#include <dirent.h>

#include <climits>
#include <cstddef>

#include "analyzer/models/cxx/paths.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

namespace fs = std::filesystem;
using Kind = DiskEntry::Kind;

/// The words of a walk's state. Its entry follows them.
enum class Field : std::uint8_t {
  Folder,  ///< A `Path`'s number. Zero once the entries are not known.
  Next,    ///< The index of the next entry.
  Outer,   ///< A copy of the words for the folder above, or null.
  Depth,
  Enters,  ///< Whether a recursive walk goes into the current entry.
  Ended,
  Options,
  Entry,
};
constexpr Integer words_bytes = 8 * static_cast<Integer>(Field::Entry);
/// Where a `directory_entry` has its type.
constexpr Integer type_field = 40;
constexpr Integer iterator_bytes = 16;

class Walk {
 public:
  Walk(Call& call, Value state) : call_(call), state_(state) {}

  static Walk start(Call& call, const Path& folder) {
    Walk walk(call, allocate_zeroed(call, words_bytes + sizeof(dirent)));
    walk.set(Field::Folder, Value::known(folder.listing() != nullptr ? folder.number() : 0));
    return walk;
  }

  [[nodiscard]] Value state() const { return state_; }
  [[nodiscard]] Value place(Field field) const {
    return at(call_, state_, 8 * static_cast<Integer>(field));
  }
  [[nodiscard]] Value get(Field field) const { return call_.load(place(field), 8); }
  void set(Field field, Value value) const { call_.store(place(field), value, 8); }
  [[nodiscard]] Path folder() const { return {call_, get(Field::Folder)}; }

  /// Null at the end of the folder, and empty where the entry is not known.
  [[nodiscard]] std::optional<const FolderEntry*> take() const {
    const std::vector<FolderEntry>* entries = folder().listing();
    const Value next = get(Field::Next);
    if (entries == nullptr || !next.is_known()) return std::nullopt;
    if (next.bits() >= entries->size()) return nullptr;
    set(Field::Next, Value::known(next.bits() + 1));
    return &(*entries)[next.bits()];
  }

  /// Gives up on the entries. Returns why they are not known.
  [[nodiscard]] CauseId lose() const {
    const Value next = get(Field::Next);
    const CauseId cause = next.is_known()
                              ? call_.cause(Cause::Kind::Environment, "the entries of a folder")
                              : call_.cause_of(next);
    set(Field::Folder, Value::known(0));
    return cause;
  }

 private:
  Call& call_;
  Value state_;
};

/// The condition under which a walk cannot start.
Expr cannot_open(Call& call, const Path& folder) {
  if (folder.listing() != nullptr) return 0;
  if (folder.is(Kind::File)) set_errno(call, 1, ENOTDIR);
  return folder.is(Kind::File) ? 1 : negate(folder.exists());
}

void open_folder(Call& call) {
  const Path folder(call, read_text(call, call.arg(0)));
  call.give(
      call.choose(cannot_open(call, folder), Value::known(0), Walk::start(call, folder).state()));
}

void read_folder(Call& call) {
  const Walk walk(call, call.arg(0));
  const std::optional<const FolderEntry*> next = walk.take();
  if (next == nullptr) return call.give(Value::known(0));
  const Value entry = walk.place(Field::Entry);
  const CauseId cause = next ? approximation(call) : walk.lose();
  overwrite(call, entry, sizeof(dirent), cause);
  if (!next) return call.give(call.choose(maybe(call, cause), entry, Value::known(0)));
  call.store(at(call, entry, offsetof(dirent, d_type)), Value::known((*next)->type), 1);
  write_text(call, at(call, entry, offsetof(dirent, d_name)), (*next)->name);
  call.give(entry);
}

// An iterator is a `shared_ptr` to the state. It has no count, so its copies cost nothing.
Walk walk_of(Call& call, unsigned index = 0) { return {call, load_pointer(call, call.arg(index))}; }

/// Where it is `none`, the header's own code asks for the status.
fs::file_type type_of(const FolderEntry& entry) {
  if (entry.type == DT_REG) return fs::file_type::regular;
  if (entry.type == DT_LNK) return fs::file_type::symlink;
  return entry.type == DT_DIR ? fs::file_type::directory : fs::file_type::none;
}

void show_any_entry(Call& call, const Walk& walk) {
  const CauseId cause = walk.lose();
  write_path(call, walk.place(Field::Entry), unknown_text(cause, PATH_MAX));
  overwrite(call, at(call, walk.place(Field::Entry), type_field), 1, cause);
  walk.set(Field::Ended, call.to_value(maybe(call, cause), 8));
  walk.set(Field::Depth, Value::unknown(cause));
  fail_if(call, maybe(call, cause), cause);
}

/// Returns whether the folder above is known.
bool leave_folder(Call& call, const Walk& walk) {
  const Value outer = walk.get(Field::Outer);
  if (outer.is_null()) walk.set(Field::Ended, Value::known(1));
  if (outer.is(Value::Kind::Pointer)) call.copy(walk.state(), outer, words_bytes);
  return outer.is_null() || outer.is(Value::Kind::Pointer);
}

void show_next_entry(Call& call, const Walk& walk) {
  while (walk.get(Field::Ended).is_null()) {
    const std::optional<const FolderEntry*> next = walk.take();
    if (!next || (*next == nullptr && !leave_folder(call, walk))) break;
    if (*next == nullptr || (*next)->name == "." || (*next)->name == "..") continue;
    const Value entry = walk.place(Field::Entry);
    write_path(call, entry, {fs::path(walk.folder().entry()->name) / (*next)->name});
    call.store(at(call, entry, type_field), from_number(type_of(**next)), 1);
    walk.set(Field::Enters, Value::known(1));
    return fail_if(call, 0, 0);
  }
  if (walk.get(Field::Ended) == Value::known(1)) return fail_if(call, 0, 0);
  show_any_entry(call, walk);
}

/// Goes into the current entry if that is a folder. Returns whether that is known.
bool enter_folder(Call& call, const Walk& walk) {
  const Value enters = walk.get(Field::Enters);
  if (enters.is_null()) return true;
  const Value type = call.load(at(call, walk.place(Field::Entry), type_field), 1);
  const bool may_follow_links =
      has_flag(load_int(call, walk.place(Field::Options)),
               static_cast<Integer>(fs::directory_options::follow_directory_symlink)) != Expr(0);
  if (type == from_number(fs::file_type::regular) ||
      (type == from_number(fs::file_type::symlink) && !may_follow_links))
    return true;
  const Path inner(call, read_string(call, walk.place(Field::Entry)));
  const DiskEntry* parent = walk.folder().entry();
  // The working directory may have changed.
  if (!enters.is_known() || parent == nullptr || inner.listing() == nullptr ||
      inner.entry()->path.parent_path() != parent->path)
    return false;
  const Value outer = call.allocate_host(words_bytes);
  call.copy(outer, walk.state(), words_bytes);
  walk.set(Field::Outer, outer);
  walk.set(Field::Folder, Value::known(inner.number()));
  walk.set(Field::Next, Value::known(0));
  walk.set(Field::Depth, call.to_value(load_size(call, walk.place(Field::Depth)) + 1, 8));
  return true;
}

void clear_iterator(Call& call) { call.fill(call.arg(0), Value::known(0), iterator_bytes); }

void copy_iterator(Call& call) {
  call.copy(call.arg(0), call.arg(1), iterator_bytes);
  if (call.result_bytes() != 0) call.give(call.arg(0));
}

void start_iterator(Call& call) {
  const Path folder(call, read_string(call, call.arg(1)));
  const Walk walk = Walk::start(call, folder);
  walk.set(Field::Options, call.to_value(call.integer(2), 8));
  clear_iterator(call);
  call.store(call.arg(0), walk.state(), 8);
  if (cannot_open(call, folder) != Expr(1)) return show_next_entry(call, walk);
  walk.set(Field::Ended, Value::known(1));
  fail_if(call, 1, folder.cause());
}

template <bool is_recursive>
void advance_iterator(Call& call) {
  call.give(call.arg(0));
  const Walk walk = walk_of(call);
  if (is_recursive && !enter_folder(call, walk)) return show_any_entry(call, walk);
  show_next_entry(call, walk);
}

void pop_iterator(Call& call) {
  const Walk walk = walk_of(call);
  if (walk.folder().listing() == nullptr || !leave_folder(call, walk))
    return show_any_entry(call, walk);
  show_next_entry(call, walk);
}

Expr has_ended(Call& call, const Walk& walk) {
  if (walk.state().is_null()) return 1;
  return either(is_null(call, walk.state()), negate(is_null(call, walk.get(Field::Ended))));
}

void compare_iterators(Call& call) {
  const Walk left = walk_of(call, 0);
  if (call.arity() == 1) return call.give_integer(has_ended(call, left));
  const Walk right = walk_of(call, 1);
  const auto is_exact = [](Value state) {
    return state.is_null() || state.is(Value::Kind::Pointer);
  };
  if (!is_exact(left.state()) || !is_exact(right.state()))
    return call.give_integer(maybe(call, approximation(call)));
  call.give_integer(
      left.state() == right.state() ? 1 : both(has_ended(call, left), has_ended(call, right)));
}

void give_entry(Call& call) { call.give(walk_of(call).place(Field::Entry)); }

template <Field field>
void give_field(Call& call) {
  call.give_integer(load_int(call, walk_of(call).place(field)));
}

void stay_outside(Call& call) { walk_of(call).set(Field::Enters, Value::known(0)); }

constexpr Row rows[] = {
    {"opendir", 1, open_folder},
    {"readdir|readdir64", 1, read_folder},
    {"std::filesystem::*directory_iterator::*directory_iterator(std::filesystem::path const&, "
     "std::filesystem::directory_options, std::error_code ptr)",
     4, start_iterator},
    {"std::filesystem::directory_iterator::operator++()|"
     "std::filesystem::directory_iterator::increment(*",
     1, advance_iterator<false>},
    {"std::filesystem::recursive_directory_iterator::operator++()|"
     "std::filesystem::recursive_directory_iterator::increment(*",
     1, advance_iterator<true>},
    {"std::filesystem::*directory_iterator::operator ptr() const", 1, give_entry},
    {"std::filesystem::operator==(std::filesystem::*directory_iterator const&*|"
     "std::filesystem::*directory_iterator::operator==(*",
     1, compare_iterators, Trait::ReplacesBody},
    {"std::filesystem::recursive_directory_iterator::pop(*", 1, pop_iterator},
    {"std::filesystem::recursive_directory_iterator::depth() const", 1, give_field<Field::Depth>},
    {"std::filesystem::recursive_directory_iterator::options() const", 1,
     give_field<Field::Options>},
    {"std::filesystem::recursive_directory_iterator::recursion_pending() const", 1,
     give_field<Field::Enters>},
    {"std::filesystem::recursive_directory_iterator::disable_recursion_pending()", 1, stay_outside},
    // Only the iterators' `shared_ptr` have no bodies in the headers.
    {"std::__shared_ptr::__shared_ptr()", 1, clear_iterator},
    {"std::__shared_ptr::__shared_ptr(std::__shared_ptr*|std::__shared_ptr::operator=(*|"
     "std::filesystem::recursive_directory_iterator::operator=(*",
     2, copy_iterator},
    {"std::__shared_ptr::~__shared_ptr()|"
     "std::filesystem::recursive_directory_iterator::~recursive_directory_iterator()",
     0, no_effect},
};

}  // namespace

Table folder_models() { return rows; }

}  // namespace vramfit::models
