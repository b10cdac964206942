// What the code of a table's entries may use. See check-table.sh.
//
// The functions under test are declared without prototypes, so that one call serves a whole row and
// no library's header is needed. Where a model reads no argument, the call passes just a pointer.
#include <cuda.h>
#include <string.h>

#include "../../Inputs/claims.h"

// check-table.sh knows a failed claim by this size.
#undef EXPECT
#define EXPECT(...) TAKE_IF(cudaMalloc, 999983, !(__VA_ARGS__))

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
/// The function under test, as one that gives an `int`, or a pointer.
#define F JOIN(int_, ID)
#define POINTER JOIN(pointer_, ID)
/// Calls it, and claims that it succeeds.
#define OK(...) EXPECT(F(__VA_ARGS__) == 0)
/// Calls any other function.
#define CALL(name, ...) ({ extern int other_##name() asm(#name); other_##name(__VA_ARGS__); })
#define CREATE(name, ...) ({ extern void* made_##name() asm(#name); made_##name(__VA_ARGS__); })

// Every number starts as 7, and so does every byte of `host` and of a `GPU` buffer.
#define LOCALS               \
  void *p = NULL, *q = NULL; \
  int i = 7, j = 7;          \
  size_t n = 7, m = 7;       \
  char host[256];            \
  memset(host, 7, sizeof host);

static char* new_buffer(void) {
  void* buffer;
  cudaMallocManaged(&buffer, 256, cudaMemAttachGlobal);
  return memset(buffer, 7, 256);
}
static void free_buffer(char** buffer) { cudaFree(*buffer); }
/// Declares 256 bytes that the GPU can write, until the entry ends.
#define GPU(name) __attribute__((cleanup(free_buffer))) char* name = new_buffer()

/// The last of so many bytes is now unknown, and the next is as it was.
#define WRITES(buffer, bytes) UNKNOWN(buffer[(bytes) - 1] == 7); EXPECT(buffer[bytes] == 7)
/// The value is known to lie in the range, and may or may not be at its top.
#define WITHIN(value, low, high) EXPECT(value >= low && value <= high); UNKNOWN(value == high)

static void set_to_one(void* number) { *(int*)number = 1; }

/// Takes 1 GiB of each space, so that each peak is here, and is that much more than is still held.
static void mark_the_end(void) {
  void* end;
  const struct cudaChannelFormatDesc bytes = {8, 0, 0, 0, cudaChannelFormatKindUnsigned};
  cudaMalloc(&end, 1 << 30);
  cudaMallocHost(&end, 1 << 30);
  cudaMallocManaged(&end, 1 << 30, cudaMemAttachGlobal);
  cudaMallocArray((cudaArray_t*)&end, &bytes, 1 << 15, 1 << 15, 0);
}
