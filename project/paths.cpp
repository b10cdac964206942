#include "project/paths.h"

#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>

#include "analyzer/frontend/flags.h"
#include "analyzer/target/text.h"

namespace vramfit::project {
namespace {

namespace fs = std::filesystem;

bool has_extension(const Path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, lower_case(path.extension().string())) != 0;
}

}  // namespace

Path real_path(const Path& path) {
  std::error_code error;
  const Path absolute = fs::absolute(path, error);
  Path real = fs::weakly_canonical(absolute, error);
  if (error) real = absolute.lexically_normal();
  return real.has_filename() ? real : real.parent_path();
}

std::string shown(const Path& path) { return from_working_directory(path); }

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

std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

bool lies_in(const Path& path, const Path& folder) {
  return std::mismatch(path.begin(), path.end(), folder.begin(), folder.end()).second ==
         folder.end();
}

bool is_source(const Path& path) {
  return has_extension(path, {".cu", ".c", ".cc", ".cpp", ".cxx", ".c++", ".hip"}) ||
         is_fortran(path);
}

bool is_header(const Path& path) {
  return has_extension(path, {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc", ".tpp", ".ipp"});
}

bool is_object(const Path& path) {
  return has_extension(path, {".o", ".obj", ".lo", ".os", ".s", ".bc"});
}

bool is_fortran(const Path& path) {
  return has_extension(path, {".cuf", ".f90", ".f95", ".f03", ".f08", ".f"});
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
