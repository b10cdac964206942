// DEFINE: %{run} = %check %s --format json --fail-on never --ranks 4
// DEFINE: %{four} = %{run} --gpus 4
// RUN: %{run} --args=together | %flat | FileCheck %s --check-prefix=TOGETHER
// RUN: %check %s --ranks 64 --gpus 8 --args=spread --format json | %flat | FileCheck %s --check-prefix=SPREAD
// RUN: %{run} --args=unordered | %flat | FileCheck %s --check-prefix=UNORDERED
// RUN: %{run} --args=in_turns | %flat | FileCheck %s --check-prefix=TURNS
// RUN: %{run} --args=one_way | %flat | FileCheck %s --check-prefix=UNORDERED
// RUN: %{run} --args=to_the_end | %flat | FileCheck %s --check-prefix=TOGETHER
// RUN: %{run} --args=resets | %flat | FileCheck %s --check-prefix=RESETS
// RUN: %{four} --args=stray_contexts | %flat | FileCheck %s --check-prefix=CONTEXTS
// RUN: %{four} --args=by_communicator | %flat | FileCheck %s --check-prefix=OWN
// RUN: %{four} --args=by_communicator --set MPI_Comm_size=16 | %flat | FileCheck %s --check-prefixes=OWN,LARGER
// RUN: %{four} --args=last_takes_more --set MPI_Comm_size=16 | %flat | FileCheck %s --check-prefix=LAST
// RUN: %{four} --args=last_takes_more --set MPI_Comm_size=18 | %flat | FileCheck %s --check-prefix=LAST
// RUN: %{four} --args=last_takes_more --set MPI_Comm_size=4096 | %flat | FileCheck %s --check-prefix=FAR
// RUN: %{four} --args=by_communicator --set MPI_Comm_size=4096 | %flat | FileCheck %s --check-prefix=OWN
// RUN: %{four} --args=by_earlier_names --set MPI_Comm_size=16 | %flat | FileCheck %s --check-prefix=OWN
// RUN: %{run} --args='settings 1000' --set MPI_Comm_size=16 | %flat | FileCheck %s --check-prefix=PASSED-ON
// RUN: %{four} --args=by_launcher | %flat | FileCheck %s --check-prefix=OWN
// RUN: %{four} --args=by_names | %flat | FileCheck %s --check-prefix=OWN
// RUN: %{four} --args=by_colour | %flat | FileCheck %s --check-prefix=OWN
// RUN: %{four} --args=by_visibility | %flat | FileCheck %s --check-prefix=OWN
// RUN: %{four} --args=by_unknown_visibility | %flat | FileCheck %s --check-prefix=UNORDERED
// RUN: %{four} --args=most_of_what_is_free | %flat | FileCheck %s --check-prefix=ALONE
// RUN: %{run} --args=most_of_what_is_free | %flat | FileCheck %s --check-prefix=RACE
// RUN: %{run} --args='settings 1000' | FileCheck %s --check-prefix=SETTINGS
// RUN: %{run} --args=leaks | %flat | FileCheck %s --check-prefix=LEAKS
// RUN: %check %s --ranks 512 --gpus 2 --args=costly --format json --fail-on never | %flat | FileCheck %s --check-prefix=COSTLY
// RUN: %{four} --args=pinned --host-memory 64GiB | %flat | FileCheck %s --check-prefix=PINNED
// RUN: not %check %s --ranks 100000 2>&1 | FileCheck %s --check-prefix=ABSURD
// RUN: not %{run} --set MPI_Comm_size=2 2>&1 | FileCheck %s --check-prefix=FEWER
// ABSURD: --ranks{{.*}}512
// FEWER: with --ranks 4, `MPI_Comm_size` takes a number from 4 to

#include <cuda_runtime.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "Inputs/scenarios.h"

const size_t GiB = size_t(1) << 30;
int rank, ranks;
void* data;
const char* argument;

