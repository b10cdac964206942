#pragma once

#include <optional>
#include <string_view>

#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/libc/disk.h"

namespace vramfit::models {

using FilePart = origins::File::Part;

/// A file name, as one run of the program sees it.
class Path {
 public:
  Path(Call& call, const Text& name);
  /// By a number that `number` gave. Any other value names no path that is known.
  Path(Call& call, Value number);

  [[nodiscard]] std::uint64_t number() const { return number_; }
  /// Null unless the path may be looked at and the program has left it as it is on the disk.
  [[nodiscard]] DiskEntry* entry() const { return is_untouched_ ? entry_ : nullptr; }
  [[nodiscard]] bool is(DiskEntry::Kind kind) const { return entry() && entry()->kind == kind; }
  /// The same, and the result then takes it for granted.
  [[nodiscard]] bool rely_on(DiskEntry::Kind kind) const;
  /// From the root and without links, where it is known to exist.
  [[nodiscard]] std::optional<std::string> resolved() const;
  /// The entries of a folder. Null where they are not known.
  [[nodiscard]] const std::vector<FolderEntry>* listing() const;
  /// Why `part` of it is not known.
  [[nodiscard]] CauseId cause(FilePart part = FilePart::Contents) const;
  /// The condition under which it can be opened or looked at. Sets `errno` otherwise.
  [[nodiscard]] Expr exists() const;

  /// The program may create, change or remove it.
  void mark_written() const;
  void make_working_directory() const;

 private:
  void look_up();

  Call& call_;
  std::uint64_t number_ = 0;
  DiskEntry* entry_ = nullptr;
  bool is_untouched_ = false;
  CauseId doubt_ = 0;  ///< Why the name is not known.
};

/// Where a link leads. Only the one to the program's own file may be known.
Text link_target(Call& call, const Text& name);
/// Whether a file that is not seen can be opened.
CauseId presence_cause(Call& call);
/// The condition under which a call on a file that is not known succeeds. Sets `errno` otherwise.
Expr may_succeed(Call& call);
/// The program may have changed any file.
void mark_all_written(Call& call);

/// An open file and the place in it, kept in `bytes` of the program's memory. All zero is a file of
/// which nothing is known.
class Cursor {
 public:
  static constexpr Integer bytes = 32;

  Cursor(Call& call, Value fields);
  /// For standard input, which has no fields.
  static Cursor console(Call& call);
  /// Returns the condition under which it succeeds.
  static Expr open(Call& call, Value fields, const Path& path, bool writes);

  [[nodiscard]] const Path& path() const { return path_; }
  /// Empty unless both the file and the place are known.
  [[nodiscard]] std::optional<std::string_view> ahead() const;
  /// Why `ahead` is empty.
  [[nodiscard]] CauseId cause() const;
  [[nodiscard]] Expr position() const;
  /// Whether a read has met the end of the file.
  [[nodiscard]] Expr has_ended() const;

  /// Moves on within `ahead`.
  void take(std::uint64_t count, bool meets_end = false);
  /// Moves on by an amount that is not known.
  void take_unknown(CauseId cause);
  void clear_end();
  /// `origin` is `SEEK_SET` or one of its kin. Returns the condition under which it succeeds.
  Expr seek(const Expr& offset, const Expr& origin);
  /// Returns how many bytes there were, if that is known. `receiver` is the position of `to` among
  /// the call's arguments.
  std::optional<Expr> read(Value to, const Expr& count, unsigned receiver);
  /// The same from `offset`, without moving.
  std::optional<Expr> read_at(const Expr& offset, Value to, const Expr& count, unsigned receiver);

 private:
  void set(Integer field, Value value);

  Call& call_;
  Value fields_;
  Path path_;
  std::optional<std::string_view> contents_;
  Value position_;
  bool is_console_ = false;
};

/// Of a `FILE*`.
Cursor stream_cursor(Call& call, Value stream);
Cursor descriptor_cursor(Call& call, Value descriptor);
/// Opens `path`, and returns its descriptor or -1.
Expr open_descriptor(Call& call, const Path& path, bool writes);
void close_descriptor(Call& call, Value descriptor);
/// Gives the allocation that `mmap` returns the contents of the file that its arguments name.
void map_file(Call& call, Value allocation);
/// Whether those arguments name an ordinary file that the program has not opened for writing. If it
/// does so later, the allocation becomes unknown.
bool note_mapped_input(Call& call, Value allocation);
CauseId shared_mapping_cause(Call& call);

}  // namespace vramfit::models
