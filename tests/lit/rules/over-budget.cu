// The total is 4 GiB and the context's 552402944 bytes: 4847370240 bytes.
// RUN: not %check %s --args= --budget 4GiB | %expect %s --check-prefix OVER
// RUN: not %check %s --args= --budget 4847370239 | %expect %s --check-prefix JUST
// RUN: %check %s --args= --budget 4847370240 | %expect %s --check-prefix FITS
// RUN: %check %s --args maybe --budget 5GiB | %expect %s --check-prefix MAYBE
// RUN: not %check %s --budget lots 2>&1 | FileCheck %s --check-prefix USAGE
// JUST: error: {{.*}} by 1 B [over-budget]
// FITS: fits h100
// MAYBE: warning: total of up to 5.5 GiB may exceed the budget of 5.0 GiB
// MAYBE: cannot determine
// USAGE: --budget takes a size such as 128GiB, not 'lots'
#include "../Inputs/chance.h"

int main(int argc, char**) {
  void *index, *vectors, *scratch;
  cudaMalloc(&index, 1UL << 30);
  // OVER: :[[@LINE+2]]:3: error: total of 4.5 GiB exceeds the budget of 4.0 GiB by 526.8 MiB [over-budget]
  // OVER: exceeds its budget on h100
  cudaMalloc(&vectors, 3UL << 30);
  if (argc > 1 && std::rand() % 2 == 0) cudaMalloc(&scratch, 1UL << 30);
}
