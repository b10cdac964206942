#include "../include/grid.h"

static void step() {
  float* halo;
  cudaMalloc(&halo, side * side * sizeof(float));
  cudaFree(halo);
}

int main() {
  double *u, *u_next;
  cudaMalloc(&u, cells * sizeof(double));
  cudaMalloc(&u_next, cells * sizeof(double));
  for (int i = 0; i < steps; ++i) step();
  cudaFree(u_next);
  cudaFree(u);
}
