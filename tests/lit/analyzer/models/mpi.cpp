// DEFINE: %{run} = %check %s --format json
// RUN: %{run} --args=share --set MPI_Comm_size=4 --set MPI_Comm_rank=3 | %flat | FileCheck %s --check-prefix=LAST
// RUN: %{run} --args=share --set MPI_Comm_size=4 | %flat | FileCheck %s --check-prefix=ANY
// RUN: %{run} --args=share | %flat | FileCheck %s --check-prefix=OPEN
// RUN: %{run} --args=broadcast --set MPI_Comm_rank=0 | %flat | FileCheck %s --check-prefix=ROOT
// RUN: %{run} --args=broadcast --set MPI_Comm_size=2 --set MPI_Comm_rank=1 --set cells=7 | %flat | FileCheck %s --check-prefix=OTHER
// RUN: %{run} --args=messages --set MPI_Comm_size=2 | %flat | FileCheck %s --check-prefix=MESSAGES
// RUN: %{run} --args=alone --set MPI_Comm_size=1 | %flat | FileCheck %s --check-prefix=ALONE

#include <mpi.h>

#include "Inputs/claims.h"
#include "Inputs/scenarios.h"

int rank, ranks;
void* data;

// The last rank takes the remainder: 1003 = 3 * 250 + 253.
// LAST: peak:{device:{min:253,max:253}
// LAST: eachMPIrankhasitsGPUstoitself
// ANY: peak:{device:{min:250,max:253}
// OPEN: verdict:fits
void share() { cudaMalloc(&data, 1003 / ranks + (rank == ranks - 1 ? 1003 % ranks : 0)); }

// ROOT: peak:{device:{min:500,max:500}
// OTHER: peak:{device:{min:7,max:7}
void broadcast() {
  int cells = rank == 0 ? 500 : 0;
  MPI_Bcast(&cells, 1, MPI_INT, 0, MPI_COMM_WORLD);
  cudaMalloc(&data, cells);
}

// MESSAGES: peak:{device:{min:1,max:1},pinned:{min:0,max:4}
void messages() {
  struct {
    int sent = 1, got[3] = {}, sum = 0;
    MPI_Request request;
    MPI_Status status{};
    int after = 5, all[2] = {};
  } state;
  MPI_Comm copy;
  int again;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Comm_size(copy, &again);
  MPI_Send(&state.sent, 1, MPI_INT, 1 - rank, 0, copy);
  MPI_Irecv(state.got, 2, MPI_INT, MPI_ANY_SOURCE, 0, copy, &state.request);
  MPI_Wait(&state.request, &state.status);
  MPI_Allreduce(&state.sent, &state.sum, 1, MPI_INT, MPI_SUM, copy);
  MPI_Allgather(&state.sent, 1, MPI_INT, state.all, 1, MPI_INT, copy);
  EXPECT(again == 2 && rank < 2 && state.sent == 1 && state.got[2] == 0 && state.after == 5);
  UNKNOWN(state.got[1] == 0);
  UNKNOWN(state.sum == 0);
  UNKNOWN(state.status.MPI_SOURCE == 0);
  UNKNOWN(state.all[1] == 0);
  finish();
}

// ALONE: peak:{device:{min:40,max:40}
void alone() {
  int own = 40, most;
  MPI_Allreduce(&own, &most, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  cudaMalloc(&data, most);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  SCENARIO(share);
  SCENARIO(broadcast);
  SCENARIO(messages);
  SCENARIO(alone);
  return MPI_Finalize();
}
