// The count that `%n` stores lies within the bounds, whatever precedes it. Each text has 8 characters.
// DEFINE: %{run} = %check %s --args= --format json --
// DEFINE: %{holds} = jq -e '.programs[0].peak.device | .min <= 8000 and (.max // 8000) >= 8000'
// RUN: %{run} -DFORM=1 | %{holds}
// RUN: %{run} -DFORM=2 | %{holds}
// RUN: %{run} -DFORM=3 | %{holds}
// RUN: %{run} -DFORM=4 | %{holds}
// RUN: %{run} -DFORM=5 | %{holds}
// RUN: %{run} -DFORM=6 | %{holds}
#include <cuda_runtime.h>

#include <cstdarg>
#include <cstdio>

void print(const char* format, ...) {
  va_list list;
  va_start(list, format);
  vprintf(format, list);
  va_end(list);
}

int main() {
  long count = 1;
  char text[64];
  if (FORM == 1) printf("abcdefgh%1$ln", &count);
  if (FORM == 2) printf("abcdefgh%-ln", &count);
  if (FORM == 3) printf("%Lf%ln", 1.0L, &count);
  if (FORM == 4) printf("%ls%ln", L"abcdefgh", &count);
  if (FORM == 5) sprintf(text, "%Lf%ln", 1.0L, &count);
  if (FORM == 6) print("%ls%ln", L"abcdefgh", &count);
  void* buffer;
  cudaMalloc(&buffer, count * 1000);
  cudaFree(buffer);
}
