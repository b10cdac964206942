#include "analyzer/models/libc/files.h"

#include <algorithm>
#include <climits>
#include <cstring>

#include "analyzer/models/pass_state.h"

namespace vramfit::models {
namespace {

using Kind = DiskEntry::Kind;

// The fields of a cursor.
constexpr Integer file_field = 0;
constexpr Integer position_field = 8;
constexpr Integer ended_field = 16;
constexpr Integer thread_field = 24;
/// The position at the end of a file whose size is not known.
constexpr std::uint64_t at_unknown_end = ~std::uint64_t{0};

/// Far above those that a process starts with.
constexpr std::uint64_t first_descriptor = 100;
constexpr Integer descriptor_table_bytes = Integer{1} << 40;
/// A longer read is of data, and not of a header.
constexpr Integer longest_header = 4096;
constexpr std::size_t most_named_files = 8;

Disk& disk_of(Call& call) { return PassState::of(call).disk; }
Value all_written(Call& call) { return call.variable("any file written"); }
Value working_directory(Call& call) { return call.variable("working directory"); }
Value written(Call& call, const DiskEntry& entry) {
  return call.variable("written " + entry.identity);
}
Value listing_changed(Call& call, const std::filesystem::path& folder) {
  return call.variable("written in " + folder.string());
}

bool may_be_one_file(std::uint64_t left, std::uint64_t right) {
  return left == right || left == 0 || right == 0;
}

/// Empty unless it is one that `open_descriptor` gave.
std::optional<Integer> opened_descriptor(Call& call, Value descriptor) {
  const Expr number = call.to_expr(descriptor, 4, true);
  // A run that goes on after a failed `open` reads nothing, which any value stands for.
  const Expr opened =
      number.op() == Op::Select && number.operands()[2] == Expr(-1) ? number.operands()[1] : number;
  return opened.constant() >= Integer{first_descriptor} ? opened.constant() : std::nullopt;
}

bool is_from_summary(Call& call, CauseId cause) {
  return call.tables().causes[cause].kind == Cause::Kind::Loop;
}

void read_unknown(Call& call, Value to, const Expr& count, CauseId cause, unsigned receiver) {
  if (count == Expr(4) || count == Expr(8)) {
    const auto width = static_cast<unsigned>(*count.constant());
    return call.store_integer(to, parsed_number(call, cause, width, true, {receiver, {}}), width);
  }
  const bool is_header = count.constant() && count.number() <= longest_header &&
                         call.tables().causes[cause].kind == Cause::Kind::File;
  overwrite(call, to, count, is_header ? call.surroundings().unnamed_inputs(cause) : cause);
}

/// Copies a file's `bytes`, or their start where no size is known to depend on the rest.
void copy_from_file(Call& call, Value to, std::string_view bytes, const Path& path) {
  std::size_t copied = bytes.size();
  if (copied > longest_header) {
    const CauseId left_out = call.cause(
        Cause::Kind::Loop, "a read from `" + path.entry()->name + "` that is too large to follow");
    overwrite(call, to, bytes.size(), left_out);
    copied = to.is(Value::Kind::Pointer) ? call.surroundings().bytes_to_copy(copied, left_out) : 0;
  }
  for (std::size_t done = 0; done < copied; done += 8) {
    std::uint64_t word = 0;
    const std::size_t length = std::min<std::size_t>(8, copied - done);
    std::memcpy(&word, bytes.data() + done, length);
    call.store(at(call, to, done), Value::known(word), length);
  }
}

}  // namespace

Path::Path(Call& call, const Text& name) : call_(call), doubt_(name.cause) {
  const Value from = call.load(working_directory(call), 8);
  if (!name.complete || (!from.is_known() && !name.known.starts_with('/'))) return;
  std::string spelling = name.known;
  if (call.target().os == Os::Windows) std::ranges::replace(spelling, '\\', '/');
  number_ = disk_of(call).find(call.surroundings(), from.is_known() ? from.bits() : 0, spelling);
  DiskEntry& found = *disk_of(call).at(number_);
  if (const auto* text = call.surroundings().input_stand_in(found.path)) found.stand_in(*text);
  look_up();
}

Path::Path(Call& call, Value number) : call_(call) {
  if (number.is_known()) {
    number_ = number.bits();
    look_up();
  } else if (!number.is(Value::Kind::Uninitialized)) {
    doubt_ = call.cause_of(number);
  }
}

void Path::look_up() {
  entry_ = disk_of(call_).at(number_);
  is_untouched_ = entry_ != nullptr && entry_->kind != Kind::Hidden &&
                  call_.load(all_written(call_), 1).is_null() &&
                  call_.load(written(call_, *entry_), 1).is_null();
}

bool Path::rely_on(Kind kind) const {
  if (!is(kind) || (kind == Kind::File && !entry_->contents())) return false;
  if (kind != Kind::Absent) call_.surroundings().note_input_file();
  const std::size_t before = call_.tables().assumptions.size();
  std::size_t& named = disk_of(call_).assumptions;
  if (named >= most_named_files) {
    call_.assume("further input files are as they were found");
  } else {
    call_.assume("`" + entry_->name +
                 (kind == Kind::Absent ? "` does not exist" : "` is as it was read"));
  }
  named += call_.tables().assumptions.size() - before;
  return true;
}

std::optional<std::string> Path::resolved() const {
  if (!is(Kind::File) && !is(Kind::Folder)) return std::nullopt;
  const std::filesystem::path& path = entry_->path;
  return path.has_filename() ? path : path.parent_path();
}

const std::vector<FolderEntry>* Path::listing() const {
  if (!entry() || !call_.load(listing_changed(call_, entry_->path), 1).is_null()) return nullptr;
  return rely_on(Kind::Folder) ? entry_->listing() : nullptr;
}

CauseId Path::cause(FilePart part) const {
  // Another pass can undo a summary.
  if (is_from_summary(call_, doubt_)) return doubt_;
  origins::File file{part};
  if (entry_ != nullptr)
    file = {part, entry_->name, entry_->kind != Kind::Hidden && !is_untouched_};
  return call_.cause_from(Cause::Kind::File, file);
}

Expr Path::exists() const {
  if (rely_on(Kind::Absent)) {
    set_errno(call_, 1, entry_->error);
    return 0;
  }
  return rely_on(Kind::File) || is(Kind::Folder) ? 1 : may_succeed(call_);
}

void Path::mark_written() const {
  PassState& state = PassState::of(call_);
  state.written_files.insert(number_);
  for (const auto& [file, mapping] : state.mapped_inputs) {
    if (may_be_one_file(file, number_)) call_.share(mapping, shared_mapping_cause(call_));
  }
  if (call_.surroundings().input_folder().empty()) return;
  if (entry_ == nullptr) return mark_all_written(call_);
  call_.store(written(call_, *entry_), Value::known(1), 1);
  call_.store(listing_changed(call_, entry_->path.parent_path()), Value::known(1), 1);
}

void Path::make_working_directory() const {
  call_.store(working_directory(call_),
              is(Kind::Folder) ? Value::known(number_) : Value::unknown(cause()), 8);
}

// Shells put that file's name in `$_`. Plugins may lie beside it, so only the user or the build can
// give the place for an upper bound.
Text link_target(Call& call, const Text& name) {
  if (!name.complete || name.known != "/proc/self/exe")
    return unknown_text(result_cause(call, Cause::Kind::Environment), PATH_MAX);
  Surroundings& surroundings = call.surroundings();
  std::error_code ignored;
  if (const std::string* given = surroundings.given_variable("_"))
    return {std::filesystem::weakly_canonical(std::filesystem::absolute(*given, ignored), ignored)};
  if (const std::string& built = surroundings.program_file(); !built.empty()) {
    call.assume("the program lies where its build puts it; --env _=FILE gives another place");
    return {std::filesystem::weakly_canonical(built, ignored)};
  }
  if (!surroundings.is_bare_run())
    return unknown_text(call.cause_from(Cause::Kind::Environment, origins::Environment{"_"}),
                        PATH_MAX);
  return {std::filesystem::current_path(ignored) / "a.out"};
}

CauseId presence_cause(Call& call) {
  return call.cause_from(Cause::Kind::Environment, origins::File{FilePart::Presence});
}

Expr may_succeed(Call& call) {
  const CauseId cause = presence_cause(call);
  Expr success = maybe(call, cause);
  set_errno(call, negate(success), call.unknown(cause, {1, 133}));
  return success;
}

void mark_all_written(Call& call) {
  if (!call.surroundings().input_folder().empty())
    call.store(all_written(call), Value::known(1), 1);
}

Cursor::Cursor(Call& call, Value fields)
    : call_(call),
      fields_(fields),
      path_(call, fields.is_null() ? fields : load_pointer(call, fields, file_field)),
      position_(fields.is_null() ? Value::unknown(0) : load_pointer(call, fields, position_field)) {
  if (path_.is(Kind::File)) contents_ = path_.entry()->contents();
  Surroundings& surroundings = call.surroundings();
  if (contents_ && surroundings.threads_overlap() &&
      load_pointer(call, fields, thread_field) != Value::known(surroundings.thread())) {
    position_ = Value::unknown(call.cause(Cause::Kind::Thread, "the order in which threads run"));
  }
}

Cursor Cursor::console(Call& call) {
  Cursor cursor(call, Value::known(0));
  cursor.is_console_ = true;
  return cursor;
}

Expr Cursor::open(Call& call, Value fields, const Path& path, bool writes) {
  if (writes) path.mark_written();
  call.fill(fields, Value::known(0), bytes);
  const CauseId cause = path.number() == 0 ? path.cause() : 0;
  call.store(at(call, fields, file_field),
             is_from_summary(call, cause) ? Value::unknown(cause) : Value::known(path.number()), 8);
  call.store(at(call, fields, thread_field), Value::known(call.surroundings().thread()), 8);
  disk_of(call).has_been_read = true;
  // A folder can be opened, but not read.
  return writes || path.is(Kind::Folder) ? may_succeed(call) : path.exists();
}

void Cursor::set(Integer field, Value value) {
  if (field == position_field) position_ = value;
  // A write through an unknown pointer is costly, and matters only if some file is being read.
  const bool is_blind = fields_.is(Value::Kind::Unknown);
  if (fields_.is_null() ||
      (is_blind && (call_.surroundings().input_folder().empty() || !disk_of(call_).has_been_read)))
    return;
  call_.store(at(call_, fields_, field), value, 8);
}

std::optional<std::string_view> Cursor::ahead() const {
  if (!contents_ || !position_.is_known()) return std::nullopt;
  return contents_->substr(std::min<std::uint64_t>(position_.bits(), contents_->size()));
}

CauseId Cursor::cause() const {
  if (is_console_) return call_.cause(Cause::Kind::File, "standard input");
  if (!contents_) return path_.cause();
  const CauseId lost = call_.cause_of(position_);
  if (is_from_summary(call_, lost)) return lost;
  return call_.cause(Cause::Kind::Approximation,
                     "a part of `" + path_.entry()->name + "` whose place is not known");
}

Expr Cursor::position() const {
  const Range any{-1, long_max};
  if (contents_) {
    return position_.is(Value::Kind::Unknown) ? call_.unknown(cause(), any)
                                              : call_.to_expr(position_, 8, true);
  }
  const CauseId size = path_.cause(FilePart::Size);
  return position_ == Value::known(at_unknown_end) ? call_.input(size, any, {})
                                                   : call_.unknown(size, any);
}

Expr Cursor::has_ended() const {
  if (!contents_ || position_.is(Value::Kind::Unknown)) return maybe(call_, cause());
  return negate(equal(load_size(call_, fields_, ended_field), 0));
}

void Cursor::take(std::uint64_t count, bool meets_end) {
  set(position_field, Value::known(position_.bits() + count));
  if (meets_end) set(ended_field, Value::known(1));
}

void Cursor::take_unknown(CauseId cause) {
  set(position_field, Value::unknown(cause));
  if (path_.number() == 0 || contents_) set(ended_field, Value::unknown(cause));
}

void Cursor::clear_end() {
  if (contents_) set(ended_field, Value::known(0));
}

Expr Cursor::seek(const Expr& offset, const Expr& origin) {
  if (!contents_) {
    const CauseId why = cause();
    take_unknown(why);
    if (offset == Expr(0) && origin == Expr(SEEK_END))
      set(position_field, Value::known(at_unknown_end));
    return maybe(call_, why);
  }
  const Expr start = select(equal(origin, SEEK_SET), 0,
                            select(equal(origin, SEEK_CUR), position(), contents_->size()));
  const Expr target = call_.bounded(start + offset);
  Expr valid = less(-1, target);
  set(position_field, call_.to_value(select(valid, target, position()), 8));
  clear_end();
  return valid;
}

std::optional<Expr> Cursor::read_at(const Expr& offset, Value to, const Expr& count,
                                    unsigned receiver) {
  if (!contents_) {
    read_unknown(call_, to, count, cause(), receiver);
    return std::nullopt;
  }
  Expr found = call_.bounded(min(count, max(Integer{contents_->size()} - max(offset, 0), 0)));
  if (offset.constant() && found.constant()) {
    if (found != Expr(0))
      copy_from_file(call_, to, contents_->substr(offset.number(), found.number()), path_);
    return found;
  }
  // The number of bytes may come from an input, which the bytes themselves must not pass for.
  const CauseId doubt = call_.cause_of(call_.to_value(offset.constant() ? count : offset, 8));
  overwrite(call_, to, count, is_from_summary(call_, doubt) ? doubt : approximation(call_));
  return found;
}

std::optional<Expr> Cursor::read(Value to, const Expr& count, unsigned receiver) {
  const Expr start = contents_ ? max(position(), 0) : 0;
  std::optional<Expr> found = read_at(start, to, count, receiver);
  if (!found || position_.is(Value::Kind::Unknown)) {
    take_unknown(cause());
    return found;
  }
  set(position_field, call_.to_value(start + *found, 8));
  if (const Expr is_short = less(*found, count); is_short != Expr(0))
    set(ended_field, call_.to_value(either(is_short, has_ended()), 8));
  return found;
}

Cursor stream_cursor(Call& call, Value stream) {
  const std::optional<Value> console = call.global("stdin");
  if (console && stream.is(Value::Kind::Unknown) && stream == call.load(*console, 8))
    return Cursor::console(call);
  return {call, stream};
}

Cursor descriptor_cursor(Call& call, Value descriptor) {
  const Value table = call.variable(descriptors_variable);
  if (descriptor.is_null()) return Cursor::console(call);
  if (const std::optional<Integer> opened = opened_descriptor(call, descriptor))
    return {call, at(call, table, *opened * Cursor::bytes)};
  if (!call.to_expr(descriptor, 4, true).constant())
    overwrite(call, table, descriptor_table_bytes, call.cause_of(descriptor));
  return {call, Value::known(0)};
}

// A place has one descriptor, so that the iterations of a loop all look alike.
Expr open_descriptor(Call& call, const Path& path, bool writes) {
  const Integer number = first_descriptor + call.site({});
  const Value fields = at(call, call.variable(descriptors_variable), number * Cursor::bytes);
  const bool is_free = load_pointer(call, fields, file_field).is_null();
  const Value own = is_free ? fields : call.allocate_host(Cursor::bytes);
  const Expr success = Cursor::open(call, own, path, writes);
  if (success == Expr(0)) call.fill(own, Value::known(0), Cursor::bytes);
  return select(success, is_free ? number : call.unknown(path.cause(), {0, first_descriptor - 1}),
                -1);
}

void close_descriptor(Call& call, Value descriptor) {
  if (!descriptor.is_known() || descriptor.bits() < first_descriptor) return;
  call.fill(at(call, call.variable(descriptors_variable), descriptor.bits() * Cursor::bytes),
            Value::known(0), Cursor::bytes);
}

void map_file(Call& call, Value allocation) {
  Cursor cursor = descriptor_cursor(call, call.arg(4));
  if (cursor.read_at(call.integer(5), allocation, call.size(1), 0)) return;
  overwrite(call, allocation, min(call.size(1), longest_header),
            call.surroundings().unnamed_inputs(cursor.cause()));
}

bool note_mapped_input(Call& call, Value allocation) {
  // `shm_open` and its kin give other descriptors.
  if (!opened_descriptor(call, call.arg(4))) return false;
  const std::uint64_t file = descriptor_cursor(call, call.arg(4)).path().number();
  PassState& state = PassState::of(call);
  const DiskEntry* entry = state.disk.at(file);
  if ((entry != nullptr && entry->name.starts_with("/dev/")) ||
      std::ranges::any_of(state.written_files,
                          [&](std::uint64_t other) { return may_be_one_file(file, other); }))
    return false;
  call.assume("no other process changes a file that the program has mapped for reading");
  state.mapped_inputs.emplace_back(file, allocation);
  return true;
}

CauseId shared_mapping_cause(Call& call) {
  return call.cause(Cause::Kind::Environment, "what another process writes to a shared mapping");
}

}  // namespace vramfit::models
