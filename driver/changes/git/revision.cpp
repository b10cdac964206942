// `git diff`, `status` and `diff-index` run the repository's filters on files whose time stamps
// leave doubt. So this lists the revision's tree, and hashes the work tree's files unfiltered.
#include "driver/changes/git/revision.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include "analyzer/support/input_error.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/strings.h"
#include "driver/changes/compare/counterparts.h"
#include "driver/changes/git/git.h"
#include "driver/changes/git/source_lines.h"
#include "driver/project/config/configuration.h"
#include "driver/project/setup/build_files.h"

namespace vramfit::changes {
namespace {

namespace fs = std::filesystem;

/// Any file can be included, but a large one that is not named like source is data.
constexpr std::uintmax_t largest_other_file = std::uintmax_t{1} << 20U;
constexpr std::size_t most_rename_trials = 250'000;

struct TreeEntry {
  std::string mode;
  std::string id;
  std::string path;
};

bool is_text(std::string_view content) { return content.find('\0') == std::string_view::npos; }

/// A checkout may have turned each line's ending into CRLF. Files are read without their BOM.
bool same_text(std::string left, std::string right) {
  left = std::string(without_bom(left));
  std::erase(left, '\r');
  std::erase(right, '\r');
  return left == right;
}

bool sets_flags(const fs::path& file) {
  return project::is_build_file(file) || file.filename() == project::configuration_name;
}

std::string quoted_line(const std::string& path) {
  std::string line = "\"";
  for (const char letter : path) {
    if (letter == '"' || letter == '\\' || letter == '\n') line += '\\';
    line += letter == '\n' ? 'n' : letter;
  }
  return line + "\"\n";
}

struct RenameCandidate {
  ChangedFile* file;
  std::string name;
  std::vector<std::string> lines;  ///< Sorted.
};

RenameCandidate candidate(ChangedFile& file) {
  const bool is_new = file.old_path.empty();
  const fs::path& path = is_new ? file.new_path : file.old_path;
  RenameCandidate made{&file, path.filename().string(), {}};
  for (SourceLine& line : source_lines(is_new ? file.new_text : file.old_text, path)) {
    if (line.code.size() > 1) made.lines.push_back(std::move(line.code));
  }
  std::ranges::sort(made.lines);
  return made;
}

void join_renamed(std::vector<ChangedFile>& files) {
  std::vector<RenameCandidate> gone;
  std::vector<RenameCandidate> added;
  for (ChangedFile& file : files) {
    if (file.new_path.empty()) gone.push_back(candidate(file));
  }
  for (ChangedFile& file : files) {
    if (file.old_path.empty() && !gone.empty()) added.push_back(candidate(file));
  }
  Counterparts pairs(gone, added);
  pairs.by(
      [](const RenameCandidate& each) { return fmt::format("{}", fmt::join(each.lines, "\n")); });
  if (pairs.single_bases().size() * pairs.single_heads().size() <= most_rename_trials) {
    pairs.by_likeness(
        [](const RenameCandidate& left, const RenameCandidate& right) {
          return overlap(left.lines, right.lines) + (left.name == right.name ? 0.3 : 0);
        },
        0.5);
  }
  for (std::size_t i = 0; i < added.size(); ++i) {
    if (const RenameCandidate* old = pairs.base_of(i)) {
      added[i].file->old_path = std::exchange(old->file->old_path, {});
      added[i].file->old_text = std::move(old->file->old_text);
    }
  }
  std::erase_if(files, [](const ChangedFile& each) {
    return each.old_path.empty() && each.new_path.empty();
  });
}

class RevisionReader {
 public:
  RevisionReader(fs::path top, std::string name) : top_(std::move(top)), name_(std::move(name)) {}

  Revision read() && {
    revision_.commit = commit();
    const std::vector<TreeEntry> entries = tree();
    add_old_files(differing(entries));
    add_new_files(entries);
    join_renamed(revision_.files);
    return std::move(revision_);
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    throw InputError(fmt::format("--base '{}': {}", name_, why));
  }

  [[nodiscard]] std::string ask(const std::vector<std::string>& arguments,
                                std::string_view input = {}) const {
    Captured answer = ask_git(top_, arguments, input);
    if (!answer.ending.succeeded())
      refuse(fmt::format("git {} says: {}", arguments[0], answer.errors));
    return std::move(answer.output);
  }

