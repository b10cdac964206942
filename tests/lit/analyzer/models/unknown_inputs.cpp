// What comes from outside the program is unknown, and spoils nothing beside it.
// RUN: %check %s --format json | %flat | FileCheck %s
// CHECK: origin:argv[1]
// CHECK: peak:{device:{min:1,max:1},pinned:{min:0,max:22}

#include <getopt.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <random>
#include <sstream>

#include "../../Inputs/chance.h"
#include "Inputs/claims.h"

struct Settings {
  char name[16] = "default";
  int count = 1;
  timeval start = {};
  int kept = 7;
};

void c_files() {
  FILE* file = fopen("input", "r");
  UNKNOWN(file == nullptr);
  Settings settings;
  UNKNOWN(fscanf(stdin, "%15s %d", settings.name, &settings.count) == 2);
  UNKNOWN(settings.count == 1);
  UNKNOWN(settings.name[0] == 'd');
  settings.count = 1;
  EXPECT(fread(&settings.count, 4, 1, stdin) <= 1);
  UNKNOWN(settings.count == 1);
  UNKNOWN(fgets(settings.name, sizeof settings.name, stdin) != nullptr);
  struct stat status = {};
  stat("input", &status);
  UNKNOWN(status.st_size == 0);
  gettimeofday(&settings.start, nullptr);
  UNKNOWN(settings.start.tv_sec == 0);
  snprintf(settings.name, sizeof settings.name, "run%d", rand());
  UNKNOWN(settings.name[3] == '1');
  EXPECT(settings.name[2] == 'n' && settings.kept == 7);
}

void cxx_files() {
  std::ifstream file("input");
  UNKNOWN(file.is_open());
  Settings settings;
  std::cin >> settings.count;
  UNKNOWN(settings.count == 1);
  std::string line = "old";
  std::getline(std::cin, line);
  UNKNOWN(line.size() == 3);
  std::ofstream("output") << settings.kept << std::endl;
  std::ostringstream text;
  text << "n=" << rand();
  UNKNOWN(text.str().size() == 3);
  EXPECT(settings.kept == 7);
}

void surroundings() {
  EXPECT(rand() >= 0);
  UNKNOWN(rand() == 0);
  UNKNOWN(getenv("TILE") != nullptr);
  UNKNOWN(sysconf(_SC_NPROCESSORS_ONLN) == 8);
  UNKNOWN(std::random_device()() == 0);
  UNKNOWN(std::chrono::steady_clock::now().time_since_epoch().count() == 0);
}

int main(int argc, char** argv) {
  if (argc < 5) return 1;
  UNKNOWN(atoi(argv[1]) == 3);
  UNKNOWN(strcmp(argv[2], "fast") == 0);
  int width = 0, height = 0;
  sscanf(argv[3], "%dx%d", &width, &height);
  UNKNOWN(width != height);
  UNKNOWN(getopt(argc, argv, "n:") == 'n');
  c_files();
  cxx_files();
  surroundings();
  return finish();
}
