/* Stands in for MPI's header where there is none. The standard leaves the handles' types and the
   constants' values open; these are spelled as MPICH's are, so that one model serves both. */
#pragma once

#include <stddef.h>

#define MPI_VERSION 3
#define MPI_SUBVERSION 1

typedef int MPI_Comm, MPI_Datatype, MPI_Errhandler, MPI_Group, MPI_Info, MPI_Op, MPI_Request;
typedef ptrdiff_t MPI_Aint;
typedef long long MPI_Count, MPI_Offset;
typedef struct MPI_Status {
  int hidden[2], MPI_SOURCE, MPI_TAG, MPI_ERROR;
} MPI_Status;

#define MPI_BOTTOM ((void*)0)
#define MPI_IN_PLACE ((void*)-1)
#define MPI_STATUS_IGNORE ((MPI_Status*)1)
#define MPI_STATUSES_IGNORE ((MPI_Status*)1)

#define MPI_SUCCESS 0
#define MPI_ANY_TAG (-1)
#define MPI_PROC_NULL (-1)
#define MPI_ANY_SOURCE (-2)
#define MPI_UNDEFINED (-32766)
#define MPI_MAX_PROCESSOR_NAME 128
#define MPI_MAX_ERROR_STRING 512
#define MPI_COMM_TYPE_SHARED 1
#define MPI_ORDER_C 56
#define MPI_ORDER_FORTRAN 57
#define MPI_THREAD_SINGLE 0
#define MPI_THREAD_FUNNELED 1
#define MPI_THREAD_SERIALIZED 2
#define MPI_THREAD_MULTIPLE 3

#define MPI_COMM_NULL 0x04000000
#define MPI_COMM_WORLD 0x44000000
#define MPI_COMM_SELF 0x44000001
#define MPI_GROUP_NULL 0x08000000
#define MPI_DATATYPE_NULL 0x0c000000
#define MPI_OP_NULL 0x18000000
#define MPI_INFO_NULL 0x1c000000
#define MPI_REQUEST_NULL 0x2c000000
#define MPI_ERRORS_ARE_FATAL 0x54000000
#define MPI_ERRORS_RETURN 0x54000001

#define MPI_MAX 0x58000001
#define MPI_MIN 0x58000002
#define MPI_SUM 0x58000003
#define MPI_PROD 0x58000004
#define MPI_LAND 0x58000005
#define MPI_BAND 0x58000006
#define MPI_LOR 0x58000007
#define MPI_BOR 0x58000008
#define MPI_LXOR 0x58000009
#define MPI_BXOR 0x5800000a
#define MPI_MINLOC 0x5800000b
#define MPI_MAXLOC 0x5800000c

/* The second byte from the right is a type's size. */
#define MPI_CHAR 0x4c000101
#define MPI_UNSIGNED_CHAR 0x4c000102
#define MPI_SHORT 0x4c000203
#define MPI_UNSIGNED_SHORT 0x4c000204
#define MPI_INT 0x4c000405
#define MPI_UNSIGNED 0x4c000406
#define MPI_LONG 0x4c000807
#define MPI_UNSIGNED_LONG 0x4c000808
#define MPI_LONG_LONG_INT 0x4c000809
#define MPI_LONG_LONG MPI_LONG_LONG_INT
#define MPI_FLOAT 0x4c00040a
#define MPI_DOUBLE 0x4c00080b
#define MPI_LONG_DOUBLE 0x4c00100c
#define MPI_BYTE 0x4c00010d
#define MPI_PACKED 0x4c00010f
#define MPI_2INT 0x4c000816
#define MPI_SIGNED_CHAR 0x4c000118
#define MPI_UNSIGNED_LONG_LONG 0x4c000819
#define MPI_COMPLEX 0x4c00081e
#define MPI_DOUBLE_COMPLEX 0x4c001022
#define MPI_INT8_T 0x4c000137
#define MPI_INT16_T 0x4c000238
#define MPI_INT32_T 0x4c000439
#define MPI_INT64_T 0x4c00083a
#define MPI_UINT8_T 0x4c00013b
#define MPI_UINT16_T 0x4c00023c
#define MPI_UINT32_T 0x4c00043d
#define MPI_UINT64_T 0x4c00083e
#define MPI_C_BOOL 0x4c00013f
#define MPI_CXX_BOOL 0x4c000133
#define MPI_C_FLOAT_COMPLEX 0x4c000840
#define MPI_C_DOUBLE_COMPLEX 0x4c001041
#define MPI_FLOAT_INT 0x0c000001
#define MPI_DOUBLE_INT 0x0c000002