  /// Empty before a repository's first commit.
  [[nodiscard]] std::string commit() const {
    const Captured answer = ask_git(
        top_, {"rev-parse", "--verify", "--quiet", "--end-of-options", name_ + "^{commit}"});
    if (answer.ending.succeeded() && !answer.output.starts_with('^'))
      return split(answer.output, '\n').at(0);
    const bool is_shallow = ask({"rev-parse", "--is-shallow-repository"}).starts_with("true");
    if (name_ == "HEAD") return "";
    refuse(fmt::format("the repository '{}' has no such commit{}", top_.string(),
                       is_shallow ? "; it is a shallow clone, so fetch the commit first, or check "
                                    "out with a larger fetch depth"
                                  : ""));
  }

  [[nodiscard]] std::vector<TreeEntry> tree() const {
    std::vector<TreeEntry> entries;
    if (revision_.commit.empty()) return entries;
    for (const std::string& record : split(ask({"ls-tree", "-r", "-z", revision_.commit}), '\0')) {
      const std::size_t tab = record.find('\t');
      const std::vector<std::string> fields = split(record.substr(0, tab), ' ');
      entries.push_back({fields.at(0), fields.at(2), record.substr(tab + 1)});
    }
    return entries;
  }

  [[nodiscard]] bool could_be_source(const std::string& path) const {
    std::error_code ignored;
    const fs::path file = top_ / path;
    return is_file(file) && access(file.c_str(), R_OK) == 0 &&
           (is_source_name(file) || fs::file_size(file, ignored) <= largest_other_file);
  }

  void add_submodule(const TreeEntry& entry) {
    const fs::path folder = top_ / entry.path;
    if (!is_submodule(folder)) return;
    try {
      Revision inner = RevisionReader(folder, entry.id).read();
      std::ranges::move(inner.files, std::back_inserter(revision_.files));
      std::ranges::move(inner.not_compared, std::back_inserter(revision_.not_compared));
      std::ranges::move(inner.binary_files, std::back_inserter(revision_.binary_files));
    } catch (const InputError&) {
      // A shallow clone lacks the old commit.
      revision_.not_compared.push_back(folder);
    }
  }

  /// The overlay cannot redirect a link, so it gives the new target the text of the old one.
  void add_link(const fs::path& link, const fs::path& old_target) {
    const std::optional<std::string> before = read_text(link.parent_path() / old_target);
    const std::optional<std::string> now = read_text(link);
    if (!before || !now || !is_text(*before)) return revision_.not_compared.push_back(link);
    revision_.files.push_back({real_path(link), real_path(link), *before, *now});
  }

  /// The entries whose file is gone or has other bytes, and every link.
  std::vector<TreeEntry> differing(const std::vector<TreeEntry>& entries) {
    std::vector<TreeEntry> found;
    std::vector<const TreeEntry*> hashed;
    std::string paths;
    // What a sparse checkout leaves out is not deleted.
    const std::vector<std::string> listed = split(ask({"ls-files", "-z", "-t"}), '\0');
    const std::set<std::string> states(listed.begin(), listed.end());
    for (const TreeEntry& entry : entries) {
      if (states.contains("S " + entry.path) && !exists(top_ / entry.path)) continue;
      if (entry.mode == "160000") {
        add_submodule(entry);
      } else if (entry.mode == "120000" || !is_file(top_ / entry.path)) {
        found.push_back(entry);
      } else if (could_be_source(entry.path)) {
        hashed.push_back(&entry);
        paths += quoted_line(entry.path);
      }
    }
    const auto ids = split(ask({"hash-object", "--no-filters", "--stdin-paths"}, paths), '\n');
    for (std::size_t i = 0; i < hashed.size(); ++i) {
      if (ids.at(i) != hashed[i]->id) found.push_back(*hashed[i]);
    }
    return found;
  }

  /// Leaves out large data, which is not worth reading, and what a sparse clone never had.
  void keep_readable(std::vector<TreeEntry>& entries) const {
    std::string ids;
    for (const TreeEntry& entry : entries) ids += entry.id + '\n';
    const Captured answer = ask_git(top_, {"cat-file", "--batch-check=%(objectsize)"}, ids);
    const std::vector<std::string> sizes = split(answer.output, '\n');
    std::vector<TreeEntry> kept;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const bool is_source = is_source_name(entries[i].path);
      if (i < sizes.size() && !sizes[i].ends_with("missing")) {
        if (is_source || std::stoull(sizes[i]) <= largest_other_file) kept.push_back(entries[i]);
      } else if (is_source) {
        refuse(
            fmt::format("this clone lacks that revision's '{}'; if it is a partial clone, "
                        "fetch without --filter",
                        entries[i].path));
      }
    }
    entries = std::move(kept);
  }

