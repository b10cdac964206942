// Memory that code beside the program writes, and exceptions from code that is not seen.
// DEFINE: %{run} = %check %s --format json
// RUN: %{run} --args=shared | %flat | FileCheck %s --check-prefix=SHARED
// RUN: %{run} --args=watched | %flat | FileCheck %s --check-prefix=CHANGES
// RUN: %{run} --args=rewritten | %flat | FileCheck %s --check-prefix=CHANGES
// RUN: %{run} --args=input | %flat | FileCheck %s --check-prefix=INPUT
// RUN: %{run} --args=own | %flat | FileCheck %s --check-prefix=OWN
// RUN: %{run} --args=exposed | %flat | FileCheck %s --check-prefix=EXPOSED
// RUN: %{run} --args=riding | %flat | FileCheck %s --check-prefix=RIDING
// RUN: %{run} --args=written | %flat | FileCheck %s --check-prefix=WRITTEN
// RUN: %{run} --args=any_kernel | %flat | FileCheck %s --check-prefix=CHANGES
// RUN: %{run} --args=throwing | %flat | FileCheck %s --check-prefix=THROWING
// RUN: %{run} --args=not_throwing | %flat | FileCheck %s --check-prefix=NOT-THROWING
// RUN: %{run} --args=library | %flat | FileCheck %s --check-prefix=LIBRARY
// RUN: %{run} --args=no_leak | %flat | FileCheck %s --check-prefix=NO-LEAK

#include <fcntl.h>
#include <sys/mman.h>
#include <cstdlib>
#include <filesystem>

#include "Inputs/requests.h"
#include "Inputs/scenarios.h"

unsigned char* map(int flags) {
  return (unsigned char*)mmap(nullptr, 1, PROT_READ | PROT_WRITE, flags, 3, 0);
}

// SHARED: peak:{device:{min:0,max:255}
void shared() {
  unsigned char* size = map(MAP_SHARED);
  *size = 7;
  keep(*size);
}

template <class Action>
void read_twice(int descriptor, Action between) {
  const int* size = (int*)mmap(nullptr, 4, PROT_READ, MAP_SHARED, descriptor, 0);
  if (*size != 7) exit(1);
  between();
  keep(*size & 255);
}

// CHANGES: peak:{device:{min:0,max:255}
void watched() {
  read_twice(shm_open("/sizes", O_RDONLY, 0), [] {});
}
void rewritten() {
  read_twice(open("sizes", O_RDONLY), [] { creat("sizes", 0); });
}

// INPUT: peak:{device:{min:7,max:7}
void input() {
  read_twice(open("sizes", O_RDONLY), [] { creat("log", 0); });
}

// OWN: peak:{device:{min:7,max:7}
void own() {
  unsigned char* size = map(MAP_PRIVATE);
  *size = 7;
  keep(*size);
}

void watch(volatile int* flag);

// EXPOSED: peak:{device:{min:10,max:null}
void exposed() {
  volatile int flag;
  watch(&flag);
  flag = 0;
  keep(flag != 0 ? 10 : 1000);
}

struct Field {
  unsigned char *host, *device;
  __device__ unsigned char& operator[](int index) { return device[index]; }
};

__device__ void set(Field field) { field[threadIdx.x] = *field.host; }
__global__ void write_device(Field field) { set(field); }
__global__ void write_host(Field field) { set({field.device, field.host}); }

void launch(void (*kernel)(Field)) {
  unsigned char size = 7;
  kernel<<<1, 1>>>(Field{&size, (unsigned char*)keep(1000)});
  cudaDeviceSynchronize();
  keep(size);
}

// RIDING: peak:{device:{min:1007,max:1007}
void riding() { launch(write_device); }

// WRITTEN: peak:{device:{min:1000,max:1255}
void written() { launch(write_host); }

void any_kernel() {
  unsigned char size = 7, *address = &size;
  void* arguments[] = {&address};
  cudaLaunchKernel((void*)time(nullptr), 1, 1, arguments);
  cudaDeviceSynchronize();
  keep(size);
}

void load();
void load_safely() noexcept;

template <class Action>
void size_by(Action action) {
  size_t bytes = 1000;
  try {
    action();
  } catch (const std::exception& error) {
    bytes = *error.what() != 0 ? 10 : 20;
  }
  keep(bytes);
}

// THROWING: peak:{device:{min:10,max:null}
void throwing() { size_by(load); }

// NOT-THROWING: peak:{device:{min:1000,max:null}
void not_throwing() {
  size_by([] { load_safely(); });
}

// LIBRARY: peak:{device:{min:10,max:1000}
void library() {
  size_by([] { std::filesystem::space("."); });
}

// NO-LEAK: peak:
// NO-LEAK-NOT: `buffer`{{(mayleak|leaks)}}1.0MiB
void no_leak() {
  for (int round = 0; round < 20; ++round) {
    try {
      void* buffer = keep(1 << 20);
      load();
      cudaFree(buffer);
    } catch (...) {
    }
  }
}

int main(int, char** argv) {
  SCENARIO(shared);
  SCENARIO(watched);
  SCENARIO(rewritten);
  SCENARIO(input);
  SCENARIO(own);
  SCENARIO(exposed);
  SCENARIO(riding);
  SCENARIO(written);
  SCENARIO(any_kernel);
  SCENARIO(throwing);
  SCENARIO(not_throwing);
  SCENARIO(library);
  SCENARIO(no_leak);
}
