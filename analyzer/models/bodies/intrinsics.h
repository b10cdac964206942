#pragma once

// The bodies in this folder are compiled to bitcode, linked into the analysed program where it has
// none of its own, and followed like its own code. They include no system header. These functions
// are their way to the executor; ../runtime_support.cpp has their models.

using size_t = unsigned long;

extern "C" {

/// 256 zeroed bytes of the calling thread, one buffer for each function.
void* __vramfit_thread_exceptions();
void* __vramfit_thread_gpu();
void* __vramfit_thread_start();
void* __vramfit_thread_team();
/// Zeroed bytes that all threads share and that no race makes unknown.
void* __vramfit_process_keys();

bool __vramfit_is_known(long value);
/// Whether nothing at all is known of it.
bool __vramfit_is_unknown(const void* pointer);
/// Any number from `low` to `high`, which the command line decides, or else `what`: the order of
/// threads, or the machine.
long __vramfit_any_option(long low, long high);
long __vramfit_any_order(const char* what, long low, long high);
long __vramfit_any_outcome(const char* what, long low, long high);
/// Any text from the command line.
char* __vramfit_any_argument(const char* what);
void* __vramfit_any_address(const char* what);
/// As `malloc`, for room that the real library does not take, and that is never counted.
void* __vramfit_room(size_t bytes);
void __vramfit_assume(const char* assumption);

[[noreturn]] void __vramfit_raise(void* exception, const void* type);

unsigned __vramfit_new_thread_id();
/// Returns what `function` does.
long __vramfit_run_thread(unsigned id, long (*function)(void*, long), void* data, long number);
/// The same, with the `thread_local` variables of the calling thread, of the worker `number`, or of
/// any of those. A worker that `is_new` has run in no earlier region.
long __vramfit_run_master(unsigned id, long (*function)(void*, long), void* data, long number);
long __vramfit_run_worker(unsigned id, long (*function)(void*, long), void* data, long number,
                          bool is_new);
long __vramfit_run_task(unsigned id, long (*function)(void*, long), void* data, long number);
void __vramfit_join(unsigned id);
bool __vramfit_has_thread_locals();
/// For a pointer into one of the caller's `thread_local` variables, one into a copy of it.
void* __vramfit_for_other_threads(void* pointer);
/// Calls the functions that the arguments lead to, in any way. Its result is unknown.
int __vramfit_call_back(...);
bool __vramfit_may_allocate(const void* function);
void __vramfit_invoke(const void* function, int count, void** arguments);
int __vramfit_default_team_size();
int __vramfit_default_active_levels();
int __vramfit_gpu_count();

/// Returns whether it succeeds.
bool __vramfit_open_file(void* cursor, const char* path, int mode);
long __vramfit_read_position(void* stream);
long __vramfit_write_position(void* stream);

/// Stores the number that `text` starts with, as `strtold` does.
void __vramfit_strtold(const char* text, char** end, long double* number);
/// As `std::from_chars` does. Each returns the error code.
int __vramfit_read_float(const char* text, long size, float* number, int format, const char** end);
int __vramfit_read_double(const char* text, long size, double* number, int format,
                          const char** end);

// Functions of the C library that have a model or a body.
void* malloc(size_t bytes);
void* calloc(size_t count, size_t bytes);
void free(void* block);
size_t strlen(const char* text);
char* strdup(const char* text);
char* strchr(const char* text, int byte);
char* strrchr(const char* text, int byte);
char* strerror(int code);
int tolower(int code);
int toupper(int code);
size_t strspn(const char* text, const char* set);
size_t strcspn(const char* text, const char* set);
int strcmp(const char* left, const char* right);
int strncmp(const char* left, const char* right, size_t count);
int __cxa_atexit(void (*function)(void*), void* argument, void* library);
[[noreturn]] void abort();
[[noreturn]] void exit(int status);
[[noreturn]] void _Exit(int status);
}
