// The files under --read-inputs are read as the real libraries read them.
// RUN: rm -rf %t && mkdir -p %t/data && cd %t
// RUN: printf '# mesh\n3 0.5 name\n7,8\nlast' > data/mesh.txt
// RUN: printf '\2\0\0\0\0\1\0\0abcdef' > data/a.bin && printf '' > data/b.bin
// RUN: seq 1 20000 > data/long.txt && ln -s mesh.txt data/link.txt
// RUN: %natively -std=c++17 %s -o native && ./native
// RUN: %check %s --args= --read-inputs . --format json -- -std=c++17 | %flat | FileCheck %s
// CHECK: peak:{device:{min:1,max:1},pinned:{min:0,max:0}

#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

#include "Inputs/claims.h"

void lines_and_words() {
  FILE* file = fopen("data/link.txt", "r");
  char line[32];
  EXPECT(fgets(line, 4, file) == line && strcmp(line, "# m") == 0);
  EXPECT(fgets(line, sizeof line, file) == line && strcmp(line, "esh\n") == 0);
  int count = 0, first = 0, second = 0;
  double step = 0;
  EXPECT(fscanf(file, "%d %lf %s\n", &count, &step, line) == 3);
  EXPECT(count == 3 && step == 0.5 && strcmp(line, "name") == 0);
  EXPECT(fgetc(file) == '7' && ungetc('7', file) == '7' && ftell(file) == 18);
  EXPECT(fscanf(file, "%d,%d %d", &first, &second, &count) == 2 && second == 8 && count == 3);
  char* rest = nullptr;
  size_t room = 0;
  EXPECT(!feof(file) && getline(&rest, &room, file) == 4 && strcmp(rest, "last") == 0);
  EXPECT(feof(file) && !ferror(file) && fgetc(file) == EOF && fscanf(file, "%d", &count) == EOF);
  rewind(file);
  EXPECT(!feof(file) && fgetc(file) == '#' && fclose(file) == 0);
  EXPECT(fopen("data/none.txt", "r") == nullptr && errno == ENOENT);
}

void items() {
  FILE* file = fopen("data/a.bin", "rb");
  int header[4] = {0, 0, 0, 9};
  EXPECT(fread(header, sizeof(int), 2, file) == 2 && header[0] == 2 && header[1] == 256);
  EXPECT(fread(header, sizeof(int), 4, file) == 1 && feof(file) && header[3] == 9);
  EXPECT(fseek(file, -2, SEEK_END) == 0 && ftell(file) == 12 && fgetc(file) == 'e');
  EXPECT(fseek(file, -99, SEEK_CUR) == -1 && ftell(file) == 13);
  struct stat status;
  EXPECT(fstat(fileno(file), &status) == 0 && status.st_size == 14);
  EXPECT(fgetc(fopen("data/b.bin", "rb")) == EOF);
}

