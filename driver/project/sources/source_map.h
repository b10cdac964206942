#pragma once

// A repository's sources and headers as text: which file an `#include` means, and where a name is
// defined and used. It needs no flags and compiles nothing, so its answers are good guesses. Each
// file is read when it is first asked about.
//
//   SourceMap map(files);
//   map.includers_of(map.id_of(grid_h));  // src/solver.cu, src/plot.cpp
//   map.linked_with(map.id_of(main_cpp), 8);  // src/main.cpp, src/solver.cu

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "analyzer/support/paths.h"
#include "driver/project/sources/listing.h"

namespace vramfit::project {

using FileId = std::size_t;
using FileIds = std::vector<FileId>;

struct Defined {
  FileId file = 0;
  const Definition* definition = nullptr;
};

/// Whether the system, the compiler, CUDA or a stand-in has a header of this name.
[[nodiscard]] bool is_systems_header(const FilePath& name);

class SourceMap {
 public:
  /// The paths are absolute. Files of every kind are welcome, since any may be included.
  explicit SourceMap(std::span<const FilePath> files);

  /// Adds the file if it is new.
  FileId id_of(const FilePath& file);
  /// For a path that may be relative, or lead through links.
  FileId id_of_spelling(const std::string& path);
  [[nodiscard]] std::size_t size() const { return files_.size(); }
  [[nodiscard]] const FilePath& path(FileId id) const { return files_[id].path; }
  /// In the order in which they were added.
  [[nodiscard]] FileIds named(const std::string& file_name) const;
  const std::string& text(FileId id);
  const Listing& listing(FileId id);

  /// What one `#include` leads to.
  struct Link {
    Include include;
    /// The files whose path ends in its name, the nearest first. Empty for the system's headers.
    FileIds files;
    bool is_beside = false;  ///< It is found from the includer's folder, and needs no flag.
    bool is_systems = false;
  };
  const std::vector<Link>& links(FileId id);
  /// The file itself, and then the likeliest for each of its includes, at any depth.
  const FileIds& with_headers(FileId id);
  bool is_or_includes(FileId id, FileId other) {
    return std::ranges::count(with_headers(id), other) != 0;
  }
  /// The sources that may include the file, at any depth, the nearest first.
  FileIds includers_of(FileId id);

  /// Whether it is a C, C++ or CUDA file by its name, or such a file includes it.
  bool is_code(FileId id);
  /// Whether it or a header of its own names a GPU API.
  bool may_use_gpu(FileId id);
  bool has_main(FileId id);
  /// All that define a `main`.
  FileIds mains();
  std::span<const Defined> definitions_of(std::string_view name);
  std::span<const Defined> users_of(std::string_view name);
  /// The other sources that may define the function which `user` calls, the likeliest first.
  FileIds definers_of(std::string_view name, FileId user);
  /// Itself and the sources that a linker would take with it, or the first `most` of them.
  FileIds linked_with(FileId id, std::size_t most);
  /// Whether it names a GPU allocation, or something that may lead to one within a few calls.
  bool may_allocate(const Definition& definition, unsigned calls = 4);
  bool may_allocate(std::string_view name, unsigned calls = 4);

 private:
  struct File {
    FilePath path;
    std::optional<std::string> text{};
    std::optional<Listing> listing{};
    std::optional<std::vector<Link>> links{};
    FileIds with_headers{};
    std::optional<bool> names_gpu_api{};
    std::optional<FileId> target{};
    std::optional<std::set<std::string_view>> declared{};
  };
  using Index = std::unordered_map<std::string_view, std::vector<Defined>>;

  Link follow(const Include& include, FileId includer);
  void sort_by_nearness(FileIds& ids, FileId to) const;
  /// The file itself, unless it is a symbolic link.
  FileId target_of(FileId id);
  /// Whether the file seems to declare a function of this name.
  bool declares(FileId id, std::string_view name);
  void index_includes();
  void index_names();

  std::deque<File> files_;
  std::unordered_map<std::string, FileId> ids_;
  std::unordered_map<std::string, FileId> spellings_;
  std::multimap<std::string, FileId> by_name_;
  std::map<FileId, FileIds> includers_;  ///< It has an entry for each file that is code.
  bool is_indexed_ = false;
  Index definitions_;
  Index users_;
  std::map<std::pair<std::string, unsigned>, bool> allocates_;
};

}  // namespace vramfit::project