#ifdef __cplusplus
extern "C" {
#endif

int MPI_Init(int*, char***);
int MPI_Init_thread(int*, char***, int, int*);
int MPI_Initialized(int*);
int MPI_Finalized(int*);
int MPI_Finalize(void);
int MPI_Abort(MPI_Comm, int);
int MPI_Error_string(int, char*, int*);
int MPI_Get_processor_name(char*, int*);
double MPI_Wtime(void);
double MPI_Wtick(void);

int MPI_Comm_size(MPI_Comm, int*);
int MPI_Comm_rank(MPI_Comm, int*);
int MPI_Comm_dup(MPI_Comm, MPI_Comm*);
int MPI_Comm_split(MPI_Comm, int, int, MPI_Comm*);
int MPI_Comm_split_type(MPI_Comm, int, int, MPI_Info, MPI_Comm*);
int MPI_Comm_create(MPI_Comm, MPI_Group, MPI_Comm*);
int MPI_Comm_group(MPI_Comm, MPI_Group*);
int MPI_Comm_set_errhandler(MPI_Comm, MPI_Errhandler);
int MPI_Comm_free(MPI_Comm*);
int MPI_Group_incl(MPI_Group, int, const int*, MPI_Group*);
int MPI_Group_free(MPI_Group*);
int MPI_Dims_create(int, int, int*);
int MPI_Cart_create(MPI_Comm, int, const int*, const int*, int, MPI_Comm*);
int MPI_Cart_sub(MPI_Comm, const int*, MPI_Comm*);
int MPI_Cart_get(MPI_Comm, int, int*, int*, int*);
int MPI_Cart_coords(MPI_Comm, int, int, int*);
int MPI_Cart_rank(MPI_Comm, const int*, int*);
int MPI_Cart_shift(MPI_Comm, int, int, int*, int*);

int MPI_Type_contiguous(int, MPI_Datatype, MPI_Datatype*);
int MPI_Type_vector(int, int, int, MPI_Datatype, MPI_Datatype*);
int MPI_Type_create_struct(int, const int*, const MPI_Aint*, const MPI_Datatype*, MPI_Datatype*);
int MPI_Type_create_subarray(int, const int*, const int*, const int*, int, MPI_Datatype,
                             MPI_Datatype*);
int MPI_Type_create_resized(MPI_Datatype, MPI_Aint, MPI_Aint, MPI_Datatype*);
int MPI_Type_dup(MPI_Datatype, MPI_Datatype*);
int MPI_Type_commit(MPI_Datatype*);
int MPI_Type_free(MPI_Datatype*);
int MPI_Type_size(MPI_Datatype, int*);
int MPI_Type_get_extent(MPI_Datatype, MPI_Aint*, MPI_Aint*);
int MPI_Get_address(const void*, MPI_Aint*);

int MPI_Send(const void*, int, MPI_Datatype, int, int, MPI_Comm);
int MPI_Ssend(const void*, int, MPI_Datatype, int, int, MPI_Comm);
int MPI_Rsend(const void*, int, MPI_Datatype, int, int, MPI_Comm);
int MPI_Isend(const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);
int MPI_Issend(const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);
int MPI_Recv(void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Status*);
int MPI_Irecv(void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);
int MPI_Sendrecv(const void*, int, MPI_Datatype, int, int, void*, int, MPI_Datatype, int, int,
                 MPI_Comm, MPI_Status*);
int MPI_Sendrecv_replace(void*, int, MPI_Datatype, int, int, int, int, MPI_Comm, MPI_Status*);
int MPI_Probe(int, int, MPI_Comm, MPI_Status*);
int MPI_Iprobe(int, int, MPI_Comm, int*, MPI_Status*);
int MPI_Get_count(const MPI_Status*, MPI_Datatype, int*);
int MPI_Wait(MPI_Request*, MPI_Status*);
int MPI_Waitall(int, MPI_Request*, MPI_Status*);
int MPI_Waitany(int, MPI_Request*, int*, MPI_Status*);
int MPI_Test(MPI_Request*, int*, MPI_Status*);
int MPI_Testall(int, MPI_Request*, int*, MPI_Status*);
int MPI_Request_free(MPI_Request*);

int MPI_Barrier(MPI_Comm);
int MPI_Bcast(void*, int, MPI_Datatype, int, MPI_Comm);
int MPI_Reduce(const void*, void*, int, MPI_Datatype, MPI_Op, int, MPI_Comm);
int MPI_Allreduce(const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm);
int MPI_Iallreduce(const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Request*);
int MPI_Scan(const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm);
int MPI_Exscan(const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm);
int MPI_Scatter(const void*, int, MPI_Datatype, void*, int, MPI_Datatype, int, MPI_Comm);
int MPI_Scatterv(const void*, const int*, const int*, MPI_Datatype, void*, int, MPI_Datatype, int,
                 MPI_Comm);
int MPI_Gather(const void*, int, MPI_Datatype, void*, int, MPI_Datatype, int, MPI_Comm);
int MPI_Gatherv(const void*, int, MPI_Datatype, void*, const int*, const int*, MPI_Datatype, int,
                MPI_Comm);
int MPI_Allgather(const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm);
int MPI_Allgatherv(const void*, int, MPI_Datatype, void*, const int*, const int*, MPI_Datatype,
                   MPI_Comm);
int MPI_Alltoall(const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm);
int MPI_Alltoallv(const void*, const int*, const int*, MPI_Datatype, void*, const int*, const int*,
                  MPI_Datatype, MPI_Comm);

#ifdef __cplusplus
}
#endif
