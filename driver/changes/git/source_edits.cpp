#include "driver/changes/git/source_edits.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/support/lists.h"
#include "analyzer/support/paths.h"
#include "driver/changes/compare/counterparts.h"

namespace vramfit::changes {
namespace {

constexpr std::size_t most_line_trials = 1'000'000;

/// A line that only one side has.
struct LoneLine {
  const SourceLine* line;
  Edit::Spot spot;
  std::size_t old_line;
  std::size_t hunk;
  std::vector<std::string> tokens;  ///< Sorted.
};

std::string canonical(const SourceLine& line) {
  return fmt::format("{}", fmt::join(tokens_of(line.code), " "));
}

void add_lone(LoneLine lone, std::vector<LoneLine>& lines) {
  lone.tokens = tokens_of(lone.line->code);
  std::ranges::sort(lone.tokens);
  if (!lone.tokens.empty()) lines.push_back(std::move(lone));
}

/// Lines of one hunk need less in common to count as one line that changed.
double likeness(const LoneLine& left, const LoneLine& right) {
  return overlap(left.tokens, right.tokens) + (left.hunk == right.hunk ? 0.3 : 0);
}

void pair_lines(Counterparts<LoneLine>& pairs) {
  pairs.by([](const LoneLine& each) { return canonical(*each.line); });
  if (pairs.single_bases().size() * pairs.single_heads().size() <= most_line_trials) {
    pairs.by_likeness(likeness, 0.8);
  } else {
    pairs.by([](const LoneLine& each) { return std::to_string(each.hunk); });
  }
}

}  // namespace

Edits::Edits(std::span<const ChangedFile> files) {
  std::vector<LoneLine> gone;
  std::vector<LoneLine> added;
  std::size_t id = 0;
  files_.reserve(files.size());
  for (const ChangedFile& changed : files) {
    const std::size_t index = files_.size();
    File& file = files_.emplace_back(File{changed.old_path,
                                          changed.new_path,
                                          source_lines(changed.old_text, changed.old_path),
                                          source_lines(changed.new_text, changed.new_path),
                                          {}});
    file.hunks = diff_lines(mapped(file.before, canonical), mapped(file.after, canonical));
    for (const Hunk& hunk : file.hunks) {
      ++id;
      for (std::size_t i = hunk.old_begin; i < hunk.old_end; ++i)
        add_lone({&file.before[i], {index, hunk.new_begin}, i, id, {}}, gone);
      for (std::size_t i = hunk.new_begin; i < hunk.new_end; ++i)
        add_lone({&file.after[i], {index, i}, 0, id, {}}, added);
    }
  }
  Counterparts pairs(gone, added);
  pair_lines(pairs);
  const auto has_place = [&](const LoneLine& old) { return !files_[old.spot.file].after.empty(); };
  for (std::size_t i = 0; i < added.size(); ++i) {
    const LoneLine& now = added[i];
    const LoneLine* old = pairs.base_of(i);
    if (old == nullptr) {
      edits_.push_back({Edit::Kind::Added, now.spot, {}, 0, now.hunk, {}, *now.line});
      continue;
    }
    const bool moved = canonical(*old->line) == canonical(*now.line);
    if (moved && !has_place(*old)) continue;
    edits_.push_back({moved ? Edit::Kind::Moved : Edit::Kind::Changed, now.spot, old->spot,
                      old->old_line, now.hunk, *old->line, *now.line});
  }
  for (const std::size_t i : pairs.single_bases()) {
    const LoneLine& old = gone[i];
    if (!has_place(old)) continue;
    edits_.push_back(
        {Edit::Kind::Removed, old.spot, old.spot, old.old_line, old.hunk, *old.line, {}});
  }
}

const std::filesystem::path& Edits::path_of(const Edit& edit) const {
  return files_[edit.at.file].new_path;
}

Location Edits::place_of(const Edit& edit) const {
  const std::vector<SourceLine>& lines = files_[edit.at.file].after;
  const std::size_t line = std::min(edit.at.line, lines.size() - 1);
  const std::size_t indent = lines[line].text.find_first_not_of(" \t");
  return {shown(path_of(edit)), static_cast<unsigned>(line + 1),
          indent == std::string::npos ? 1 : static_cast<unsigned>(indent + 1)};
}

const SourceLine& Edits::old_line_of(const Edit& edit) const {
  return files_[edit.from.file].before[edit.old_line];
}

Overlay Edits::undone(std::span<const std::size_t> chosen) const {
  std::map<Edit::Spot, std::string> replaced;
  std::map<Edit::Spot, std::map<std::size_t, std::string>> restored;
  std::set<std::size_t> touched;
  for (const std::size_t index : chosen) {
    const Edit& edit = edits_[index];
    touched.insert(edit.at.file);
    if (edit.kind != Edit::Kind::Removed)
      replaced[edit.at] = edit.kind == Edit::Kind::Changed ? edit.before.text : "";
    if (edit.kind == Edit::Kind::Removed || edit.kind == Edit::Kind::Moved) {
      touched.insert(edit.from.file);
      restored[edit.from][edit.old_line] = edit.before.text;
    }
  }
  Overlay overlay;
  for (const std::size_t index : touched) {
    const std::vector<SourceLine>& lines = files_[index].after;
    std::string text;
    for (Edit::Spot spot{index, 0}; spot.line <= lines.size(); ++spot.line) {
      if (const auto old = restored.find(spot); old != restored.end()) {
        for (const auto& [number, line] : old->second) text += line + '\n';
      }
      const auto other = replaced.find(spot);
      if (other != replaced.end() && other->second.empty()) continue;
      if (spot.line < lines.size())
        text += (other == replaced.end() ? lines[spot.line].text : other->second) + '\n';
    }
    overlay[files_[index].new_path] = std::move(text);
  }
  return overlay;
}

std::filesystem::path Edits::former_path(const std::filesystem::path& file) const {
  const auto found = std::ranges::find(files_, file, &File::new_path);
  return found != files_.end() ? found->old_path : file;
}

Location Edits::followed(const Location& old) const {
  if (old.line == 0) return old;
  const auto file = std::ranges::find(files_, real_path(old.file), &File::old_path);
  if (file == files_.end() || file->new_path.empty()) return old;
  Location now = old;
  if (file->new_path != file->old_path) now.file = shown(file->new_path);
  const std::size_t line = old.line - 1;
  for (const Hunk& hunk : file->hunks) {
    if (line < hunk.old_begin) break;
    now.line =
        1 + (line < hunk.old_end ? std::min(hunk.new_begin + (line - hunk.old_begin), hunk.new_end)
                                 : hunk.new_end + (line - hunk.old_end));
  }
  return now;
}

}  // namespace vramfit::changes
