// DEFINE: %{run} = %check %s --format json
// RUN: %{run} --args=measured | %flat | FileCheck %s --check-prefix=MEASURED
// RUN: %{run} --args=product | %flat | FileCheck %s --check-prefix=PRODUCT
// RUN: %{run} --args=product --device t4 | %flat | FileCheck %s --check-prefix=OTHER-CARD
// RUN: %{run} --args=product --device t4 --set bytes=77 | %flat | FileCheck %s --check-prefix=GIVEN
// RUN: %{run} --args=batched | %flat | FileCheck %s --check-prefix=OTHER-CARD
// RUN: %{run} --args=counted | %flat | FileCheck %s --check-prefix=COUNTED
// RUN: %{run} --args=counted --set nonzeros=77 | %flat | FileCheck %s --check-prefix=GIVEN

// The library's header is not part of every toolkit, so its functions are declared here.

#include "Inputs/claims.h"
#include "Inputs/scenarios.h"

using Handle = struct Opaque*;
extern "C" {
int cusparseCreateCsr(Handle*, long, long, long, void*, void*, void*, int, int, int, int);
int cusparseCreateCoo(Handle*, long, long, long, void*, void*, void*, int, int, int);
int cusparseCreateDnMat(Handle*, long, long, long, void*, int, int);
int cusparseCsrSetStridedBatch(Handle, int, long, long);
int cusparseSpMatGetSize(Handle, long*, long*, long*);
int cusparseSpMV_bufferSize(Handle, int, const void*, Handle, Handle, const void*, Handle, int, int,
                            size_t*);
int cusparseSpMM_bufferSize(Handle, int, int, const void*, Handle, Handle, const void*, Handle, int,
                            int, size_t*);
int cusparseDenseToSparse_bufferSize(Handle, Handle, Handle, int, size_t*);
int cusparseDenseToSparse_analysis(Handle, Handle, Handle, int, void*);
}

constexpr int index32 = 2, index64 = 3, real32 = 0, real64 = 1, row_major = 2;
const double one = 1, zero = 0;
Handle sparse, dense;
void* data;
size_t bytes;

void create(long side, long nonzeros, int type) {
  cusparseCreateCsr(&sparse, side, side, nonzeros, data, data, data, index32, index32, 0, type);
}

// What an H100 answered.
// MEASURED: peak:{device:{min:1,max:1},pinned:{min:0,max:1}
void measured() {
  create(1024, 1024, real64);
  cusparseCreateDnMat(&dense, 1024, 1024, 1024, data, real64, row_major);
  cusparseSpMM_bufferSize(nullptr, 0, 0, &one, sparse, dense, &one, dense, real64, 0, &bytes);
  EXPECT(bytes == 175);
  cusparseSpMM_bufferSize(nullptr, 0, 0, &zero, sparse, dense, &one, dense, real64, 0, &bytes);
  UNKNOWN(bytes == 0);
  cusparseDenseToSparse_bufferSize(nullptr, dense, sparse, 0, &bytes);
  EXPECT(bytes == 17410);
  cusparseCreateCoo(&sparse, 10240, 10240, 16777216, data, data, data, index64, 0, real64);
  cusparseSpMV_bufferSize(nullptr, 0, &one, sparse, nullptr, &one, nullptr, real64, 0, &bytes);
  EXPECT(bytes == 262908);
  finish();
}

void allocate_for_product() {
  cusparseSpMV_bufferSize(nullptr, 0, &one, sparse, nullptr, &one, nullptr, real32, 0, &bytes);
  cudaMalloc(&data, bytes);
}

// PRODUCT: peak:{device:{min:3079,max:3079}
// PRODUCT: cuSPARSE12.6asksfortheworkspacesthatitwasmeasuredto
// OTHER-CARD: verdict:depends
// OTHER-CARD: peak:{device:{min:0,max:null}
// GIVEN: peak:{device:{min:77,max:77}
void product() {
  create(1048576, 3145726, real32);
  allocate_for_product();
}

void batched() {
  create(1048576, 3145726, real32);
  cusparseCsrSetStridedBatch(sparse, 2, 0, 0);
  allocate_for_product();
}

// COUNTED: peak:{device:{min:0,max:10000}
void counted() {
  create(100, 0, real32);
  cusparseDenseToSparse_analysis(nullptr, dense, sparse, 0, data);
  long rows, columns, nonzeros;
  cusparseSpMatGetSize(sparse, &rows, &columns, &nonzeros);
  cudaMalloc(&data, nonzeros + rows - columns);
}

int main(int, char** argv) {
  SCENARIO(measured);
  SCENARIO(product);
  SCENARIO(batched);
  SCENARIO(counted);
}
