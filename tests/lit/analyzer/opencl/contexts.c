// On an H200 the first context took 552402944 bytes, and each further one 548995072.
#include <stdio.h>

#include "Inputs/setup.h"

static cl_context new_context(void) { return clCreateContext(NULL, 1, devices, NULL, NULL, NULL); }

int main(int argc, char** argv) {
  cl_platform_id platform;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, devices, NULL);

  // 39 further contexts are 20418.9 MiB, which the total rounds to 20420.
  // RUN: %check %s --args=many --format json | %flat | FileCheck %s --check-prefix=MANY
  // MANY: total:{min:21964324864,max:21964324864}
  // RUN: %check %s --args=many --device rtx3050-laptop | %expect %s --check-prefix=SMALL
  // SMALL: warning: total of up to {{.*}} may exceed
  SCENARIO(many) {
    cl_context all[40];
    for (int i = 0; i < 40; ++i) all[i] = new_context();
    for (int i = 0; i < 40; ++i) clReleaseContext(all[i]);
  }

  // One context after another takes no more than one: with a page for the buffer, 554500096.
  // RUN: %check %s --args="jobs all" --format json | %flat | FileCheck %s --check-prefix=JOBS
  // JOBS: total:{min:554500096,max:554500096}
  // A kernel that is not released keeps its program, and that its context.
  // RUN: not %check %s --args="jobs some" | FileCheck %s --check-prefix=KEPT
  // KEPT-DAG: leaks 523.6 MiB per iteration
  // KEPT-DAG: [device-overcommit]
  SCENARIO(jobs) {
    for (int job = 0; job < 200; ++job) {
      context = new_context();
      queue = clCreateCommandQueue(context, devices[0], 0, NULL);
      cl_mem data = BUFFER(4096);
      const char* source = "kernel void step() {}";
      cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
      cl_kernel kernel = clCreateKernel(program, "step", NULL);
      clear(queue, data, 4096);
      clReleaseContext(context);
      clReleaseProgram(program);
      if (strcmp(argv[2], "all") == 0) clReleaseKernel(kernel);
      clReleaseMemObject(data);
      clReleaseCommandQueue(queue);
    }
  }

  // So does an event: on an H200, one kept all 523.56 MiB.
  // RUN: %check %s --args="events all" --format json | %flat | FileCheck %s --check-prefix=JOBS
  // RUN: not %check %s --args="events none" | FileCheck %s --check-prefix=KEPT
  SCENARIO(events) {
    for (int job = 0; job < 200; ++job) {
      context = new_context();
      queue = clCreateCommandQueue(context, devices[0], 0, NULL);
      cl_mem data = BUFFER(4096);
      cl_event done;
      clEnqueueFillBuffer(queue, data, "", 1, 0, 4096, 0, NULL, &done);
      clReleaseMemObject(data);
      clReleaseCommandQueue(queue);
      clReleaseContext(context);
      if (strcmp(argv[2], "all") == 0) clReleaseEvent(done);
    }
  }

  // 1000 queues took 546 MiB, which their release did not give back. With 1 GiB, 2198667264.
  // RUN: %check %s --args=queues --format json | %flat | FileCheck %s --check-prefix=QUEUES
  // QUEUES: total:{min:2198667264,max:2198667264}
  SCENARIO(queues) {
    context = new_context();
    cl_command_queue all[1000];
    for (int i = 0; i < 1000; ++i) all[i] = clCreateCommandQueue(context, devices[0], 0, NULL);
    for (int i = 0; i < 1000; ++i) clReleaseCommandQueue(all[i]);
    clReleaseMemObject(BUFFER(1 << 30));
  }

  // RUN: %check %s --args=server | %expect %s --check-prefix=SERVER
  // SERVER: fits h100
  SCENARIO(server) {
    context = new_context();
    queue = clCreateCommandQueue(context, devices[0], 0, NULL);
    while (getchar() != EOF) {
      cl_command_queue own = clCreateCommandQueue(context, devices[0], 0, NULL);
      cl_mem data = BUFFER(4096);
      clear(own, data, 4096);
      clReleaseMemObject(data);
      clReleaseCommandQueue(own);
    }
  }
  return 0;
}
