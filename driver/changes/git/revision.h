#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

// What differs between a git revision and the work tree, found without a checkout.
//
// git.h runs git's plumbing, which applies no filter or hook of the repository. This header lists
// the files that differ, and gives their old text as an overlay that the front end compiles in
// place of the disk's. source_edits.h cuts each difference into edits that can be undone one by
// one.
//
// With `--base main`, where solver.cu was edited and halo.cu is new, the overlay is
//   {"solver.cu": its text on main, "halo.cu": absent}
namespace vramfit::changes {

/// As `CompileRequest` takes it.
using Overlay = std::map<std::filesystem::path, std::optional<std::string>>;

/// A text file that differs. Paths are absolute, and empty on the side that lacks the file.
struct ChangedFile {
  std::filesystem::path old_path{};
  std::filesystem::path new_path{};
  std::string old_text{};
  std::string new_text{};
};

/// How a work tree differs from a revision.
struct Revision {
  std::string commit{};
  std::vector<ChangedFile> files{};
  /// What differs too, and both sides take from the work tree.
  std::vector<std::filesystem::path> not_compared{};
  std::vector<std::filesystem::path> binary_files{};  ///< Likewise, but they matter only as input.
};

/// Of the repository that holds `inside`. It writes nothing. Throws `InputError`.
Revision read_revision(const std::filesystem::path& inside, const std::string& name);

/// What a hook's `files` are to be compared with. Empty where they are all the repository's, as
/// under `pre-commit run --all-files`, and so no change. Throws `InputError`.
std::optional<std::string> pre_commit_base(const std::vector<std::filesystem::path>& files);

/// All that differs, by its name in the work tree if it has one.
std::vector<std::filesystem::path> paths_in(const Revision& revision);

/// Makes the work tree look like the revision.
Overlay overlay_of(const Revision& revision);

}  // namespace vramfit::changes
