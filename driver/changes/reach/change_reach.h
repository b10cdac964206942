#pragma once

// The definitions that a change reaches, by their text alone. It starts from those with an edit,
// and goes on to what uses a reached macro, constant or type, and to a function's callers. Device
// code is reached only in its arrays, its shared memory and its heap.
//
//   constexpr int halo = 8;               edited
//   size_t cells(int n) { ... halo ... }  uses `halo`
//   void make() { ... cells(n) ... }      calls `cells`, and may allocate: its file is a root

#include "driver/changes/git/source_edits.h"
#include "driver/project/setup/conditions.h"

namespace vramfit::changes {

struct Reached : project::Defined {
  const Edit* cause = nullptr;  ///< Null where whole files are taken as changed.
  unsigned calls = 0;           ///< Between it and the edit.
  /// The other source whose function leads here, which must then be linked in.
  std::optional<project::FileId> through{};
  bool is_resized = false;  ///< It has a class whose size may have changed, and nothing else has.
};

class ChangeReach {
 public:
  /// Starts from the edits in `files`.
  ChangeReach(project::SourceMap& map, const Edits& edits, const std::set<FilePath>& files);
  /// Starts from all that `files` define.
  ChangeReach(project::SourceMap& map, const std::set<FilePath>& files);

  [[nodiscard]] std::span<const Reached> all() const { return reached_; }
  /// The innermost one that holds the line. Null where none does.
  [[nodiscard]] const Reached* at(const project::FileLine& place) const;
  [[nodiscard]] const Reached* named(std::string_view name) const;
  /// The files whose programs may have changed.
  [[nodiscard]] const std::set<project::FileId>& touched() const { return touched_; }
  [[nodiscard]] const std::set<project::FileId>& edited() const { return edited_; }
  /// The lines of code that changed. Of whole files, those that allocate.
  [[nodiscard]] std::span<const project::FileLine> lines() const { return lines_; }
  /// The files to compile to see the change: first the edited sources with GPU code, then other
  /// files whose allocations it may reach, the likeliest first.
  std::vector<project::FileId> roots();
  /// Whether a line that changed or went releases GPU memory, or ends an object.
  [[nodiscard]] bool edits_release() const { return edits_release_; }

 private:
  void add_edit(const Edit& edit, project::FileId file, const project::Listing& before);
  void add(Reached reached);
  void spread();
  void add_users(const Reached& from, std::string_view name);
  /// Whether the line is in an `#if` within a function that only prints or measures.
  bool is_aside(const project::FileLine& place);
  bool matters_to_callers(const Reached& function);
  bool uses_gpu(const Reached& function);
  bool sees(project::FileId user, const Reached& used, std::string_view name);
  /// Whether `user`, which has the word `name`, may take other memory once `used` has changed.
  bool depends_on(const project::Defined& user, const Reached& used, std::string_view name);
  /// Whether `code` calls a device function that takes memory, and `other` does not.
  bool calls_new_taker(std::span<const project::Word> code, std::span<const project::Word> other);

  project::SourceMap& map_;
  std::vector<Reached> reached_;
  std::set<const project::Definition*> seen_;
  std::set<project::FileId> touched_;
  std::set<project::FileId> edited_;
  std::vector<project::FileLine> lines_;
  std::set<std::string> old_words_;  ///< Of the lines that changed or went.
  bool edits_release_ = false;
};

/// The statements of host code that call a GPU allocator by name, from their start to that name.
std::vector<project::Lines> allocating_statements(const project::Listing& listing);

}  // namespace vramfit::changes
