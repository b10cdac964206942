// Three n-by-n arrays of floats and one vector: 12*n^2 + 4*n bytes.
// RUN: %check %s | %expect %s --check-prefixes CHECK,OPEN
// RUN: %check %s --set n=1000 | %expect %s --check-prefixes CHECK,FIXED
// RUN: %check %s --args "1000 7" | %expect %s --check-prefixes CHECK,FIXED
// RUN: %check %s --args "5 7" --set n=1000 | %expect %s --check-prefixes CHECK,FIXED
// RUN: %check %s --format json | FileCheck %s --check-prefix JSON

// Beside its context an h100 holds 40275 pages of 2 MiB. The vector takes one, which leaves 13424
// for each array: 83893^2 floats fit in those, and 83894^2 do not.
// RUN: %check %s --set n=83893 | %expect %s --check-prefix LAST
// RUN: not %check %s --set n=83894 | FileCheck %s --check-prefix NEXT
// LAST: fits h100
// NEXT: exceeds h100
#include <cstdlib>

int main(int argc, char** argv) {
  const int n = argc > 1 ? std::atoi(argv[1]) : 512;
  const int steps = argc > 2 ? std::atoi(argv[2]) : 10;
  float *a, *b, *c, *row;
  cudaMalloc(&a, sizeof(float) * n * n);
  cudaMalloc(&b, sizeof(float) * n * n);
  cudaMalloc(&c, sizeof(float) * n * n);
  cudaMalloc(&row, sizeof(float) * n);
  for (int step = 0; step < steps; ++step) cudaMemset(row, 0, 4);
}
// OPEN:  depends on its input
// FIXED: fits h100
// FIXED: peak: device {{.*}} (12004000 bytes)
// CHECK:      bytes of each request:
// CHECK-NEXT:   `a` {{.*}}:20 4*n^2
// CHECK:        `row` {{.*}}:23 4*n
// CHECK-NEXT: device bytes: 12*n^2 + 4*n
// CHECK-NEXT: holds where: n >= 1
// OPEN-NEXT:  by default: device 3.0 MiB
// OPEN-NEXT:  input: `n`, from argv[1] at {{.*}}:17, 512 by default
// FIXED-NEXT: input: `n` = 1000, from argv[1]
// CHECK-NEXT:   largest fit: `n` = 83893{{$}}
// CHECK-NOT:  overflow

// JSON:      "name": "n",
// JSON-NEXT: "origin": "argv[1]",
// JSON-NEXT: "value": null,
// JSON-NEXT: "default": 512,
// JSON:      "largest_fit": 83893,
// JSON-NEXT: "limited_by": "memory",
// JSON-NEXT: "first_overflow": null,
// JSON:      "formula": "12*n^2 + 4*n"
// JSON:      "defaults": {
// JSON-NEXT: "verdict": "fits",
// JSON:      "min": 3147776,
