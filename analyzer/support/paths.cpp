#include "analyzer/support/paths.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "analyzer/support/strings.h"

namespace vramfit {
namespace {

namespace fs = std::filesystem;

bool has_extension(const FilePath& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, lower_case(path.extension().string())) != 0;
}

}  // namespace

FilePath real_path(const FilePath& path) {
  std::error_code error;
  const FilePath absolute = fs::absolute(path, error);
  FilePath real = fs::weakly_canonical(absolute, error);
  if (error) real = absolute.lexically_normal();
  return real.has_filename() ? real : real.parent_path();
}

std::string shown(const FilePath& path) {
  std::error_code ignored;
  const fs::path here = fs::current_path(ignored);
  const bool is_under = std::ranges::mismatch(here, path).in1 == here.end();
  return is_under && here.has_relative_path() ? path.lexically_relative(here) : path;
}

bool is_file(const FilePath& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::optional<std::string> read_text(const FilePath& path) {
  if (!is_file(path)) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  std::ostringstream text;
  text << file.rdbuf();
  return file ? std::optional<std::string>(without_bom(text.view())) : std::nullopt;
}

std::vector<FilePath> entries_of(const FilePath& folder) {
  std::vector<FilePath> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

bool lies_in(const FilePath& path, const FilePath& folder) {
  return std::mismatch(path.begin(), path.end(), folder.begin(), folder.end()).second ==
         folder.end();
}

bool is_source(const FilePath& path) {
  return has_extension(path, {".cu", ".c", ".cc", ".cpp", ".cxx", ".c++", ".hip"}) ||
         is_fortran(path);
}

bool is_header(const FilePath& path) {
  return has_extension(path, {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc", ".tpp", ".ipp"});
}

bool is_object(const FilePath& path) {
  return has_extension(path, {".o", ".obj", ".lo", ".os", ".s", ".bc"});
}

bool is_fortran(const FilePath& path) {
  return has_extension(
      path, {".cuf", ".f90", ".f95", ".f03", ".f08", ".f18", ".f", ".for", ".ftn", ".fpp", ".f77"});
}

std::vector<FilePath> folders_upwards(const FilePath& start) {
  std::vector<FilePath> folders{real_path(start)};
  std::error_code ignored;
  while (folders.back().has_relative_path() && !fs::exists(folders.back() / ".git", ignored)) {
    folders.push_back(folders.back().parent_path());
  }
  return folders;
}

std::size_t shared_depth(const FilePath& left, const FilePath& right) {
  const auto end = std::mismatch(left.begin(), left.end(), right.begin(), right.end()).first;
  return std::distance(left.begin(), end);
}

}  // namespace vramfit
