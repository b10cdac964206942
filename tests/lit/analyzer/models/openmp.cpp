// DEFINE: %{run} = %check %s --format json
// RUN: %{run} --args=values -- -fopenmp | %flat | FileCheck %s --check-prefix=VALUES
// RUN: %{run} --args=counted -- -fopenmp | %flat | FileCheck %s --check-prefix=COUNTED
// RUN: %{run} --args=known_team -- -fopenmp | %flat | FileCheck %s --check-prefix=KNOWN-TEAM
// RUN: %{run} --args=shares -- -fopenmp | %flat | FileCheck %s --check-prefix=SHARES
// RUN: %{run} --args=any_team -- -fopenmp | %flat | FileCheck %s --check-prefix=ANY-TEAM
// RUN: %{run} --args=dynamic -- -fopenmp | %flat | FileCheck %s --check-prefix=DYNAMIC
// RUN: %{run} --args=barrier -- -fopenmp | %flat | FileCheck %s --check-prefix=BARRIER
// RUN: %{run} --args=each_gpu --gpus 2 -- -fopenmp | %flat | FileCheck %s --check-prefix=EACH-GPU

#include <cuda_runtime_api.h>
#include <omp.h>

#include "Inputs/scenarios.h"

void keep(size_t bytes) {
  void* block;
  cudaMalloc(&block, bytes);
}

void borrow(size_t bytes) {
  void* block;
  cudaMalloc(&block, bytes);
  cudaFree(block);
}

// The team's size is unknown, and does not matter: 2 * (0 + ... + 9).
// VALUES: peak:{device:{min:90,max:90}
void values() {
  int sizes[10];
#pragma omp parallel for schedule(dynamic)
  for (int index = 0; index < 10; ++index) sizes[index] = 2 * index;
  int sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int index = 0; index < 10; ++index) sum += sizes[index];
  keep(sum);
}

// Here it does: one byte for each of 1 to 32,768 threads.
// COUNTED: peak:{device:{min:1,max:32768}
void counted() {
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  ++threads;
  keep(threads);
}

// KNOWN-TEAM: peak:{device:{min:300,max:600}
void known_team() {
  omp_set_num_threads(3);
#pragma omp parallel
  borrow(100 * (omp_get_thread_num() + 1));
}

// Each iteration happens once: 1 + ... + 7, then 100 * (1 + ... + 5), then 10,000.
// SHARES: peak:{device:{min:11528,max:11528}
void shares() {
#pragma omp parallel num_threads(3)
  {
#pragma omp for
    for (int turn = 1; turn <= 7; ++turn) keep(turn);
#pragma omp for schedule(static, 2)
    for (long turn = 1; turn <= 5; ++turn) keep(100 * turn);
#pragma omp single
    keep(10000);
  }
}

// ANY-TEAM: origin:$OMP_NUM_THREADS
// ANY-TEAM: peak:{device:{min:100,max:3276800}
void any_team() {
#pragma omp parallel
  borrow(100);
}

// Runs peak at 100 or 200. The bounds must hold both, and not count all six iterations at once.
// DYNAMIC: peak:{device:{min:{{0|100}},max:{{200|300}}}
void dynamic() {
#pragma omp parallel for schedule(dynamic) num_threads(2)
  for (int turn = 0; turn < 6; ++turn) borrow(100);
}

// The second thread's write comes before the first one's read, so 5 must lie within the bounds.
// BARRIER: peak:{device:{min:{{[0-5]}},max:{{5|255}}}
void barrier() {
  unsigned char written = 1, seen = 0;
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 1) written = 5;
#pragma omp barrier
#pragma omp master
    seen = written;
  }
  keep(seen);
}

// EACH-GPU: peak:{device:{min:110,max:110}
void each_gpu() {
#pragma omp parallel num_threads(2)
  {
    cudaSetDevice(omp_get_thread_num());
    keep(100);
  }
#pragma omp parallel num_threads(2)
  keep(10);
}

int main(int, char** argv) {
  SCENARIO(values);
  SCENARIO(counted);
  SCENARIO(known_team);
  SCENARIO(shares);
  SCENARIO(any_team);
  SCENARIO(dynamic);
  SCENARIO(barrier);
  SCENARIO(each_gpu);
}
