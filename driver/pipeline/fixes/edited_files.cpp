#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <ranges>
#include <sstream>

#include "analyzer/support/strings.h"
#include "driver/pipeline/fixes/fixes.h"

namespace vramfit::pipeline {
namespace {

bool overlap(const TextEdit& one, const TextEdit& other) {
  return one != other && one.where.line == other.where.line &&
         real_path(one.where.file) == real_path(other.where.file) &&
         one.where.column < other.where.column + other.length &&
         other.where.column < one.where.column + one.length;
}

/// `read_text` would drop a byte order mark.
std::string bytes_of(const FilePath& path) {
  std::ifstream file(path, std::ios::binary);
  std::ostringstream bytes;
  if (!is_file(path) || !(bytes << file.rdbuf()))
    throw InputError(fmt::format("cannot read '{}'", shown(path)));
  return std::move(bytes).str();
}

void apply(const LineChange& change, std::string& content) {
  std::size_t start = content.size() - without_bom(content).size();
  for (unsigned line = 1; line < change.where.line && start != std::string::npos; ++line) {
    start = content.find('\n', start);
    if (start != std::string::npos) ++start;
  }
  const std::size_t size = change.before.size();
  const bool matches =
      start != std::string::npos && content.compare(start, size, change.before) == 0;
  const std::string_view rest = matches ? std::string_view(content).substr(start + size) : "?";
  if (!rest.empty() && !rest.starts_with('\n') && !rest.starts_with("\r\n")) {
    throw InputError(fmt::format("{}:{} has changed since it was analysed", change.where.file,
                                 change.where.line));
  }
  const bool is_crlf = rest.empty() ? content.find("\r\n") != std::string::npos : rest[0] == '\r';
  content.replace(start, size, fmt::format("{}", fmt::join(change.after, is_crlf ? "\r\n" : "\n")));
}

}  // namespace

bool merge_edits(const Fix& fix, std::vector<TextEdit>& edits) {
  // Two fixes that each put braces around one statement would leave it in the wrong ones.
  const auto clashes = [&](const TextEdit& own) {
    return std::ranges::any_of(edits, [&](const TextEdit& other) {
      return overlap(own, other) ||
             (own.where == other.where && own.text != other.text && own.text.starts_with('{'));
    });
  };
  if (std::ranges::any_of(fix.edits, clashes)) return false;
  for (const TextEdit& edit : fix.edits) {
    if (std::ranges::count(edits, edit) == 0) edits.push_back(edit);
  }
  std::ranges::sort(edits);
  return true;
}

std::map<FilePath, std::string> edited_files(const std::vector<TextEdit>& edits) {
  std::map<FilePath, std::string> files;
  const std::vector<LineChange> changes = line_changes(edits);
  // From the last line up, so that the numbers of the others hold.
  for (const LineChange& change : changes | std::views::reverse) {
    const FilePath path = real_path(change.where.file);
    if (!files.contains(path)) files[path] = bytes_of(path);
    apply(change, files[path]);
  }
  return files;
}

}  // namespace vramfit::pipeline
