#include "project/paths.h"

#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>

namespace vramfit::project {

namespace fs = std::filesystem;

Path real_path(const Path& path) {
  std::error_code error;
  const Path absolute = fs::absolute(path, error);
  Path real = fs::weakly_canonical(absolute, error);
  if (error) real = absolute.lexically_normal();
  return real.has_filename() ? real : real.parent_path();
}

std::string shown(const Path& path) {
  std::error_code ignored;
  const Path here = fs::current_path(ignored);
  return path.is_absolute() && shared_depth(path, here) > 1 ? path.lexically_relative(here) : path;
}

bool is_file(const Path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::optional<std::string> read_text(const Path& path) {
  if (!is_file(path)) return std::nullopt;
  const auto buffer = llvm::MemoryBuffer::getFile(path.string());
  if (!buffer) return std::nullopt;
  llvm::StringRef text = (*buffer)->getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  return text.str();
}

std::vector<Path> folders_upwards(const Path& start) {
  std::vector<Path> folders{real_path(start)};
  std::error_code ignored;
  while (folders.back().has_relative_path() && !fs::exists(folders.back() / ".git", ignored)) {
    folders.push_back(folders.back().parent_path());
  }
  return folders;
}

std::size_t shared_depth(const Path& left, const Path& right) {
  const auto end = std::mismatch(left.begin(), left.end(), right.begin(), right.end()).first;
  return std::distance(left.begin(), end);
}

}  // namespace vramfit::project
