// DEFINE: %{run} = %check %s --format json
// RUN: %{run} --args=overlapping | %flat | FileCheck %s --check-prefix=OVERLAPPING
// RUN: %{run} --args=one_by_one | %flat | FileCheck %s --check-prefix=ONE-BY-ONE
// RUN: %{run} --args=thread_locals | %flat | FileCheck %s --check-prefix=THREAD-LOCALS
// RUN: %{run} --args=results | %flat | FileCheck %s --check-prefix=RESULTS
// RUN: %{run} --args=own_gpus --gpus 2 | %flat | FileCheck %s --check-prefix=OWN-GPUS
// RUN: %{run} --args=jumping | %flat | FileCheck %s --check-prefix=UNBOUNDED
// RUN: %{run} --args=exiting | %flat | FileCheck %s --check-prefix=EXITING

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <unistd.h>

#include <csetjmp>
#include <future>
#include <mutex>
#include <thread>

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

// OVERLAPPING: peak:{device:{min:200,max:300}
void overlapping() {
  std::thread first(borrow, 100), second(borrow, 200);
  first.join();
  second.join();
}

struct Scratch {
  Scratch() { cudaMalloc(&block, 100); }
  ~Scratch() { cudaFree(block); }
  void* block;
};

// THREAD-LOCALS: peak:{device:{min:100,max:100}
void thread_locals() {
  for (int turn = 0; turn < 3; ++turn) std::thread([] { thread_local Scratch scratch; }).join();
}

// ONE-BY-ONE: peak:{device:{min:200,max:200}
void one_by_one() {
  std::thread(borrow, 100).join();
  std::thread(borrow, 200).join();
}

// RESULTS: peak:{device:{min:1110,max:1110}
void results() {
  pthread_t thread;
  pthread_create(&thread, nullptr, [](void* bytes) -> void* { pthread_exit(bytes); }, (void*)1000);
  void* result;
  pthread_join(thread, &result);
  keep(reinterpret_cast<size_t>(result));
  keep(std::async(std::launch::async, [] { return 100; }).get());
  std::once_flag flag;
  std::mutex mutex;
  for (int turn = 0; turn < 3; ++turn) {
    const std::lock_guard<std::mutex> lock(mutex);
    std::call_once(flag, keep, 10);
  }
}

// A new thread starts on GPU 0, whichever its parent chose: 100 + 20 there, and 50 on GPU 1.
// OWN-GPUS: peak:{device:{min:120,max:120}
void own_gpus() {
  keep(100);
  cudaSetDevice(1);
  std::thread(keep, 20).join();
  keep(50);
}

// UNBOUNDED: peak:{device:{min:0,max:null}
void jumping() {
  std::jmp_buf start;
  if (setjmp(start) == 0) std::longjmp(start, 1);
}

// EXITING: peak:{device:{min:30,max:30}
void exiting() {
  atexit([] { keep(20); });
  keep(10);
  exit(0);
}

int main(int, char** argv) {
  SCENARIO(overlapping);
  SCENARIO(one_by_one);
  SCENARIO(thread_locals);
  SCENARIO(results);
  SCENARIO(own_gpus);
  SCENARIO(jumping);
  SCENARIO(exiting);
}
