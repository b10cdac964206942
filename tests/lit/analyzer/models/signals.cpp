// A handler is not run, and the result says so.
// RUN: %check %s --args= -- -DHANDLER=on_signal | FileCheck %s --check-prefixes=CHECK,HANDLED
// RUN: %check %s --args= -- -DHANDLER=on_signal -DACTION | FileCheck %s --check-prefixes=CHECK,HANDLED
// RUN: %check %s --args= -- -DHANDLER=SIG_IGN | FileCheck %s --implicit-check-not='no signal'
// CHECK: peak: device 100 B
// HANDLED: assumes: no signal arrives that the program has a handler for

#include <cuda_runtime_api.h>

#include <csignal>

volatile std::sig_atomic_t wants_checkpoint;
void on_signal(int) { wants_checkpoint = 1; }

int main() {
#ifdef ACTION
  struct sigaction action = {};
  action.sa_handler = HANDLER;
  if (sigaction(SIGUSR1, &action, nullptr) != 0) return 1;
#else
  std::signal(SIGUSR1, HANDLER);
#endif
  void *state, *copy;
  cudaMalloc(&state, 100);
  if (wants_checkpoint) cudaMalloc(&copy, 100);
}
