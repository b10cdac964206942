// Stacks seismic gathers: keeps them all on the device, and sums them into one image.
// usage: stack [GATHERS [MIB_EACH]]
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static const char* source =
    "kernel void add(global float* image, global const float* gather) {"
    "  image[get_global_id(0)] += gather[get_global_id(0)];"
    "}";

static void check(cl_int status, const char* what) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "%s: error %d\n", what, status);
  exit(1);
}

static cl_mem make_buffer(cl_context context, cl_command_queue queue, size_t bytes, float value) {
  cl_int status;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status);
  check(status, "buffer");
  check(clEnqueueFillBuffer(queue, buffer, &value, sizeof value, 0, bytes, 0, NULL, NULL), "fill");
  return buffer;
}

int main(int argc, char** argv) {
  const int count = argc > 1 ? atoi(argv[1]) : 10;
  const size_t bytes = (size_t)(argc > 2 ? atoi(argv[2]) : 500) << 20;
  const size_t samples = bytes / sizeof(float);

  cl_platform_id platform;
  cl_device_id device;
  cl_int status;
  check(clGetPlatformIDs(1, &platform, NULL), "platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL), "device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "context");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL), "build");
  cl_kernel add = clCreateKernel(program, "add", &status);

  cl_mem image = make_buffer(context, queue, bytes, 0);
  cl_mem* gathers = malloc(count * sizeof(cl_mem));
  for (int i = 0; i < count; ++i) gathers[i] = make_buffer(context, queue, bytes, 1);

  clSetKernelArg(add, 0, sizeof image, &image);
  for (int i = 0; i < count; ++i) {
    clSetKernelArg(add, 1, sizeof(cl_mem), &gathers[i]);
    check(clEnqueueNDRangeKernel(queue, add, 1, NULL, &samples, NULL, 0, NULL, NULL), "add");
  }
  float first;
  check(clEnqueueReadBuffer(queue, image, CL_TRUE, 0, sizeof first, &first, 0, NULL, NULL), "read");
  printf("%g\n", first);

  for (int i = 0; i < count; ++i) clReleaseMemObject(gathers[i]);
  clReleaseMemObject(image);
  free(gathers);
  clReleaseKernel(add);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}