  void add_old_files(std::vector<TreeEntry> entries) {
    keep_readable(entries);
    std::string ids;
    for (const TreeEntry& entry : entries) ids += entry.id + '\n';
    const std::string blobs = ask({"cat-file", "--batch=%(objectsize)"}, ids);
    std::size_t at = 0;
    for (const TreeEntry& entry : entries) {
      const std::size_t start = blobs.find('\n', at) + 1;
      const std::size_t size = std::stoull(blobs.substr(at, start - at));
      add_old_file(entry, blobs.substr(start, size));
      at = start + size + 1;
    }
  }

  void add_old_file(const TreeEntry& entry, std::string text) {
    const fs::path file = top_ / entry.path;
    const std::optional<std::string> now = read_text(file);
    if (now && same_text(text, *now)) return;
    if (!is_text(text)) return revision_.binary_files.push_back(file);
    std::error_code ignored;
    if (entry.mode == "120000") {
      if (fs::read_symlink(file, ignored) != text) add_link(file, text);
    } else if (sets_flags(file)) {
      revision_.not_compared.push_back(file);
    } else {
      revision_.files.push_back({file, now ? file : fs::path(), std::move(text), now.value_or("")});
    }
  }

  /// What a build generates is the same on both sides, whether or not git ignores it.
  [[nodiscard]] bool is_generated(const std::string& path) const {
    for (fs::path folder = fs::path(path).parent_path(); !folder.empty();
         folder = folder.parent_path()) {
      if (is_file(top_ / folder / "CMakeCache.txt") || folder.filename() == "CMakeFiles")
        return true;
    }
    return false;
  }

  void add_new_files(const std::vector<TreeEntry>& entries) {
    std::set<std::string> known;
    for (const TreeEntry& entry : entries) known.insert(entry.path);
    std::vector<std::string> paths = split(ask({"ls-files", "-z", "--cached"}), '\0');
    for (std::string& path :
         split(ask({"ls-files", "-z", "--others", "--exclude-standard"}), '\0')) {
      if (is_source_name(path) && !is_generated(path)) paths.push_back(std::move(path));
    }
    for (const std::string& path : paths) {
      std::error_code ignored;
      const fs::path file = top_ / path;
      if (!known.insert(path).second || fs::is_symlink(file, ignored)) continue;
      if (file.filename() == project::configuration_name) revision_.not_compared.push_back(file);
      if (sets_flags(file) || !could_be_source(path)) continue;
      std::string text = read_text(file).value_or("");
      if (is_text(text)) revision_.files.push_back({.new_path = file, .new_text = std::move(text)});
    }
  }

  fs::path top_;
  std::string name_;
  Revision revision_;
};

}  // namespace

Revision read_revision(const fs::path& inside, const std::string& name) {
  const std::optional<fs::path> top = repository_of(inside);
  if (!top) {
    throw InputError(fmt::format("--base needs a git repository, and '{}' lies in none",
                                 real_path(inside).string()));
  }
  return RevisionReader(*top, name).read();
}

std::optional<std::string> pre_commit_base(const std::vector<fs::path>& files) {
  const std::optional<fs::path> top = repository_of(".");
  if (!top) return std::nullopt;
  // pre-commit sets it for a push, and for `--from-ref`.
  if (const char* from = std::getenv("PRE_COMMIT_FROM_REF"); from != nullptr && *from != '\0') {
    const Captured answer = ask_git(*top, {"merge-base", "--end-of-options", from, "HEAD"});
    return answer.ending.succeeded() ? split(answer.output, '\n').at(0) : from;
  }
  const Captured staged =
      ask_git(*top, {"diff-index", "--cached", "--name-only", "-z", "HEAD", "--"});
  const std::vector<std::string> names = split(staged.output, '\0');
  const auto is_staged = [&](const fs::path& file) {
    return std::ranges::count(names, fs::absolute(file).lexically_relative(*top).string()) != 0;
  };
  // Before the first commit there is no HEAD.
  if (staged.ending.succeeded() && !std::ranges::all_of(files, is_staged)) return std::nullopt;
  return "HEAD";
}

std::vector<fs::path> paths_in(const Revision& revision) {
  std::vector<fs::path> paths = revision.not_compared;
  std::ranges::copy(revision.binary_files, std::back_inserter(paths));
  for (const ChangedFile& file : revision.files)
    paths.push_back(file.new_path.empty() ? file.old_path : file.new_path);
  return paths;
}

Overlay overlay_of(const Revision& revision) {
  Overlay overlay;
  for (const ChangedFile& file : revision.files) {
    if (!file.new_path.empty()) overlay.emplace(file.new_path, std::nullopt);
    if (!file.old_path.empty()) overlay[file.old_path] = file.old_text;
  }
  return overlay;
}

}  // namespace vramfit::changes
