// Each scenario's peak, from a real run and from the analysis.
// RUN: %build_counter
// RUN: clang -w %s -lOpenCL -o %t
// DEFINE: %{name} =
// DEFINE: %{bytes} =
// DEFINE: %{both} = %on_pocl %t %{name} | FileCheck %s --check-prefix=REAL -DBYTES=%{bytes} && \
// DEFINE:   %check %s --args=%{name} | %expect %s -DBYTES=%{bytes}
// REAL: real peak: [[BYTES]]{{$}}
// CHECK: lifetimes: fits
// CHECK-NEXT: peak: device {{([0-9.]+ KiB \()?}}[[BYTES]] {{B$|bytes|B,}}
#include "Inputs/setup.h"

static void take_when_gone(cl_mem memory, void* flag) { *(int*)flag = 1; }

int main(int argc, char** argv) {
  set_up();
  // REDEFINE: %{name} = retained
  // REDEFINE: %{bytes} = 3000
  // RUN: %{both}
  SCENARIO(retained) {
    cl_mem first = BUFFER(1000);
    clRetainMemObject(first);
    clReleaseMemObject(first);
    clReleaseMemObject(BUFFER(2000));
    clReleaseMemObject(first);
    clReleaseMemObject(BUFFER(2500));
  }
  // A sub-buffer takes nothing, and keeps its parent: 4096 + 100.
  // REDEFINE: %{name} = part
  // REDEFINE: %{bytes} = 4196
  // RUN: %{both}
  SCENARIO(part) {
    cl_mem whole = BUFFER(4096);
    const cl_buffer_region region = {1024, 1024};
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    clReleaseMemObject(whole);
    clReleaseMemObject(BUFFER(100));
    clReleaseMemObject(part);
    clReleaseMemObject(BUFFER(4000));
  }
  // 64 * 32 * 4 * 1, 16 * 8 * 4 * 4 * 4, and 32 * 5 * 4 * 2.
  // REDEFINE: %{name} = images
  // REDEFINE: %{bytes} = 17664
  // RUN: %{both}
  SCENARIO(images) {
    const cl_image_format bytes = {CL_RGBA, CL_UNORM_INT8}, floats = {CL_RGBA, CL_FLOAT},
                          shorts = {CL_RGBA, CL_UNSIGNED_INT16};
    const cl_image_desc volume = {CL_MEM_OBJECT_IMAGE3D, 16, 8, 4},
                        lines = {CL_MEM_OBJECT_IMAGE1D_ARRAY, 32, 99, 99, 5};
    cl_mem all[] = {clCreateImage2D(context, 0, &bytes, 64, 32, 0, NULL, NULL),
                    clCreateImage(context, 0, &floats, &volume, NULL, NULL),
                    clCreateImage(context, 0, &shorts, &lines, NULL, NULL)};
    for (int i = 0; i < 3; ++i) clReleaseMemObject(all[i]);
  }
  // REDEFINE: %{name} = shared
  // REDEFINE: %{bytes} = 700
  // RUN: %{both}
  SCENARIO(shared) {
    clSVMFree(context, clSVMAlloc(context, CL_MEM_READ_WRITE, 600, 0));
    void* kept = clSVMAlloc(context, CL_MEM_READ_WRITE, 300, 0);
    clReleaseMemObject(BUFFER(400));
    clSVMFree(context, kept);
  }
  // A number passes through each kind of buffer, and sizes the last: 3 * 4 + 5000.
  // REDEFINE: %{name} = contents
  // REDEFINE: %{bytes} = 5012
  // RUN: %{both}
  SCENARIO(contents) {
    int given = 5000, mirror = 0;
    cl_mem copied = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, &given, NULL);
    cl_mem staged = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 4, NULL, NULL);
    cl_mem used = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, &mirror, NULL);
    clEnqueueCopyBuffer(queue, copied, staged, 0, 0, 4, 0, NULL, NULL);
    int* mapped = clEnqueueMapBuffer(queue, staged, CL_TRUE, CL_MAP_READ, 0, 4, 0, 0, 0, 0);
    clEnqueueWriteBuffer(queue, used, CL_TRUE, 0, 4, mapped, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, used, CL_TRUE, 0, 4, &given, 0, NULL, NULL);
    clReleaseMemObject(BUFFER(given));
  }
  // Sized by what the objects report, and by a destructor's callback: 100 + 2 * 100 + 1.
  // REDEFINE: %{name} = queries
  // REDEFINE: %{bytes} = 301
  // RUN: %{both}
  SCENARIO(queries) {
    int gone = 0;
    cl_mem early = BUFFER(1), buffer = BUFFER(100);
    clSetMemObjectDestructorCallback(early, take_when_gone, &gone);
    clReleaseMemObject(early);
    size_t bytes;
    cl_uint count;
    clRetainMemObject(buffer);
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    clGetMemObjectInfo(buffer, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL);
    clReleaseMemObject(BUFFER(count * bytes + gone));
  }
  // REDEFINE: %{name} = turns
  // REDEFINE: %{bytes} = 64
  // RUN: %{both}
  SCENARIO(turns) {
    for (int turn = 0; turn < 200000; ++turn) clReleaseMemObject(BUFFER(64));
  }
  return 0;
}
// REQUIRES: pocl
