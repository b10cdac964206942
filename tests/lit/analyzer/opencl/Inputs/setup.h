// One context with every device, and a queue for the first and for the last.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id devices[8];
static cl_uint device_count;
static cl_context context;
static cl_command_queue queue, last_queue;

static void set_up(void) {
  cl_platform_id platform;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 8, devices, &device_count);
  context = clCreateContext(NULL, device_count, devices, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, devices[0], 0, NULL);
  last_queue = clCreateCommandQueue(context, devices[device_count - 1], 0, NULL);
}

#define BUFFER(bytes) clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL)
#define SCENARIO(name) if (argc > 1 && strcmp(argv[1], #name) == 0)

static void clear(cl_command_queue on, cl_mem buffer, size_t bytes) {
  const char zero = 0;
  clEnqueueFillBuffer(on, buffer, &zero, 1, 0, bytes, 0, NULL, NULL);
}

static cl_kernel any_kernel(void) {
  const char* source = "kernel void step(global int* data, local int* tile) { *data = 77; }";
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, "", NULL, NULL);
  return clCreateKernel(program, "step", NULL);
}

static void launch(cl_command_queue on, cl_mem buffer, size_t local_bytes) {
  const size_t one = 1;
  cl_kernel kernel = any_kernel();
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  clSetKernelArg(kernel, 1, local_bytes, NULL);
  clEnqueueNDRangeKernel(on, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
}
