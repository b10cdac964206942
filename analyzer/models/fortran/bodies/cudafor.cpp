// The procedures of analyzer/frontend/fortran/modules that take any type, kind and rank. They turn
// descriptors and counts of elements into the addresses and bytes of the C API.

#include "analyzer/models/fortran/bodies/fortran.h"

using fortran::Descriptor;

extern "C" {
int cudaMalloc(void* address, size_t bytes);
int cudaMallocManaged(void* address, size_t bytes);
int cudaMallocPitch(void* address, size_t* pitch, size_t width, size_t height);
int cudaMallocHost(void* address, size_t bytes);
int cudaHostAlloc(void* address, size_t bytes);
int cudaFree(void* block);
int cudaFreeHost(void* block);
int cudaHostRegister(void* start, size_t bytes);
int cudaHostUnregister(void* start);
int cudaMemcpy(void* to, const void* from, size_t bytes);
int cudaMemcpyAsync(void* to, const void* from, size_t bytes);
int cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                 size_t height);
int cudaMemGetInfo(size_t* free, size_t* total);
int cudaDeviceSetLimit(int limit, size_t bytes);
int cudaDeviceGetLimit(size_t* bytes, int limit);
int cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, void* kernel, int threads,
                                                  size_t bytes);
int cublasCreate(void** handle);
int cublasDestroy(void* handle);
int curandDestroyGenerator(void* generator);

/// Writes a property of the target's device, whose name may be in lower case.
void __vramfit_cudafor_property(char* to, long bytes, const char* name, long length, long index);
int __vramfit_cudafor_work(const Descriptor*, ...);
}

namespace {

constexpr int invalid_device = 101;

void* legacy_handle;

long number(const Descriptor* scalar) {
  if (scalar == nullptr) return 0;
  return scalar->element_bytes == 8 ? *reinterpret_cast<long*>(scalar->data)
                                    : *reinterpret_cast<int*>(scalar->data);
}

void set_number(const Descriptor* scalar, long value) {
  if (scalar->element_bytes == 8) {
    *reinterpret_cast<long*>(scalar->data) = value;
  } else {
    *reinterpret_cast<int*>(scalar->data) = static_cast<int>(value);
  }
}

/// A `c_ptr` or a `c_devptr`, and not the data itself.
bool holds_address(const Descriptor* argument) {
  constexpr int c_pointer_code = 41;
  if (argument->rank != 0) return false;
  const fortran::DerivedType* type = argument->type();
  return argument->code == c_pointer_code || (type != nullptr && type->name.element_bytes > 11 &&
                                              strncmp(type->name.data, "__builtin_c", 11) == 0);
}

char* address(const Descriptor* argument) {
  return holds_address(argument) ? *reinterpret_cast<char**>(argument->data) : argument->data;
}

long unit(const Descriptor* argument) {
  return holds_address(argument) ? 1 : argument->element_bytes;
}

long bytes_of(const Descriptor* count, const Descriptor* first, const Descriptor* second) {
  return number(count) * (holds_address(first) ? unit(second) : unit(first));
}

/// Returns where the address of the new block goes.
void* shape(Descriptor* variable, long width, long height = 1) {
  if (holds_address(variable)) return variable->data;
  if (variable->rank > 0) variable->dimensions()[0] = {1, width, variable->element_bytes};
  for (int axis = 1; axis < variable->rank; ++axis)
    variable->dimensions()[axis] = {1, axis == 1 ? height : 1, width * variable->element_bytes};
  variable->set_memory(fortran::Device);
  return static_cast<void*>(&variable->data);
}

/// One function for each component, since the executor would summarise a loop over so many.
template <int position>
void fill_properties(const Descriptor* record) {
  constexpr int most_components = 64;
  if (position == record->type()->components.head.elements()) return;
  const fortran::Component& field = record->type()->components.begin()[position];
  for (long index = 0; index < field.elements(); ++index) {
    __vramfit_cudafor_property(record->data + field.offset + index * field.element_bytes(),
                               field.element_bytes(), field.name.data, field.name.element_bytes,
                               field.rank == 0 ? -1 : index);
  }
  if constexpr (position < most_components) fill_properties<position + 1>(record);
}

}  // namespace

