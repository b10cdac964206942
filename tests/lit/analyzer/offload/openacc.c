// RUN: bash %S/Inputs/check-cases.sh %vramfit %s --device a10g -- -acc
#include <openacc.h>

#include "Inputs/cases.h"

#if !defined(_OPENACC) || defined(_OPENMP)
#error the macros are not those of the flags
#endif

static void use(char* p, size_t n) {
#pragma acc parallel loop gang vector copy(p[0:n])
  for (size_t i = 0; i < n; ++i) p[i] = 1;
}

CASE(buffer_is_used_again) {  // PEAK: 15*GiB
  HOST(a, 15 * GiB); HOST(b, 15 * GiB);
  for (int step = 0; step < 100000; ++step) {
    use(a, 15 * GiB);
    use(b, 15 * GiB);
  }
}

// The runtime may still hold the first.
CASE(buffer_is_kept) {  // PEAK: 16*GiB may-exceed
  HOST(a, 15 * GiB); HOST(b, 16 * GiB);
  use(a, 15 * GiB);
  use(b, 16 * GiB);
}

CASE(data_region) {  // PEAK: 24*GiB exceeds
  HOST(a, 8 * GiB); HOST(b, 8 * GiB); HOST(c, 8 * GiB);
  size_t n = 8 * GiB;
#pragma acc data pcopyin(readonly: a[:n]), copyout(b[0:n]) present_or_create(c[0:n > 0 ? n : 1])
  {
#pragma acc kernels present(a, b[:n])
    for (size_t i = 0; i < n; ++i) b[i] = c[i] = a[i];
  }
}

CASE(jacobi) {  // PEAK: 16*MiB
  static double u[1024][1024], next[1024][1024];
  double error = 1;
  int i, j;
#pragma acc data copy(u) create(next[0:1024][0:1024])
  for (int step = 0; error > 1e-6 && step < 100000; ++step) {
    error = 0;
#pragma acc parallel loop reduction(max: error) private(j) async(1)
    for (i = 1; i < 1023; ++i) {
#pragma acc loop vector reduction(max: error)
      for (j = 1; j < 1023; ++j) error = next[i][j] = u[i][j - 1] + u[i][j + 1];
    }
#pragma acc wait
#pragma acc update self(u[0:1][0:1024]) if(step % 100 == 0)
  }
}

CASE(region_holds_its_data) {  // PEAK: 3*GiB
  HOST(a, GiB); HOST(b, 2 * GiB);
#pragma acc data create(a[0:GiB])
  {
#pragma acc exit data delete(a[0:GiB]) finalize
    use(b, 2 * GiB);
  }
}

CASE(finalized) {  // PEAK: 2*GiB
  HOST(a, GiB); HOST(b, 2 * GiB);
#pragma acc enter data copyin(a[0:GiB])
  acc_copyin(a, GiB);
#pragma acc exit data copyout(a[0:GiB]) finalize
  use(b, 2 * GiB);
}

CASE(deleted_by_name) {  // PEAK: 2*GiB
  HOST(a, GiB); HOST(b, 2 * GiB);
  _Pragma("acc enter data create(a[0:GiB])")
#pragma acc exit data delete(a)
  use(b, 2 * GiB);
}

CASE(no_clause) {  // PEAK: 0..30*GiB may-exceed
  HOST(a, 30 * GiB);
#pragma acc kernels
  for (size_t i = 0; i < 30 * GiB; ++i) a[i] = 0;
}

CASE(no_clause_for_a_member) {  // PEAK: 0..30*GiB may-exceed
  struct { size_t n; char* cells; } grid = {30 * GiB, malloc(30 * GiB)};
#pragma acc serial loop
  for (size_t i = 0; i < grid.n; ++i) grid.cells[i] = 0;
}

struct Link {
  struct Link *next, *back;
  char* cells;
};

static void fill_last(int links) {
  struct Link* first = NULL;
  for (int i = 0; i < links; ++i) {
    struct Link* link = malloc(sizeof *link);
    *link = (struct Link){first, NULL, i == 0 ? malloc(30 * GiB) : NULL};
    if (first) first->back = link;
    first = link;
  }
#pragma acc serial
  first->next->next->next->next->cells[0] = 0;
}

CASE(no_clause_five_pointers_deep) {  // PEAK: 0..30*GiB+5*24 may-exceed
  fill_last(5);
}

CASE(no_clause_for_a_long_list) {  // PEAK: 0.. unknown
  fill_last(300);
}

CASE(computed_size) {  // PEAK: 1..255*MiB+1
  unsigned char count = 0;
  HOST(a, GiB);
#pragma acc parallel
#pragma acc loop reduction(+: count)
  for (int i = 0; i < 9; ++i) ++count;
  use(a, count * MiB + 1);
}

static void with_scratch(size_t n) {
  HOST(scratch, n);
#pragma acc declare create(scratch[0:n])
  use(scratch, n);
}
CASE(declared) {  // PEAK: 2*GiB
  with_scratch(GiB);
  with_scratch(2 * GiB);
}

CASE(device_addresses) {  // PEAK: 2*GiB+100
  char* d = acc_malloc(GiB);
  char small[100];
  HOST(a, GiB);
#pragma acc set device_num(0)
#pragma acc data create(a[0:GiB], small)
#pragma acc host_data use_device(a, small)
  {
    acc_memcpy_device(a, small, 100);
#pragma acc parallel deviceptr(d, a)
    d[0] = a[0];
  }
  acc_free(d);
}

CASE(openmp_is_off) {  // PEAK: MiB
  HOST(a, 30 * GiB);
#pragma omp target enter data map(to: a[0:30 * GiB])
  use(a, MiB);
}

CASE(private_array) {  // PEAK: 2*MiB unknown
  HOST(a, MiB); HOST(row, MiB);
#pragma acc parallel loop copy(a[0:MiB]) create(row[0:MiB])
  for (size_t i = 0; i < MiB; ++i) {
#pragma acc loop private(row[0:MiB])
    for (int j = 0; j < 9; ++j) a[i] = row[j] = 0;
  }
}

CASE(other_clause) {  // PEAK: 0.. unknown
  HOST(a, MiB);
#pragma acc data no_create(a[0:MiB])
  a[0] = 0;
}

static float** make_rows(int count, size_t length) {
  float** rows = malloc(count * sizeof(float*));
  for (int i = 0; i < count; ++i) rows[i] = malloc(length * sizeof(float));
  return rows;
}

CASE(rows_behind_pointers) {  // PEAK: 4096*(8+4*MiB)
  float** rows = make_rows(4096, MiB);
  for (int step = 0; step < 10000; ++step) {
#pragma acc parallel loop copy(rows[0:4096][0:MiB])
    for (int i = 0; i < 4096; ++i) rows[i][0] = 1;
  }
}

CASE(rows_that_no_clause_names) {  // PEAK: 0.. unknown
  float** rows = make_rows(4096, 8 * MiB);
#pragma acc kernels
  for (int i = 0; i < 4096; ++i) rows[i][0] = 1;
}
