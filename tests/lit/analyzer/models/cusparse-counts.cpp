// DEFINE: %{run} = %check %s --format json
// RUN: %{run} --args=dense | %flat | FileCheck %s --check-prefix=HOLDS
// RUN: %{run} --args=product | %flat | FileCheck %s --check-prefix=HOLDS
// RUN: %{run} --args=generated | %flat | FileCheck %s --check-prefix=GENERATED
// RUN: %{run} --args=generated --set nonzeros=77 | %flat | FileCheck %s --check-prefix=GIVEN
// HOLDS: peak:{device:{min:1,max:1},pinned:{min:0,max:1}

// The library's header is not part of every toolkit, so its functions are declared here.

#include <initializer_list>

#include "Inputs/claims.h"
#include "Inputs/scenarios.h"

using Handle = struct Opaque*;
extern "C" {
int cusparseCreateCsr(Handle*, long, long, long, void*, void*, void*, int, int, int, int);
int cusparseCreateDnMat(Handle*, long, long, long, void*, int, int);
int cusparseDnMatSetValues(Handle, void*);
int cusparseSpMatGetSize(Handle, long*, long*, long*);
int cusparseDenseToSparse_analysis(Handle, Handle, Handle, int, void*);
int cusparseSpGEMM_createDescr(Handle*);
int cusparseSpGEMM_workEstimation(Handle, int, int, const void*, Handle, Handle, const void*,
                                  Handle, int, int, Handle, size_t*, void*);
int cusparseSpGEMM_compute(Handle, int, int, const void*, Handle, Handle, const void*, Handle, int,
                           int, Handle, size_t*, void*);
}

constexpr int index32 = 2, real32 = 0, column_major = 1, row_major = 2;
const float one = 1, zero = 0;

// Managed, so that only the claims take device memory.
void* upload(const void* data, size_t bytes) {
  void* copy;
  cudaMallocManaged(&copy, bytes, 1);
  __builtin_memcpy(copy, data, bytes);
  return copy;
}

Handle csr(long rows, long columns, long nonzeros, void* offsets, void* indices, int base) {
  Handle matrix;
  cusparseCreateCsr(&matrix, rows, columns, nonzeros, offsets, indices, nullptr, index32, index32,
                    base, real32);
  return matrix;
}

long nonzeros_of(Handle matrix) {
  long rows, columns, nonzeros;
  cusparseSpMatGetSize(matrix, &rows, &columns, &nonzeros);
  return nonzeros;
}

long count(Handle dense, long rows, long columns) {
  const Handle sparse = csr(rows, columns, 0, nullptr, nullptr, 0);
  cusparseDenseToSparse_analysis(nullptr, dense, sparse, 0, nullptr);
  return nonzeros_of(sparse);
}

// An H100 counted a NaN and a denormal, and no negative zero.
void dense() {
  const float values[] = {1, 0, -0.0f, 7, __builtin_nanf(""), 1e-45f, 2, 7};
  const float zeros[8] = {};
  Handle matrix;
  cusparseCreateDnMat(&matrix, 2, 3, 4, upload(values, sizeof values), real32, row_major);
  EXPECT(count(matrix, 2, 3) == 4);
  // That work may have written any GPU memory.
  UNKNOWN(count(matrix, 2, 3) == 4);
  cusparseDnMatSetValues(matrix, upload(zeros, sizeof zeros));
  EXPECT(count(matrix, 2, 3) == 0);
  cusparseCreateDnMat(&matrix, 2, 3, 2, upload(values, sizeof values), real32, column_major);
  EXPECT(count(matrix, 2, 3) == 4);
  finish();
}

// x x .     x . x     x . x
// . . x  *  x . .  =  . x .   Row 0 has three products in two places.
//           . x .
void product() {
  const int left_offsets[] = {0, 2, 3}, left_columns[] = {0, 1, 2};
  const int right_offsets[] = {1, 3, 4, 5}, right_columns[] = {1, 3, 1, 2};
  const Handle left = csr(2, 3, 3, upload(left_offsets, 12), upload(left_columns, 12), 0);
  const Handle right = csr(3, 3, 4, upload(right_offsets, 16), upload(right_columns, 16), 1);
  const Handle result = csr(2, 3, 0, nullptr, nullptr, 0);
  Handle plan;
  cusparseSpGEMM_createDescr(&plan);
  size_t bytes;
  char buffer;
  for (const auto step : {cusparseSpGEMM_workEstimation, cusparseSpGEMM_compute}) {
    step(nullptr, 0, 0, &one, left, right, &zero, result, real32, 0, plan, &bytes, nullptr);
    step(nullptr, 0, 0, &one, left, right, &zero, result, real32, 0, plan, &bytes, &buffer);
  }
  // What an H100 asked for, with two rows and four products.
  EXPECT(bytes == 5263);
  EXPECT(nonzeros_of(result) == 3);
  // The patterns may have been written since.
  const Handle again = csr(2, 3, 0, nullptr, nullptr, 0);
  for (const auto step : {cusparseSpGEMM_workEstimation, cusparseSpGEMM_compute})
    step(nullptr, 0, 0, &one, left, right, &zero, again, real32, 0, plan, &bytes, &buffer);
  UNKNOWN(nonzeros_of(again) == 3);
  finish();
}

// Every seventh of 4 million elements, from the first.
// GENERATED: peak:{device:{min:571429,max:571429}
// GIVEN: peak:{device:{min:77,max:77}
void generated() {
  float* values = new float[2000 * 2000];
  for (int i = 0; i < 2000 * 2000; ++i) values[i] = i % 7 == 0;
  Handle matrix;
  cusparseCreateDnMat(&matrix, 2000, 2000, 2000, upload(values, 2000 * 2000 * 4), real32,
                      row_major);
  void* p;
  cudaMalloc(&p, count(matrix, 2000, 2000));
}

int main(int, char** argv) {
  SCENARIO(dense);
  SCENARIO(product);
  SCENARIO(generated);
}