void descriptors() {
  const int file = open("data/a.bin", O_RDONLY);
  int number = 0;
  EXPECT(file >= 0 && read(file, &number, 4) == 4 && number == 2);
  EXPECT(pread(file, &number, 4, 4) == 4 && number == 256 && lseek(file, 0, SEEK_CUR) == 4);
  EXPECT(lseek(file, 0, SEEK_END) == 14 && read(file, &number, 4) == 0);
  const auto* bytes = static_cast<const char*>(mmap(nullptr, 14, PROT_READ, MAP_PRIVATE, file, 0));
  EXPECT(bytes[13] == 'f' && close(file) == 0);
  struct stat status;
  EXPECT(stat("data", &status) == 0 && S_ISDIR(status.st_mode));
  EXPECT(stat("data/a.bin", &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 14);
  EXPECT(access("data/a.bin", R_OK) == 0 && access("data/c.bin", F_OK) == -1);
  glob_t found;
  EXPECT(glob("data/*.bin", 0, nullptr, &found) == 0 && found.gl_pathc == 2);
  EXPECT(strcmp(found.gl_pathv[1], "data/b.bin") == 0);
  EXPECT(glob("data/*.dat", 0, nullptr, &found) == GLOB_NOMATCH);
}

void streams() {
  std::ifstream file("data/mesh.txt");
  std::string line, name;
  int count = 0;
  float step = 0;
  EXPECT(file.is_open() && std::getline(file, line) && line == "# mesh");
  EXPECT(file >> count >> step >> name && count == 3 && step == 0.5F && name == "name");
  EXPECT(file >> count && count == 7 && file.peek() == ',' && file.tellg() == 19);
  EXPECT(!(file >> count) && !file.eof());
  file.clear();
  file.seekg(-4, std::ios::end);
  EXPECT(std::getline(file, line) && line == "last" && file.eof() && !std::getline(file, line));
  std::ifstream binary("data/a.bin", std::ios::binary | std::ios::ate);
  EXPECT(binary.tellg() == 14 && binary.seekg(4).read(reinterpret_cast<char*>(&count), 4));
  char rest[16];
  EXPECT(count == 256 && !binary.read(rest, 16) && binary.gcount() == 6 && binary.eof());
  std::ifstream whole("data/mesh.txt");
  std::stringstream text;
  text << whole.rdbuf();
  EXPECT(text.str().size() == 26 && !std::ifstream("data/none.txt"));
  std::ifstream again("data/mesh.txt");
  EXPECT(std::string(std::istreambuf_iterator<char>(again), {}).size() == 26);
  again = std::ifstream("data/long.txt");
  again.rdbuf()->pubsetbuf(rest, sizeof rest);
  EXPECT(again >> count && count == 1);
  std::ifstream moved(std::move(again));
  EXPECT(moved >> count && count == 2 && !again.is_open());
}

void paths() {
  namespace fs = std::filesystem;
  const fs::path path = fs::path("data") / "a.bin";
  EXPECT(fs::exists(path) && fs::is_regular_file(path) && fs::file_size(path) == 14);
  EXPECT(fs::is_directory(path.parent_path()) && !fs::exists(path.parent_path() / "c.bin"));
  EXPECT(path.extension() == ".bin" && path.stem().string() == "a");
  EXPECT(std::ifstream(path).get() == 2);
  EXPECT(fs::file_size(fs::path(path).replace_filename("mesh").replace_extension("txt")) == 26);
  EXPECT(fs::canonical("data/link.txt") == fs::current_path() / "data/mesh.txt");
  EXPECT(fs::absolute(path) == fs::current_path() / path && fs::absolute("/a/b") == "/a/b");
  char folder[4096];
  EXPECT(getcwd(folder, sizeof folder) == fs::current_path() && getcwd(folder, 1) == nullptr);
  EXPECT(realpath("data/../data/a.bin", folder) == fs::absolute(path));
  EXPECT(realpath("data/none.txt", nullptr) == nullptr);
  std::error_code code;
  EXPECT(fs::file_size("data/none.txt", code) == static_cast<std::uintmax_t>(-1) && code);
  puts(code.message().c_str());
  try {
    EXPECT(fs::file_size("data/none.txt") == 1);
  } catch (const std::exception& error) {
    puts(error.what());
  }
}

void long_files() {
  std::ifstream file("data/long.txt");
  std::vector<int> numbers;
  for (int number; file >> number;) numbers.push_back(number);
  EXPECT(numbers.size() == 20000 && numbers.back() == 20000);
  std::vector<char> bytes(108894);
  EXPECT(fread(bytes.data(), 1, bytes.size(), fopen("data/long.txt", "r")) == bytes.size());
  EXPECT(bytes[108888] == '2');
}

int main() {
  lines_and_words();
  items();
  descriptors();
  streams();
  paths();
  long_files();
  EXPECT(chdir("data") == 0 && fgetc(fopen("mesh.txt", "r")) == '#');
  return finish();
}