// 4 * 30 GiB, and four contexts of 552,402,944 bytes.
// TOGETHER: verdict:exceeds
// TOGETHER: ranks:4
// TOGETHER: peak:{device:{min:128849018880,max:128849018880
// TOGETHER: total:{device:{min:131058630656,max:131058630656
// TOGETHER: severity:error
// TOGETHER: 4ranksuseGPU0
void together() {
  cudaMalloc(&data, 30 * GiB);
  for (int step = 0; step < 100000; ++step) MPI_Barrier(MPI_COMM_WORLD);
  cudaFree(data);
}

void to_the_end() { cudaMalloc(&data, 30 * GiB); }

// Eight ranks on each card, and 64 on the host.
// SPREAD: verdict:fits
// SPREAD: peak:{device:{min:8589934592,max:8589934592}
// SPREAD-SAME: pinned:{min:64000,max:64000
void spread() {
  void* staging;
  cudaSetDevice(rank % 8);
  cudaMalloc(&data, GiB);
  cudaMallocHost(&staging, 1000);
}

// UNORDERED: verdict:unknown
// UNORDERED: peak:{device:{min:32212254720,max:128849018880
// UNORDERED-NOT: severity:error
// UNORDERED: severity:warning
void unordered() {
  cudaMalloc(&data, 30 * GiB);
  cudaFree(data);
}

// The root of a broadcast need not wait.
void one_way() {
  double value = 0;
  cudaMalloc(&data, 30 * GiB);
  MPI_Bcast(&value, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  cudaFree(data);
}

// Each holds its buffer at a barrier, but no two at the same one.
// TURNS: peak:{device:{min:32212254720,
// TURNS-NOT: severity:error
void in_turns() {
  for (int turn = 0; turn < ranks; ++turn) {
    if (turn == rank) cudaMalloc(&data, 30 * GiB);
    MPI_Barrier(MPI_COMM_WORLD);
    if (turn == rank) cudaFree(data);
  }
}

// A reset releases only the rank's own memory.
// RESETS: peak:{device:{min:3221225472,max:4294967296
void resets() {
  cudaMalloc(&data, GiB);
  if (rank == 3) cudaDeviceReset();
}

// 78 GiB fit beside one context, and not beside four.
// CONTEXTS: verdict:exceeds
// CONTEXTS: total:{device:{min:85961474048,max:85961474048
// CONTEXTS: cudaSetDevice
void stray_contexts() {
  cudaFree(nullptr);
  cudaSetDevice(rank);
  cudaMalloc(&data, 78 * GiB);
}

// OWN: verdict:fits
// OWN: peak:{device:{min:53687091200,max:53687091200
// LARGER: eachmachinerunsthenext4of16ranks;thefullesthasranks0to3
void fill(int gpu) {
  cudaSetDevice(gpu);
  cudaMalloc(&data, 50 * GiB);
}

void fill_by_rank_in(MPI_Comm communicator) {
  int local;
  MPI_Comm_rank(communicator, &local);
  fill(local);
}

void by_communicator() {
  MPI_Comm machine;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  fill_by_rank_in(machine);
}

void by_launcher() {
  const char* local = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
  fill(local != nullptr ? atoi(local) : 0);
}

void by_names() {
  char names[4][MPI_MAX_PROCESSOR_NAME];
  int length, later = 0;
  MPI_Get_processor_name(names[rank], &length);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, names, MPI_MAX_PROCESSOR_NAME, MPI_CHAR,
                MPI_COMM_WORLD);
  for (int other = rank + 1; other < ranks; ++other) later += strcmp(names[other], names[rank]) == 0;
  fill(later);
}

void by_earlier_names() {
  char names[16][MPI_MAX_PROCESSOR_NAME];
  int length, earlier = 0;
  MPI_Get_processor_name(names[rank], &length);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, names, MPI_MAX_PROCESSOR_NAME, MPI_CHAR,
                MPI_COMM_WORLD);
  for (int other = 0; other < rank; ++other) earlier += strcmp(names[other], names[rank]) == 0;
  fill(earlier);
}

