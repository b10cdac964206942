// Usage: heat [CELLS_PER_SIDE [STEPS]]
#include <cstdio>
#include <cstdlib>

#include "solver.h"

int main(int argc, char** argv) {
  const int n = argc > 1 ? std::atoi(argv[1]) : 256;
  const int steps = argc > 2 ? std::atoi(argv[2]) : 100;
  if (n < 3 || steps < 1) {
    std::fprintf(stderr, "usage: heat [CELLS_PER_SIDE [STEPS]]\n");
    return 2;
  }
  try {
    Solver solver(n);
    for (int step = 0; step < steps; ++step) solver.step();
    std::printf("mean temperature %.3f\n", solver.mean_temperature());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "heat: %s\n", error.what());
    return 1;
  }
  return 0;
}
