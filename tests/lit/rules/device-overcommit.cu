// An H100 has room for 80550 MiB beside its context.
// RUN: not %check %s --args "40000 40552" | %expect %s
// RUN: %check %s --args "40000 40550" | %expect %s --check-prefix FITS
// RUN: %check %s --args "40000 40552 free" | %expect %s --check-prefix FITS
// FITS: device-overcommit: fits h100

// Only some runs pass the limit, or only on some cards of the model.
// RUN: %check %s --args "40000 40552" -- -DSOMETIMES | %expect %s --check-prefix MAY
// RUN: %check %s --args "7500 7500" --device t4 | %expect %s --check-prefix MAY
// MAY: warning: total of {{.*}} may exceed {{.*}} [device-overcommit]
// MAY: cannot determine whether it fits

// That an input could be too large is no finding.
// RUN: %check %s | %expect %s --check-prefix OPEN
// OPEN: depends on its input
#include "../Inputs/chance.h"

int main(int argc, char** argv) {
  if (argc < 3) return 1;
  char *first, *second;
  cudaMalloc(&first, std::strtoul(argv[1], nullptr, 10) << 20);
  if (argc > 3) cudaFree(first);
#ifdef SOMETIMES
  if (std::rand() % 2 == 0) return 0;
#endif
  // CHECK: :[[@LINE+8]]:3: error: total of 79.2 GiB exceeds the 79.2 GiB of h100 by 1.8 MiB [device-overcommit]
  // CHECK-NEXT: | cudaMalloc(&second,
  // CHECK-NEXT: | ^ adds 39.6 GiB to 39.6 GiB in use
  // CHECK-NEXT: live at peak:
  // CHECK-NEXT: 39.6 GiB `second`
  // CHECK-NEXT: 39.1 GiB `first`
  // CHECK: note: h100 has 79.2 GiB (measured)
  // CHECK-NEXT: help: {{.*}} such as h200
  cudaMalloc(&second, std::strtoul(argv[2], nullptr, 10) << 20);
}