// The last rank, which another machine runs, takes 90 GiB.
// LAST: verdict:exceeds
// LAST: peak:{device:{min:96636764160,max:96636764160
// FAR: verdict:unknown
// FAR: peak:{device:{min:1073741824,max:96636764160
void last_takes_more() {
  cudaSetDevice(rank % 4);
  cudaMalloc(&data, rank == ranks - 1 ? 90 * GiB : GiB);
}

void by_colour() {
  MPI_Comm reversed;
  MPI_Comm_split(MPI_COMM_WORLD, 7, -rank, &reversed);
  fill_by_rank_in(reversed);
}

void by_visibility() {
  char list[16];
  snprintf(list, sizeof list, "%d", rank);
  setenv("CUDA_VISIBLE_DEVICES", list, 1);
  fill(0);
}

void by_unknown_visibility() {
  setenv("CUDA_VISIBLE_DEVICES", "GPU-5ebe9f43", 1);
  cudaMalloc(&data, 30 * GiB);
}

// What is free depends on who asks first, if ranks share a card.
// ALONE: verdict:fits
// RACE: verdict:unknown
// RACE-NOT: severity:error
void most_of_what_is_free() {
  size_t free, total;
  int count;
  cudaGetDeviceCount(&count);
  cudaSetDevice(rank % count);
  cudaMemGetInfo(&free, &total);
  cudaMalloc(&data, free / 2);
}

// Each of four ranks can have 9,871 pages of 2 MiB: (85,017,493,504 - 2 MiB - 4 contexts) / 4.
// SETTINGS: "largest_fit": 19742
// SETTINGS: "max": 4194304000
// SETTINGS-NEXT: "formula": "4194304*megabytes"
// PASSED-ON: verdict:fits
// PASSED-ON: peak:{device:{min:4194304000,max:4194304000
void settings() {
  long megabytes = rank == 0 ? atoi(argument) : 0;
  MPI_Bcast(&megabytes, 1, MPI_LONG, 0, MPI_COMM_WORLD);
  cudaMalloc(&data, megabytes << 20);
}

// One loss in each rank is no loss in each iteration.
// LEAKS: leaks1.0GiBonce
// LEAKS-NOT: leaks1.0GiB
void leaks() {
  cudaMalloc(&data, GiB);
  cudaMalloc(&data, 1 + rank);
}

// Too long a run for each rank: those of a GPU are bounded together. 256 ranks use each.
// COSTLY: peak:{device:{min:256000,max:256000
void costly() {
  unsigned state = 1;
  for (int i = 0; i < 500000; ++i) state = state * 1664525 + 1013904223;
  cudaSetDevice(rank % 2);
  // After an even number of steps, it is odd.
  cudaMalloc(&data, 1000 * (state & 1));
}

// PINNED: verdict:exceeds
// PINNED: pinned:{min:85899345920,max:85899345920
// PINNED: pinned-overcommit
void pinned() {
  cudaSetDevice(rank);
  cudaMallocHost(&data, 20 * GiB);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  argument = argv[argc - 1];
  SCENARIO(together);
  SCENARIO(to_the_end);
  SCENARIO(spread);
  SCENARIO(unordered);
  SCENARIO(one_way);
  SCENARIO(in_turns);
  SCENARIO(resets);
  SCENARIO(stray_contexts);
  SCENARIO(by_communicator);
  SCENARIO(by_launcher);
  SCENARIO(by_names);
  SCENARIO(by_earlier_names);
  SCENARIO(last_takes_more);
  SCENARIO(by_colour);
  SCENARIO(by_visibility);
  SCENARIO(by_unknown_visibility);
  SCENARIO(most_of_what_is_free);
  SCENARIO(settings);
  SCENARIO(leaks);
  SCENARIO(costly);
  SCENARIO(pinned);
  return MPI_Finalize();
}