extern "C" {

int __vramfit_cudafor_malloc(Descriptor* variable, const Descriptor* count) {
  return cudaMalloc(shape(variable, number(count)), number(count) * unit(variable));
}

int __vramfit_cudafor_malloc_managed(Descriptor* variable, const Descriptor* count) {
  return cudaMallocManaged(shape(variable, number(count)), number(count) * unit(variable));
}

int __vramfit_cudafor_malloc_pitch(Descriptor* variable, const Descriptor* pitch,
                                   const Descriptor* width, const Descriptor* height) {
  char* block;
  size_t row_bytes;
  cudaMallocPitch(static_cast<void*>(&block), &row_bytes, number(width) * unit(variable),
                  number(height));
  set_number(pitch, row_bytes / unit(variable));
  *static_cast<char**>(shape(variable, number(pitch), number(height))) = block;
  return 0;
}

int __vramfit_cudafor_free(Descriptor* variable) {
  const int status = cudaFree(address(variable));
  if (!holds_address(variable)) variable->data = nullptr;
  return status;
}

void __vramfit_cudafor_move(Descriptor* from, Descriptor* to) {
  _FortranAMoveAlloc(to, from, nullptr);
}

int __vramfit_cudafor_malloc_host(const Descriptor* pointer, const Descriptor* bytes) {
  return cudaMallocHost(pointer->data, number(bytes));
}
int __vramfit_cudafor_host_allocate(const Descriptor* pointer, const Descriptor* bytes) {
  return cudaHostAlloc(pointer->data, number(bytes));
}
int __vramfit_cudafor_free_host(const Descriptor* pointer) {
  return cudaFreeHost(address(pointer));
}
int __vramfit_cudafor_register(const Descriptor* start, const Descriptor* count) {
  return cudaHostRegister(address(start), number(count) * unit(start));
}
int __vramfit_cudafor_unregister(const Descriptor* start) {
  return cudaHostUnregister(address(start));
}
int __vramfit_cudafor_same_address(const Descriptor* device, const Descriptor* host) {
  *reinterpret_cast<char**>(device->data) = address(host);
  return 0;
}

int __vramfit_cudafor_copy(const Descriptor* to, const Descriptor* from, const Descriptor* count) {
  return cudaMemcpy(address(to), address(from), bytes_of(count, to, from));
}
int __vramfit_cudafor_copy_async(const Descriptor* to, const Descriptor* from,
                                 const Descriptor* count) {
  return cudaMemcpyAsync(address(to), address(from), bytes_of(count, to, from));
}
int __vramfit_cudafor_copy_peer(const Descriptor* to, const Descriptor*, const Descriptor* from,
                                const Descriptor*, const Descriptor* count) {
  return __vramfit_cudafor_copy(to, from, count);
}
int __vramfit_cudafor_copy_peer_async(const Descriptor* to, const Descriptor*,
                                      const Descriptor* from, const Descriptor*,
                                      const Descriptor* count) {
  return __vramfit_cudafor_copy_async(to, from, count);
}
int __vramfit_cudafor_copy_2d(const Descriptor* to, const Descriptor* to_pitch,
                              const Descriptor* from, const Descriptor* from_pitch,
                              const Descriptor* width, const Descriptor* height) {
  return cudaMemcpy2D(address(to), bytes_of(to_pitch, to, from), address(from),
                      bytes_of(from_pitch, to, from), bytes_of(width, to, from), number(height));
}
int __vramfit_cudafor_copy_2d_async(const Descriptor* to, const Descriptor* to_pitch,
                                    const Descriptor* from, const Descriptor* from_pitch,
                                    const Descriptor* width, const Descriptor* height) {
  return __vramfit_cudafor_copy_2d(to, to_pitch, from, from_pitch, width, height);
}
int __vramfit_cudafor_copy_to_symbol(const Descriptor* to, const Descriptor* from,
                                     const Descriptor* count, const Descriptor* offset) {
  return cudaMemcpy(to->data + bytes_of(offset, to, from), address(from),
                    bytes_of(count, to, from));
}
int __vramfit_cudafor_copy_from_symbol(const Descriptor* to, const Descriptor* from,
                                       const Descriptor* count, const Descriptor* offset) {
  return cudaMemcpy(address(to), from->data + bytes_of(offset, to, from),
                    bytes_of(count, to, from));
}

int __vramfit_cudafor_set(const Descriptor* to, const Descriptor* value, const Descriptor* count) {
  fortran::Table<char, 1> span{{address(to), unit(to), 0, 1, fortran::Unnamed},
                               {1, number(count), unit(to)}};
  const Descriptor each{value->data, unit(to), 0, 0, fortran::Unnamed};
  __vramfit_fortran_copy(&span.head, &each);
  return 0;
}

int __vramfit_cudafor_set_async(const Descriptor* to, const Descriptor* value,
                                const Descriptor* count) {
  return __vramfit_cudafor_set(to, value, count);
}

int __vramfit_cudafor_memory_info(const Descriptor* free, const Descriptor* total) {
  size_t bytes[2];
  cudaMemGetInfo(&bytes[0], &bytes[1]);
  set_number(free, bytes[0]);
  set_number(total, bytes[1]);
  return 0;
}

int __vramfit_cudafor_set_limit(const Descriptor* limit, const Descriptor* bytes) {
  return cudaDeviceSetLimit(number(limit), number(bytes));
}

int __vramfit_cudafor_get_limit(const Descriptor* bytes, const Descriptor* limit) {
  size_t value = 0;
  const int status = cudaDeviceGetLimit(&value, number(limit));
  set_number(bytes, value);
  return status;
}

int __vramfit_cudafor_properties(const Descriptor* record, const Descriptor* device) {
  if (number(device) < 0 || number(device) >= __vramfit_gpu_count()) return invalid_device;
  fill_properties<0>(record);
  return 0;
}

int __vramfit_cudafor_occupancy(int* blocks, void* kernel, const Descriptor* threads,
                                const Descriptor* bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, number(threads),
                                                       number(bytes));
}

int __vramfit_cudafor_destroy_blas(const Descriptor* handle) {
  return cublasDestroy(*reinterpret_cast<void**>(handle->data));
}
int __vramfit_cudafor_destroy_generator(const Descriptor* handle) {
  return curandDestroyGenerator(*reinterpret_cast<void**>(handle->data));
}
int __vramfit_cudafor_start_blas() {
  return legacy_handle == nullptr ? cublasCreate(&legacy_handle) : 0;
}

/// No routine has more than thirteen arguments, and its arrays come last.
void __vramfit_cudafor_legacy_blas(const Descriptor*, const Descriptor* b, const Descriptor* c,
                                   const Descriptor* d, const Descriptor* e, const Descriptor* f,
                                   const Descriptor* g, const Descriptor* h, const Descriptor* i,
                                   const Descriptor* j, const Descriptor* k, const Descriptor* l) {
  __vramfit_cudafor_start_blas();
  __vramfit_cudafor_work(b, c, d, e, f, g, h, i, j, k, l);
}
}
