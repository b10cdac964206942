// RUN: %check %s --args file | %expect %s --check-prefixes FILE,DEPENDS
// RUN: %check %s --args call | %expect %s --check-prefixes CALL,UNKNOWN
// RUN: %check %s --args= | %expect %s --check-prefixes USAGE,UNKNOWN
// RUN: %check %s --args near --device t4 | %expect %s --check-prefixes NEAR,UNKNOWN

// An unknown value that changes no size is not worth a note.
// RUN: %check %s --args quiet | %expect %s --check-prefix QUIET --implicit-check-not note:
// QUIET: fits h100
#include <cstdio>
#include "../Inputs/chance.h"

void defined_elsewhere();

int main(int argc, char** argv) {
  // USAGE: note: no run ends with status 0
  if (argc < 2) std::exit(2);
  void* data;
  size_t bytes = 1024;
  // FILE: :[[@LINE+1]]:{{[0-9]+}}: note: the result depends on {{.*}} [incomplete-analysis]
  if (argv[1][0] == 'f') std::fread(&bytes, sizeof bytes, 1, std::fopen("size.bin", "rb"));
  // CALL: :[[@LINE+2]]:{{[0-9]+}}: note: no upper bound: {{.*}}defined_elsewhere
  // CALL: help: if the function is part of the program, add the file that defines it
  if (argv[1][0] == 'c') defined_elsewhere();
  // NEAR: note: a total of {{.*}} is too near the limit of t4 to be sure
  if (argv[1][0] == 'n') bytes = 14'400UL << 20;
  if (argv[1][0] == 'q' && std::rand() % 2 == 0) std::puts("heads");
  cudaMalloc(&data, bytes);
}
// UNKNOWN: cannot determine whether it fits
// DEPENDS: whether it fits h100 depends on its input
