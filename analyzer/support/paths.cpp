#include "analyzer/support/paths.h"

#include <fnmatch.h>

#include <algorithm>
#include <fstream>
#include <numeric>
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

std::vector<FilePath> glob(const FilePath& folder, const FilePath& pattern) {
  if (pattern.empty())
    return is_file(folder) ? std::vector{real_path(folder)} : std::vector<FilePath>();
  const std::string step = *pattern.begin();
  const FilePath rest =
      std::accumulate(std::next(pattern.begin()), pattern.end(), FilePath(), std::divides());
  if (step.find_first_of("*?[") == std::string::npos) return glob(folder / step, rest);
  std::vector<FilePath> found = step == "**" ? glob(folder, rest) : std::vector<FilePath>();
  for (const FilePath& entry : entries_of(folder)) {
    if (fnmatch(step.c_str(), entry.filename().c_str(), FNM_PERIOD) == 0 &&
        !(step == "**" && is_symlink(entry)))
      std::ranges::move(glob(entry, step == "**" ? pattern : rest), std::back_inserter(found));
  }
  return found;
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
  return has_extension(path, {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc", ".tpp", ".ipp",
                              ".tcc", ".txx", ".icc", ".h++", ".cuinl"});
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
