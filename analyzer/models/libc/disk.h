#pragma once

#include <cstdint>
#include <cstdio>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/exec/interpreter/surroundings.h"

namespace vramfit::models {

struct FolderEntry {
  std::string name;
  unsigned char type = 0;  ///< As `readdir` gives it.
};

/// What a path leads to on this machine.
class DiskEntry {
 public:
  enum class Kind : std::uint8_t {
    Hidden,  ///< Outside the folder that may be read, or neither a regular file nor a folder.
    Absent,
    File,
    Folder,
  };

  /// `root` has no links in it. Where it is empty, nothing is looked up.
  DiskEntry(const std::filesystem::path& root, const std::filesystem::path& from,
            std::string spelling);

  std::string name;  ///< As the program spells it.
  std::filesystem::path path;
  /// The same for every name of one file.
  std::string identity;
  Kind kind = Kind::Hidden;
  bool is_link = false;
  std::uint64_t size = 0;
  int error = 0;  ///< What `errno` is for one that is absent.

  /// Takes `text` for its contents, which must outlive it. Without one, it is absent.
  void stand_in(const std::optional<std::string>& text);
  /// Mapped, so that only what is looked at is read. Empty where that fails.
  [[nodiscard]] std::optional<std::string_view> contents();
  /// A stream over `contents`, which must have succeeded. Null where it cannot be had.
  [[nodiscard]] std::FILE* stream();
  /// As `readdir` gives them, with `.` and `..`. Null where they cannot be read.
  [[nodiscard]] const std::vector<FolderEntry>* listing();

 private:
  std::shared_ptr<char> mapping_;
  std::shared_ptr<std::FILE> stream_;
  std::optional<std::vector<FolderEntry>> listing_;
};

/// The paths that one pass has asked for. It never writes, and looks at nothing outside its folder.
class Disk {
 public:
  /// Numbers start at 1. A relative `name` is looked up from the entry `from`, or with 0 from the
  /// working directory.
  std::uint64_t find(const Surroundings& surroundings, std::uint64_t from, const std::string& name);
  /// Null where no entry has that number.
  DiskEntry* at(std::uint64_t number) {
    return number - 1 < entries_.size() ? &entries_[number - 1] : nullptr;
  }

  /// Whether any entry's contents have been asked for.
  bool has_been_read = false;
  std::size_t assumptions = 0;

 private:
  std::deque<DiskEntry> entries_;
  std::map<std::pair<std::uint64_t, std::string>, std::uint64_t> numbers_;
};

}  // namespace vramfit::models
