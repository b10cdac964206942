// Lets `--args=NAME` pick one function of a test, so that one compilation serves many runs.
#pragma once

#include <string.h>

#define SCENARIO(name) \
  if (strcmp(argv[1], #name) == 0) name()
