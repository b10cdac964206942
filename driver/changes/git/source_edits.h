#pragma once

#include <span>

#include "analyzer/footprint/site.h"
#include "driver/changes/git/line_diff.h"
#include "driver/changes/git/revision.h"
#include "driver/changes/git/source_lines.h"

namespace vramfit::changes {

/// What happened to one line of code. Comments and white space make none.
struct Edit {
  enum class Kind : std::uint8_t { Changed, Added, Removed, Moved };
  /// A line of the work tree, from zero.
  struct Spot {
    std::size_t file = 0;
    std::size_t line = 0;
    friend auto operator<=>(const Spot&, const Spot&) = default;
  };

  Kind kind = Kind::Changed;
  Spot at{};    ///< For a line that was removed, the one that now follows it.
  Spot from{};  ///< The line before which it stood, if it was removed or moved.
  std::size_t old_line = 0;
  std::size_t hunk = 0;  ///< Edits that touch share it.
  SourceLine before{};
  SourceLine after{};
};

/// The edits that lead from a revision to the work tree.
class Edits {
 public:
  explicit Edits(std::span<const ChangedFile> files);

  [[nodiscard]] std::span<const Edit> all() const { return edits_; }
  [[nodiscard]] const std::filesystem::path& path_of(const Edit& edit) const;
  [[nodiscard]] Location place_of(const Edit& edit) const;
  /// The old line of an edit of these files, or of files with the same lines in other words.
  [[nodiscard]] const SourceLine& old_line_of(const Edit& edit) const;
  /// The work tree without these edits.
  [[nodiscard]] Overlay undone(std::span<const std::size_t> chosen) const;
  /// Of a file of the work tree. Empty where it is new.
  [[nodiscard]] std::filesystem::path former_path(const std::filesystem::path& file) const;
  /// Where a line of the revision is now.
  [[nodiscard]] Location followed(const Location& old) const;

  struct File {
    std::filesystem::path old_path;
    std::filesystem::path new_path;
    std::vector<SourceLine> before;
    std::vector<SourceLine> after;
    std::vector<Hunk> hunks;
  };

 private:
  std::vector<File> files_;
  std::vector<Edit> edits_;
};

/// `files`, with each name that the change seems to replace throughout already replaced in the old
/// text. An edit can then be undone without all the others that use the name. Empty where there
/// is no such name.
std::vector<ChangedFile> with_names_renewed(std::span<const ChangedFile> files, const Edits& edits);

}  // namespace vramfit::changes
