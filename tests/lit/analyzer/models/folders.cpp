// The folders under --read-inputs are walked as the real libraries walk them.
// RUN: rm -rf %t && mkdir -p %t/data/inner/deep %t/data/empty && cd %t
// RUN: printf 123 > data/a.bin && printf 45 > data/b.bin && printf 6 > data/inner/c.bin
// RUN: touch data/notes.txt data/inner/deep/d.bin && ln -s inner data/link
// RUN: %natively -std=c++17 %s -o native && ./native
// RUN: %check %s --args= --read-inputs . --format json -- -std=c++17 | %flat | FileCheck %s
// RUN: %check %s --args= --read-inputs . --format json -- -std=c++20 | %flat | FileCheck %s
// CHECK: peak:{device:{min:1,max:1},pinned:{min:0,max:4}

#include <dirent.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

#include "Inputs/claims.h"

namespace fs = std::filesystem;

int count_in_c(const char* name) {
  DIR* folder = opendir(name);
  if (folder == nullptr) return -1;
  int count = 0;
  while (const dirent* entry = readdir(folder)) count += strstr(entry->d_name, ".bin") ? 100 : 1;
  closedir(folder);
  return count;
}

int count_in_cxx(const char* name) {
  int count = 0;
  std::error_code error;
  for (fs::directory_iterator next(name, error), end; next != end; next.increment(error)) ++count;
  return error ? -1 : count;
}

void one_folder() {
  EXPECT(count_in_c("data") == 206 && count_in_c("absent") == -1 && count_in_c("data/a.bin") == -1);
  EXPECT(count_in_cxx("data") == 6 && count_in_cxx("data/empty") == 0 && count_in_cxx("absent") == -1);
  std::vector<fs::path> found;
  size_t bytes = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator("data")) {
    if (!entry.is_regular_file() || entry.path().extension() != ".bin") continue;
    found.push_back(entry.path());
    bytes += entry.file_size();
  }
  std::sort(found.begin(), found.end());
  EXPECT(bytes == 5 && found.size() == 2 && found[1] == "data/b.bin");
  bool has_thrown = false;
  try {
    fs::directory_iterator absent("absent");
  } catch (const fs::filesystem_error&) {
    has_thrown = true;
  }
  EXPECT(has_thrown);
}

void all_folders() {
  int depths = 0;
  for (fs::recursive_directory_iterator next("data"), end; next != end; ++next)
    depths += 100 + next.depth();
  EXPECT(depths == 904);
  int count = 0;
  for (fs::recursive_directory_iterator next("data"), end; next != end; ++next, ++count) {
    if (next->path().filename() == "deep") next.disable_recursion_pending();
  }
  EXPECT(count == 8);
}

void paths() {
  const fs::path path = "/usr/share/x.txt";
  std::string joined;
  for (const fs::path& part : path) joined += part.string() + "|";
  EXPECT(joined == "/|usr|share|x.txt|");
  EXPECT(path.lexically_relative("/usr/lib") == "../share/x.txt" && path.has_stem());
  EXPECT(fs::is_symlink("data/link") && !fs::is_symlink("data/inner"));
  EXPECT(fs::equivalent("data/link", "data/inner") && !fs::equivalent("data", "data/inner"));
  EXPECT(fs::is_empty("data/empty") && fs::is_empty("data/notes.txt") && !fs::is_empty("data"));
}

int main() {
  one_folder();
  all_folders();
  paths();
  // Outside the folder, and after a change.
  UNKNOWN(count_in_c("/usr") == 3);
  UNKNOWN(count_in_cxx("/usr") == 3);
  UNKNOWN(fs::temp_directory_path() == "/tmp");
#ifndef NATIVE
  std::ofstream("data/empty/new") << 1;
  UNKNOWN(count_in_cxx("data/empty") == 0);
#endif
  return finish();
}
