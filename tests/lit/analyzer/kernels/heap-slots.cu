// RUN: %check %s --args= -- -DTHREADS=3 | FileCheck %s --check-prefix=FITS
// RUN: not %check %s --args= -- -DTHREADS=6 | FileCheck %s --check-prefix=LIKELY
// RUN: %check %s --args= -- -DTHREADS=4 | FileCheck %s --check-prefix=LIKELY
// RUN: %check %s --args= -- -DTHREADS=1 -DSMALL_FIRST | FileCheck %s --check-prefix=SPOILED

// An H100 grants three blocks of 1.3 MB from the default heap of 8 MiB, and none after small blocks
// from many warps.
// FITS: fits h100
// LIKELY: [heap-exhaustion]
// SPOILED-NOT: [heap-exhaustion]
// SPOILED: {{may not fit|cannot determine|unknown}}
__device__ void* kept;
__global__ void take(size_t bytes) { kept = malloc(bytes); }

int main() {
#ifdef SMALL_FIRST
  take<<<256, 1>>>(2000);
#endif
  take<<<1, THREADS>>>(1'300'000);
}
