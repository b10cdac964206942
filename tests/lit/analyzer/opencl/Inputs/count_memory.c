// Preloaded into a real OpenCL program, it prints the highest sum of live bytes. The driver says
// how large each object is, and when its last reference is gone.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static atomic_size_t live;
static size_t peak;

static void take(size_t bytes) {
  const size_t now = live += bytes;
  if (now > peak) peak = now;
}

static void give_back(cl_mem memory, void* bytes) { live -= (size_t)bytes; }

static cl_mem counted(cl_mem memory) {
  size_t bytes = 0;
  if (memory == NULL) return NULL;
  clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
  clSetMemObjectDestructorCallback(memory, give_back, (void*)bytes);
  take(bytes);
  return memory;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                      cl_int* status) {
  return counted(REAL(clCreateBuffer)(context, flags, bytes, host, status));
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* shape, void* host, cl_int* status) {
  cl_mem image = REAL(clCreateImage)(context, flags, format, shape, host, status);
  return shape->buffer != NULL ? image : counted(image);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t pitch, void* host, cl_int* status) {
  return counted(REAL(clCreateImage2D)(context, flags, format, width, height, pitch, host, status));
}

// The size is kept before the block, since the driver does not report it.
enum { header = 4096 };

void* clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment) {
  char* block = REAL(clSVMAlloc)(context, flags, bytes + header, alignment);
  take(*(size_t*)block = bytes);
  return block + header;
}

void clSVMFree(cl_context context, void* pointer) {
  char* block = (char*)pointer - header;
  live -= *(size_t*)block;
  REAL(clSVMFree)(context, block);
}

__attribute__((destructor)) static void report(void) {
  if (peak > 0) printf("real peak: %zu\n", peak);
}
